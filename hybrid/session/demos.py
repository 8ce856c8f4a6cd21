"""A demo: runs of actions, each from a save. A new run starts wherever play was edited, loaded, rewound or moved on."""

import io
import json
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hybrid.game import Game
from hybrid.saves import Snapshot, blaming, check_unpacked_size, pack_save, reading_archive, unpack_save
from logic.world.action import Action
from logic.world.errors import UserError
from logic.world.files import check_version, replacing

FORMAT_VERSION = 1


@dataclass
class Run:
    start: Snapshot
    actions: list[Action] = field(default_factory=list)


class DemoRecorder:
    def __init__(self, game: Game, path: Path) -> None:
        self._game, self.path, self._runs = game, path, list[Run]()
        self._expected: tuple = ()

    def before_tic(self) -> None:
        if self._expected != self._standing():
            self._runs.append(Run(self._game.snapshot()))

    def after_tic(self, action: Action) -> None:
        self._runs[-1].actions.append(action)
        self._expected = self._standing()

    def write(self) -> None:
        if not self._runs:
            raise UserError("Nothing was played, so there is no demo.")
        with replacing(self.path) as temporary, zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("demo.json", json.dumps({"format_version": FORMAT_VERSION, "runs": len(self._runs)}))
            for number, run in enumerate(self._runs):
                pack_save(save := io.BytesIO(), run.start)
                archive.writestr(f"{number}.save", save.getvalue())
                archive.writestr(f"{number}.jsonl", "".join(action.to_json() + "\n" for action in run.actions))

    def _standing(self) -> tuple:
        return self._game.state, self._game.grounding, self._game.dream


def read_demo(path: Path) -> list[Run]:
    with reading_archive(path, "a demo"), zipfile.ZipFile(path) as archive:
        check_unpacked_size(path, archive)
        header = json.loads(archive.read("demo.json"))
        check_version(path, header["format_version"], FORMAT_VERSION)
        runs = []
        for number in range(max(header["runs"], 1)):
            runs.append(Run(unpack_save(io.BytesIO(archive.read(f"{number}.save")), path)))
            lines = archive.read(f"{number}.jsonl").decode().splitlines()
            with blaming(path):
                runs[-1].actions += [Action.from_json(line) for line in lines if line.strip()]
        return runs


def replay(game: Game, runs: list[Run], name: Path) -> Iterator[Action]:
    """`game` stands at the first run's start. Play each action before asking for the next."""
    for number, run in enumerate(runs):
        if number:
            with blaming(name):
                game.restore(run.start)
        yield from run.actions
