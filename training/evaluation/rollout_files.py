"""`eval --rollouts`: every frame of the closed loop as a PNG, for measures that are taken elsewhere."""

import re
from collections.abc import Mapping
from pathlib import Path

from PIL import Image

from logic.io.files import make_folder, replacing
from logic.io.outputs import remove_outputs
from logic.world.action import Action, write_actions
from renderer.conditions.history import Frame
from training.evaluation.clips import TRUTH


def folder_name(text: str) -> str:
    return re.sub(r"[^\w+]+", "-", text).strip("-")


class RolloutFiles:
    """Writes a folder for the episode, with one inside it for each row. With no `root`, it writes nothing."""

    def __init__(self, root: Path | None, episode: str) -> None:
        self._folder, self._actions = root / folder_name(episode) if root else None, list[Action]()
        remove_outputs([self._folder] if self._folder and self._folder.exists() else [])

    def add_tic(self, action: Action, truth: Frame, frames: Mapping[str, Frame]) -> None:
        if not self._folder:
            return
        for row, frame in {TRUTH: truth, **frames}.items():
            with replacing(make_folder(self._folder / folder_name(row)) / f"{len(self._actions):06d}.png") as path:
                Image.fromarray(frame).save(path, "PNG", compress_level=1)
        self._actions.append(action)

    def finish(self) -> None:
        if self._folder:
            write_actions(self._folder / "actions.jsonl", self._actions)
