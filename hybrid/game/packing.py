"""A whole game as one folder or one file: its maps, its art and sounds, and its rules."""

import zipfile
from pathlib import Path

from logic.engines.native.engine import NativeEngine
from logic.engines.registry import check_rules, choose_rules, rules_of
from logic.generate.levels import generate_wad
from logic.io.errors import UserError
from logic.io.files import make_folder, replacing
from logic.io.outputs import check_output_file, check_output_folder
from logic.wad.art import Art
from logic.wad.game_folder import RULES, files_in, zipped
from logic.wad.level import read_level
from logic.wad.stack import WadStack

_TEMPLATE = Path(__file__).with_name("new_game.toml")
_LEVELS = ("a small base with no keys and 4 zombies", "a small castle with one key and 6 imps")


def new_game(folder: Path, seed: int = 0) -> None:
    """Two generated levels, and rules that use a little of everything."""
    check_output_folder(folder)
    title = "".join(
        each for each in folder.resolve().name.replace("_", " ").replace("-", " ") if each.isalnum() or each == " "
    )
    files = {RULES: _TEMPLATE.read_text(encoding="utf-8").replace("TITLE", title.title()[:40]).encode()}
    files |= {f"maps/MAP{n:02}.wad": generate_wad(sentence, seed) for n, sentence in enumerate(_LEVELS, 1)}
    for name in ("maps", "sprites", "sounds"):
        make_folder(folder / name)
    for name, data in files.items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(data)


def pack_game(folder: Path, out: Path, iwad: Path | None = None, overwrite: bool = False) -> list[Path]:
    """Returns the files that went in. A game whose rules do not fit its maps and art is refused."""
    if not folder.is_dir():
        raise UserError(f"{folder}: is not a folder. Make a game's folder with `hybrid-doom new`.")
    if out.suffix.lower() != ".pk3":
        raise UserError(f"{out}: a packed game's name must end in .pk3.")
    wads, files = WadStack(folder, iwad), files_in(folder)
    check_output_file(out, overwrite, files)
    rules, art = choose_rules(None, rules_of(wads)), Art(wads)
    check_rules(rules, wads, art)
    for name in (name for wad in wads.wads[1:] for name in wad.maps if rules):
        NativeEngine(art, read_level(wads, name), rules=rules)
    with replacing(out) as temporary:
        temporary.write_bytes(zipped(folder, files, zipfile.ZIP_DEFLATED))
    return files
