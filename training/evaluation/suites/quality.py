"""`quality`: how like ViZDoom's the frames are, in closed loop and teacher-forced."""

import numpy as np
import torch

from logic.world.action import Action
from logic.world.camera import VIEW_HEIGHT
from renderer.conditions.history import Frame
from renderer.conditions.vector import is_plain
from renderer.models.blend.sampler import Sampler, to_frames, to_images
from renderer.pipeline import Drawing
from training.evaluation import features, metrics
from training.evaluation.clips import TRUTH, as_clip, sheet
from training.evaluation.guests import GuestStream
from training.evaluation.scores import Scores
from training.evaluation.settings import DEFAULT, EvalConfig
from training.evaluation.stage import Drawings, Stage, frames_of

CLOSED_LOOP, FORCED, EFFECTS, DENOISING = (
    f"quality: {part}" for part in ("closed loop", "teacher-forced", "by effect", "denoising at sigma 0.1")
)
_SIGMA = 0.1
# Every frame of the closed loop gets its PSNR. What costs more is taken this many tics apart.
_FORCED_EVERY, _FEATURES_EVERY = 14, 210
_CLIP_TICS, _CLIP_EVERY = range(700, 770), 3


class QualityJudge:
    def __init__(self, config: EvalConfig, stage: Stage, scores: Scores) -> None:
        self._rig, self._stage, self._scores = config, stage, scores
        # A teacher-forced picture is never lost, so repair would not change its view.
        self._forced = {each.name: stage.open_stream(each) for each in config.settings if not each.repair}
        self._last: dict[str, Frame] = {}
        self._clip: list = []
        self._noise = torch.Generator().manual_seed(0)

    def watch(self, action: Action, drawings: Drawings) -> None:
        stage, state = self._stage, self._stage.state
        baselines, gbuffer = stage.baselines(drawings), next(iter(drawings.values())).gbuffer
        pictures = frames_of(drawings) | baselines
        effect = "psnr, the rest" if is_plain(state.player) else "psnr, flash or power-up"
        for row, picture in pictures.items():
            figure = metrics.psnr(picture, stage.truth)
            self._scores.add(CLOSED_LOOP, row, "psnr", figure, state.tic)
            self._scores.add(EFFECTS, row, effect, figure)
        if state.tic % _FORCED_EVERY == 0:
            self._look_closely(CLOSED_LOOP, pictures, self._last)
            forced = self._draw_forced(action, drawings) | baselines
            self._look_closely(FORCED, forced, dict.fromkeys(self._forced, stage.last_truth) | self._of(baselines))
            for row, picture in forced.items():
                self._scores.add(FORCED, row, "psnr", metrics.psnr(picture, stage.truth), state.tic)
            if DEFAULT.name in drawings:
                self._denoise(drawings[DEFAULT.name])
        for stream in self._forced.values():
            stream.show(stage.truth, state, action, gbuffer)
        if state.tic - self._rig.scaled(_CLIP_TICS.start) in range(0, len(_CLIP_TICS), _CLIP_EVERY):
            self._clip.append(sheet({TRUTH: stage.truth} | frames_of(drawings)))
        self._last = pictures

    def finish(self) -> None:
        for row, stream in self._stage.streams.items():
            self._scores.add(CLOSED_LOOP, row, "restarts", stream.tally.restarts)
        if self._clip:
            self._scores.clips[f"quality: {self._stage.state.map}"] = as_clip(self._clip, _CLIP_EVERY)

    def _of(self, rows: dict[str, Frame]) -> dict[str, Frame]:
        return {row: self._last[row] for row in rows}

    def _draw_forced(self, action: Action, drawings: Drawings) -> dict[str, Frame]:
        state, gbuffer, sampler = self._stage.state, next(iter(drawings.values())).gbuffer, self._stage.pipeline.sampler
        return {
            row: stream.guess(state, action)
            if isinstance(stream, GuestStream)
            else sampler.sample([stream.prepare(state, action, gbuffer)], [stream.random])[0]
            for row, stream in self._forced.items()
        }

    def _look_closely(self, table: str, pictures: dict[str, Frame], last: dict[str, Frame]) -> None:
        stage, add = self._stage, self._scores.add
        truth, tic = stage.truth, stage.state.tic
        for row, picture in pictures.items():
            add(table, row, "ssim", metrics.ssim(picture, truth), tic)
            add(table, row, "edge energy", metrics.edge_energy(picture, truth), tic)
            add(table, row, "flicker", metrics.flicker(picture, last[row], truth, stage.last_truth), tic)
        if self._rig.features and tic % _FEATURES_EVERY == _FORCED_EVERY:
            real = features.features_of(truth[None, :VIEW_HEIGHT])
            for row, picture in pictures.items():
                ours = features.features_of(picture[None, :VIEW_HEIGHT])
                add(table, row, "feature distance", features.feature_distance(ours, real), tic)

    @torch.inference_mode()
    def _denoise(self, drawing: Drawing) -> None:
        """A regressor would ignore its noisy input, and gain nothing from one that holds the truth."""
        sampler, truth = Sampler(self._stage.pipeline.sampler.denoiser), self._stage.truth
        clean = to_images(torch.from_numpy(truth[None]))
        noisy = (clean + _SIGMA * torch.randn(clean.shape, generator=self._noise)).to(sampler.device)
        pixels, vector = sampler.load([drawing.conditions])
        pictures = {
            "noisy input": to_frames(noisy)[0],
            "its output": to_frames(sampler.denoiser(noisy, vector.new_tensor([_SIGMA]), pixels, vector))[0],
            "one step from pure noise": sampler.sample([drawing.conditions], [np.random.default_rng(0)])[0],
        }
        for row, picture in pictures.items():
            self._scores.add(DENOISING, row, "psnr", metrics.psnr(picture, truth))
