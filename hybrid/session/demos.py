"""A demo: runs of actions, each from a save. A new run starts wherever play was edited, loaded, rewound or moved on.

A hot reload leaves no file with the WAD that earlier runs were played on, so such a demo holds each version of it.
"""

import hashlib
import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_cache_path

from hybrid.game.game import Game
from hybrid.game.saves import Snapshot, blaming, check_unpacked_size, pack_save, reading_archive, unpack_save
from logic.io.errors import UserError
from logic.io.files import check_version, make_folder, replacing
from logic.world.action import Action

FORMAT_VERSION = 2


@dataclass
class Run:
    """A snapshot, and the actions that were played from it."""

    start: Snapshot
    actions: list[Action] = field(default_factory=list)


class DemoRecorder:
    """Collects runs as a session is played, and writes them to a demo file."""

    def __init__(self, game: Game, path: Path) -> None:
        self._game, self.path, self._runs = game, path, list[Run]()
        self._expected: tuple = ()
        self._versions: dict[Path, dict[str, bytes]] = defaultdict(dict)  # of each WAD, by SHA-256

    def before_tic(self) -> None:
        if self._expected != self._fingerprint():
            self._runs.append(Run(self._game.snapshot()))
            for wad in self._game.wads.wads:
                if not wad.is_packed:
                    self._versions[wad.path.absolute()].setdefault(wad.sha256, wad.data)

    def after_tic(self, action: Action) -> None:
        self._runs[-1].actions.append(action)
        self._expected = self._fingerprint()

    def write(self) -> None:
        if not self._runs:
            raise UserError("Nothing was played, so there is no demo.")
        with replacing(self.path) as temporary, zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("demo.json", json.dumps({"format_version": FORMAT_VERSION, "runs": len(self._runs)}))
            for number, run in enumerate(self._runs):
                pack_save(save := io.BytesIO(), run.start)
                archive.writestr(f"{number}.save", save.getvalue())
                archive.writestr(f"{number}.jsonl", "".join(action.to_json() + "\n" for action in run.actions))
            reloaded = {sha: data for each in self._versions.values() if len(each) > 1 for sha, data in each.items()}
            for sha256, data in reloaded.items():
                archive.writestr(f"wads/{sha256}", data)

    def _fingerprint(self) -> tuple:
        return self._game.state, self._game.grounding, self._game.dream


def read_demo(path: Path) -> list[Run]:
    with reading_archive(path, "a demo"), zipfile.ZipFile(path) as archive:
        check_unpacked_size(path, [each for each in archive.infolist() if not each.filename.startswith("wads/")])
        header = json.loads(archive.read("demo.json"))
        check_version(path, header["format_version"], FORMAT_VERSION)
        runs = []
        for number in range(max(header["runs"], 1)):
            runs.append(Run(unpack_save(io.BytesIO(archive.read(f"{number}.save")), path)))
            _unpack_wads(archive, path, runs[-1].start)
            lines = archive.read(f"{number}.jsonl").decode().splitlines()
            with blaming(path):
                runs[-1].actions += [Action.from_json(line) for line in lines if line.strip()]
        return runs


def _unpack_wads(archive: zipfile.ZipFile, demo: Path, start: Snapshot) -> None:
    """Points a run at copies of the WADs that the demo holds for it."""
    paths = list(start.game.wads)
    for index, (path, sha256) in enumerate(zip(paths, start.settings["sha256"], strict=True)):
        if (member := f"wads/{sha256}") in archive.namelist():
            check_unpacked_size(demo, [archive.getinfo(member)])
            data = archive.read(member)
            folder = make_folder(user_cache_path("hybrid-doom") / "demo-wads" / hashlib.sha256(data).hexdigest())
            with replacing(copy := folder / Path(path).name) as temporary:
                temporary.write_bytes(data)
            paths[index] = str(copy)
    start.settings.update(iwad=paths[0], wad=paths[1:])


def replay(game: Game, runs: list[Run], name: Path, adjust: Callable[[], object] = lambda: None) -> Iterator[Action]:
    """`game` stands at the first run's start. Play each action before asking for the next.

    Each later run brings back the picture's settings as they were recorded, and `adjust` is then called to change them.
    """
    for number, run in enumerate(runs):
        if number:
            with blaming(name):
                game.restore(run.start)
            adjust()
        yield from run.actions
