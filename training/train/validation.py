"""Scores a denoiser on a few fixed clips as it trains, for TensorBoard."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.sampler import Sampler
from training.evaluation.clips import sheet
from training.evaluation.metrics import psnr
from training.train.footage import LONGEST_CLIP, Footage

_CLIPS = 4
_TICS = LONGEST_CLIP - 2  # two real frames come first


def log_rollouts(
    denoiser: Denoiser, dataset: Footage, levels: Iterable[Grounding], writer: SummaryWriter, title: str, step: int
) -> None:
    sampler, figures = Sampler(denoiser), defaultdict(list)
    for clip in range(_CLIPS):
        random = np.random.default_rng(clip)
        episode, end = dataset.pick(random)
        pictures: dict[str, Frame] = {"recorded": episode.frame(end)}
        for level in levels if episode.has_states else [Grounding.HISTORY]:
            stream, scores = dataset.stream(episode, level, random), []
            dataset.lead_up(stream, episode, end + 1 - _TICS)
            for index in range(end + 1 - _TICS, end + 1):
                tic = dataset.tic(episode, index)
                conditions = stream.prepare(*tic)
                frame = pictures[level.label] = sampler.sample([conditions], [random])[0]
                stream.finish(frame, *tic, conditions)
                scores.append(psnr(frame, episode.frame(index)))
            figures[f"{level.label}, teacher-forced"].append(scores[0])
            figures[f"{level.label}, closed loop"].append(scores[-1])
        writer.add_image(f"{title} samples/{clip}", np.array(sheet(pictures, len(pictures))), step, dataformats="HWC")
    for name, values in figures.items():
        writer.add_scalar(f"{title} psnr/{name}", np.mean(values), step)
