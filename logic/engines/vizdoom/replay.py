"""Saving entry points that `VizdoomEngine.export` and `VizdoomEngine.restored` replace."""

from typing import Any

from logic.engines.engine import Progress
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.engines.vizdoom.log import InputLog, Inputs
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack

export_engine = export_tracker = VizdoomEngine.export


def export_log(log: list[Inputs]) -> dict[str, Any]:
    return InputLog(log).export()


def restore_engine(wads: WadStack, art: Art, saved: dict[str, Any], progress: Progress = iter) -> VizdoomEngine:
    return VizdoomEngine.restored(wads, art, read_level(wads, saved["map"]), saved, progress)
