"""`mods`: a room for each feature of maps and mods, against ViZDoom's frame and against the same room without it."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hybrid.game.game import Game
from renderer.conditions.history import Frame
from training.evaluation.clips import TRUTH, as_clip, sheet
from training.evaluation.metrics import psnr
from training.evaluation.mod_rooms import ModRoom, rooms, write_pk3
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

MODS, BELOW_PLAIN, IGNORED = "mods", "dB below the plain room", "psnr of the plain room's frames"
_SCORED_FRAMES, _CLIP_TICS = 4, 50

Frames = list[tuple[Frame, Frame]]  # ours and ViZDoom's


def run(config: EvalConfig, episode: str) -> Scores:
    scores, listed, clip = Scores(episode), rooms(), []
    wanted = listed[: config.scaled(len(listed), least=4)]
    played = dict(play_rooms(config, wanted))
    for room in wanted:
        own, plain = played[room.name], played[room.plain]
        scores.add(MODS, room.name, "psnr", _mean_psnr(own))
        scores.add(MODS, room.name, BELOW_PLAIN, _mean_psnr(plain) - _mean_psnr(own))
        # What a renderer that ignored the feature would score.
        scores.add(MODS, room.name, IGNORED, _mean_psnr([(a, b) for (a, _), (_, b) in zip(plain, own, strict=True)]))
        clip.append(sheet({TRUTH: own[-1][1], room.name: own[-1][0]}))
    scores.clips["mods: each room"] = as_clip(clip, _CLIP_TICS)
    return scores


def play_rooms(config: EvalConfig, wanted: Sequence[ModRoom]) -> Iterator[tuple[str, Frames]]:
    """As a player would: a PK3 is opened with the default settings, and nothing has been learned."""
    groups = [[room for room in wanted if not room.is_alone], *([room] for room in wanted if room.is_alone)]
    for group in filter(None, groups):
        with tempfile.TemporaryDirectory(prefix="hybrid-doom-") as folder:
            path = write_pk3(Path(folder) / "rooms.pk3", group)
            with Game("ROOM0", path, model=config.model, device=config.device) as game:
                for number, room in enumerate(group):
                    if number:
                        game.restart(f"ROOM{number}")
                    frames = [(game.step(action), game.reference_frame()) for action in room.actions]
                    yield room.name, frames[-_SCORED_FRAMES:]


def _mean_psnr(frames: Frames) -> float:
    return float(np.mean([psnr(*pair) for pair in frames]))
