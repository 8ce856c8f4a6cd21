"""`quality`: how like ViZDoom's the frames are, in closed loop and teacher-forced."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch

from logic.world.action import TICS_PER_SECOND, Action
from logic.world.camera import VIEW_HEIGHT
from renderer.conditions.history import Frame, Tic
from renderer.conditions.vector_fields import is_plain
from renderer.gbuffer.pixels import GBuffer
from renderer.models.blend.sampler import Sampler, to_frames, to_images
from renderer.models.painter.model import PainterModel
from renderer.stream import Drawing, predict_frame
from training.evaluation import features, metrics
from training.evaluation.clips import TRUTH, as_clip, sheet
from training.evaluation.distributions import DistributionScorer
from training.evaluation.lpips import load_lpips
from training.evaluation.own_metrics import own_scores
from training.evaluation.painter_baselines import PainterBaselines
from training.evaluation.places import pose_of
from training.evaluation.rollout import Drawings, Rollout, frames_of
from training.evaluation.scores import Scores
from training.evaluation.settings import DEFAULT, EvalConfig
from training.evaluation.stability import warp_errors

CLOSED_LOOP, FORCED, EFFECTS, DENOISING = (
    f"quality: {part}" for part in ("closed loop", "teacher-forced", "by effect", "denoising at sigma 0.1")
)
_SIGMA = 0.1
# Every frame of the closed loop gets its PSNR. What costs more is taken this many tics apart.
_FORCED_EVERY, _FEATURES_EVERY = 14, 210
_WINDOWS = 3  # of time, for KID
_CLIP_TICS, _CLIP_EVERY = range(700, 770), 3
_STILL_TICS = 70  # of which the second half is scored


def closed_loop_tics(config: EvalConfig) -> int:
    return config.scaled(60 * TICS_PER_SECOND, least=_FORCED_EVERY)


class QualityScorer:
    """Scores each tic of a rollout against ViZDoom's frame, for every setting and baseline."""

    def __init__(self, config: EvalConfig, rollout: Rollout, scores: Scores) -> None:
        self._config, self._rollout, self._scores = config, rollout, scores
        # A teacher-forced picture is never lost, so repair would not change its view.
        repeats = [each for each in config.settings if each.repair and replace(each, repair=False) in config.settings]
        self._forced = {each.name: rollout.open_stream(each) for each in config.settings if each not in repeats}
        self._features_every = _FORCED_EVERY * config.scaled(_FEATURES_EVERY // _FORCED_EVERY, least=4)
        self._distributions = DistributionScorer(
            scores, CLOSED_LOOP, range(1, closed_loop_tics(config) + 1), config.scaled(_WINDOWS)
        )
        self._last: dict[str, Frame] = {}
        self._warp_errors: defaultdict[str, float] = defaultdict(float)
        self._clip: list = []
        painters = [each.model for each in rollout.streams.values() if isinstance(each.model, PainterModel)]
        self._grids = (
            PainterBaselines(painters[0], rollout.pipeline.art, rollout.pipeline.appearance) if painters else None
        )
        self._noise = torch.Generator().manual_seed(0)

    def score_tic(self, action: Action, drawings: Drawings) -> None:
        rollout, state = self._rollout, self._rollout.state
        baselines, gbuffer = rollout.baselines(drawings), next(iter(drawings.values())).gbuffer
        pictures = frames_of(drawings) | baselines
        effect = "psnr, the rest" if is_plain(state.player) else "psnr, flash or power-up"
        for row, picture in pictures.items():
            figure = metrics.psnr(picture, rollout.truth)
            self._scores.add(CLOSED_LOOP, row, "psnr", figure, state.tic)
            self._scores.add(EFFECTS, row, effect, figure)
        if self._config.features:
            self._distributions.add_tic(state.tic, rollout.truth, pictures)
        if state.tic % _FORCED_EVERY == 0:
            self._score_detail(CLOSED_LOOP, pictures, self._last)
            forced = self._draw_forced(action, gbuffer) | baselines
            last_baselines = {row: self._last[row] for row in baselines}
            self._score_detail(FORCED, forced, dict.fromkeys(self._forced, rollout.last_truth) | last_baselines)
            for row, picture in forced.items():
                self._scores.add(FORCED, row, "psnr", metrics.psnr(picture, rollout.truth), state.tic)
            grids = self._grids.pictures(gbuffer) if self._grids else {}
            for row, picture in grids.items():
                self._scores.add(CLOSED_LOOP, row, "psnr", metrics.psnr(picture, rollout.truth), state.tic)
                self._scores.add(
                    CLOSED_LOOP, row, "edge energy", metrics.edge_energy(picture, rollout.truth), state.tic
                )
            if self._config.features and state.tic % self._features_every == _FORCED_EVERY:
                self._score_features({CLOSED_LOOP: pictures | grids, FORCED: forced})
            self._add_warp_errors(pictures)
            if DEFAULT.name in drawings:
                self._denoise(drawings[DEFAULT.name])
        for stream in self._forced.values():
            stream.show(rollout.truth, Tic(state, action, gbuffer))
        if state.tic - self._config.scaled(_CLIP_TICS.start) in range(0, len(_CLIP_TICS), _CLIP_EVERY):
            self._clip.append(sheet({TRUTH: rollout.truth} | frames_of(drawings)))
        self._last = pictures

    def finish(self) -> None:
        for row, stream in self._rollout.streams.items():
            self._scores.add(CLOSED_LOOP, row, "restarts", stream.restarts)
        real = self._warp_errors.pop(TRUTH, 0.0)
        for row, error in self._warp_errors.items():
            self._scores.add_ratio(CLOSED_LOOP, row, "shimmer", error, real)
        if self._clip:
            self._scores.clips[f"quality: {self._rollout.state.map}"] = as_clip(self._clip, _CLIP_EVERY)

    def _add_warp_errors(self, pictures: dict[str, Frame]) -> None:
        rollout, pairs = self._rollout, {row: (self._last[row], picture) for row, picture in pictures.items()}
        pairs[TRUTH] = rollout.last_truth, rollout.truth
        for row, error in warp_errors(rollout.pipeline, rollout.last_state, rollout.state, pairs).items():
            self._warp_errors[row] += error

    def _draw_forced(self, action: Action, gbuffer: GBuffer) -> dict[str, Frame]:
        tic = Tic(self._rollout.state, action, gbuffer)
        return {row: predict_frame(stream, tic).frame for row, stream in self._forced.items()}

    def _score_detail(self, table: str, pictures: dict[str, Frame], last: dict[str, Frame]) -> None:
        rollout, add = self._rollout, self._scores.add
        truth, tic = rollout.truth, rollout.state.tic
        for row, picture in pictures.items():
            add(table, row, "ssim", metrics.ssim(picture, truth), tic)
            add(table, row, "edge energy", metrics.edge_energy(picture, truth), tic)
            add(table, row, "flicker", metrics.flicker(picture, last[row], truth, rollout.last_truth), tic)
            for measure, value in own_scores(self._config.metrics, picture, truth).items():
                add(table, row, measure, value, tic)

    def _score_features(self, tables: dict[str, dict[str, Frame]]) -> None:
        lpips, truth = load_lpips(), self._rollout.truth[:VIEW_HEIGHT]
        true_features, true_activations = features.features_of(truth[None]), lpips.activations(truth)
        known: dict[bytes, dict[str, float]] = {}  # many rows hold the same picture, and each costs 20 GMAC
        for table, pictures in tables.items():
            for row, picture in pictures.items():
                view = picture[:VIEW_HEIGHT]
                if (key := view.tobytes()) not in known:
                    known[key] = {
                        "lpips": lpips.distance(lpips.activations(view), true_activations),
                        "feature distance": features.feature_distance(features.features_of(view[None]), true_features),
                    }
                for measure, value in known[key].items():
                    self._scores.add(table, row, measure, value, self._rollout.state.tic)

    @torch.inference_mode()
    def _denoise(self, drawing: Drawing) -> None:
        """A regressor would ignore its noisy input, and gain nothing from one that holds the truth."""
        sampler, truth = Sampler(self._rollout.pipeline.model.denoiser), self._rollout.truth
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


def score_standing_still(config: EvalConfig, rollout: Rollout, scores: Scores) -> None:
    """Stops the player, and scores each frame against the one before, over the pixels where nothing has moved."""
    rollout.remove_monsters()
    rollout.skip(Action(), ["god"])  # a floor that hurts would flash the screen
    rollout.jump(pose_of(rollout.state))
    tics, last = config.scaled(_STILL_TICS, least=4), rollout.step(Action())
    for tic in range(tics):
        drawings = rollout.step(Action())
        before, now = (rollout.pipeline.rasterizer.draw(state) for state in (rollout.last_state, rollout.state))
        still = (now.pixels == before.pixels) & (rollout.truth == rollout.last_truth).all(2)
        if tic >= tics // 2 and now.camera == before.camera and still[:VIEW_HEIGHT].any():
            for row, drawing in drawings.items():
                figure = metrics.psnr(drawing.frame, last[row].frame, still)
                scores.add(CLOSED_LOOP, row, "psnr, standing still", figure)
        last = drawings
