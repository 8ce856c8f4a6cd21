"""A ViZDoom scenario: a `.cfg` file that names a map, and gives its buttons, rewards and time limit."""

import tempfile
from pathlib import Path

import vizdoom

from logic.io.errors import UserError, suggest
from logic.io.files import read_text

_BUNDLED = Path(vizdoom.scenarios_path)


class Scenario:
    """ViZDoom reads the file, so it means here just what it means there."""

    def __init__(self, given: str | Path) -> None:
        self.path = _find(given)
        self._text = read_text(self.path)
        self._load(game := vizdoom.DoomGame())
        self.wad, self.iwad = (
            self._locate(each) for each in (game.get_doom_scenario_path(), game.get_doom_game_path())
        )
        self.map, self.skill = game.get_doom_map(), game.get_doom_skill()
        self.variables = [each.name for each in game.get_available_game_variables()]
        buttons = game.get_available_buttons()
        self.deltas = [each.name for each in buttons if vizdoom.is_delta_button(each)]
        self.keys = [each.name for each in buttons if not vizdoom.is_delta_button(each)]
        self.buttons = [*self.deltas, *self.keys]
        if not buttons:
            raise UserError(f"{self.path}: has no available_buttons, so an agent could do nothing.")

    def configure(self, game: vizdoom.DoomGame) -> None:
        """Its files are left out, since the process is given copies. So is all that only adds to what is observed."""
        self._load(game)
        game.set_doom_scenario_path("")
        game.set_mode(vizdoom.Mode.PLAYER)
        game.set_sound_enabled(False)
        game.set_audio_buffer_enabled(False)
        game.set_depth_buffer_enabled(False)
        game.set_automap_buffer_enabled(False)

    def _load(self, game: vizdoom.DoomGame) -> None:
        """From a clean copy, since ViZDoom cannot read past a byte order mark."""
        with tempfile.TemporaryDirectory(prefix="hybrid-doom-") as folder:
            self._read_in = Path(folder)
            (copy := self._read_in / self.path.name).write_text("\n".join(self._text.splitlines()), encoding="utf-8")
            if not game.load_config(str(copy)):
                raise UserError(f"{self.path}: has a line that ViZDoom cannot read, which it has named above.")

    def _locate(self, named: str) -> Path | None:
        """A file is beside the `.cfg`, or is one of those that come with ViZDoom."""
        if not named:
            return None
        path = Path(named).relative_to(self._read_in) if Path(named).is_relative_to(self._read_in) else Path(named)
        places = [folder / path for folder in (self.path.parent, _BUNDLED, _BUNDLED.parent)]
        return next((each for each in places if each.exists()), places[0])


def scenario_of(wad: Path) -> str | None:
    """What to give as `scenario`, if this WAD has a `.cfg` of its own beside it."""
    if not (path := wad.with_suffix(".cfg")).exists():
        return None
    return path.stem if path.parent.samefile(_BUNDLED) else str(path)


def _find(given: str | Path) -> Path:
    path, bundled = Path(given).expanduser(), {each.stem: each for each in sorted(_BUNDLED.glob("*.cfg"))}
    if path.is_file() and path.suffix.lower() == ".cfg":
        return path.absolute()
    if (name := str(given).strip().lower().removesuffix(".cfg")) in bundled:
        return bundled[name]
    raise UserError(
        f"scenario is a .cfg file, or the name of one of ViZDoom's, not {str(given)!r}.{suggest(name, bundled)}"
    )
