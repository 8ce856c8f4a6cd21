"""Scores a frame model on a few fixed clips as it trains, for TensorBoard."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from logic.wad.art import Art
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.models.frame_model import FrameModel
from renderer.stream import draw_frames
from training.evaluation.clips import sheet
from training.evaluation.metrics import psnr
from training.train.dataset import LONGEST_CLIP, RecordingDataset

_CLIPS = 4
_TICS = LONGEST_CLIP - 2  # two real frames come first


def log_rollouts(
    model_for: Callable[[Art], FrameModel],
    dataset: RecordingDataset,
    levels: Iterable[Grounding],
    writer: SummaryWriter,
    title: str,
    step: int,
) -> None:
    figures = defaultdict(list)
    for clip in range(_CLIPS):
        random = np.random.default_rng(clip)
        episode, end = dataset.pick(random)
        pictures: dict[str, Frame] = {"recorded": episode.frame(end)}
        for level in levels if episode.has_some_state else [Grounding.HISTORY]:
            stream, scores = dataset.stream(episode, model_for(episode.art), level, random), []
            dataset.lead_up(stream, episode, end + 1 - _TICS)
            for index in range(end + 1 - _TICS, end + 1):
                frame = pictures[level.label] = draw_frames([stream], [dataset.tic(episode, index)])[0].frame
                scores.append(psnr(frame, episode.frame(index)))
            figures[f"{level.label}, teacher-forced"].append(scores[0])
            figures[f"{level.label}, closed loop"].append(scores[-1])
        writer.add_image(f"{title} samples/{clip}", np.array(sheet(pictures, len(pictures))), step, dataformats="HWC")
    for name, values in figures.items():
        writer.add_scalar(f"{title} psnr/{name}", np.mean(values), step)
