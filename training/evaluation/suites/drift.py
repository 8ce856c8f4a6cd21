"""`drift`: each level on unseen play in the home map, in closed loop, for up to ten minutes."""

from dataclasses import replace
from typing import cast

import numpy as np
import torch
from PIL import Image

from logic.world.action import TICS_PER_SECOND, Action
from logic.world.camera import FOCAL_X, VIEW_HEIGHT, WIDTH
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame, Tic
from renderer.models.latent.history import LatentHistory
from renderer.models.latent.model import LatentModel
from renderer.stream import predict_frame
from training.evaluation import metrics
from training.evaluation.baselines import COPY_LAST, GREY_FRAME, MOSAIC, mosaic
from training.evaluation.clips import TRUTH, as_clip, sheet
from training.evaluation.distributions import DistributionScorer
from training.evaluation.lpips import load_lpips
from training.evaluation.own_metrics import own_scores
from training.evaluation.record_walks import HOME_MAP, WALK_MINUTES, walk_file
from training.evaluation.returns import Returns
from training.evaluation.rollout import Rollout, frames_of
from training.evaluation.rollout_files import RolloutFiles
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig, Setting
from training.evaluation.suites import control
from training.evaluation.suites.counters import CounterScorer

MINUTE, TEN_MINUTES, FORCED, RETURNS, COUNTERS, HIDING, CONTROL = (
    f"drift, at home: {part}"
    for part in ("3 s to a minute", "ten minutes", "teacher-forced", "returns", "counters", "hiding a field", "control")
)
AUTOENCODER, SKETCH, NO_BELIEF = "the autoencoder alone", "history's sketch alone", "history without its belief"
EPISODES = (*(f"walk {n}" for n in range(len(WALK_MINUTES))), *(f"control {n}" for n in range(len(WALK_MINUTES))))
HIDDEN = {"pose": ("pose",), "map": ("map",), "map's name": ("map_name",), "counters": ("health", "armor", "ammo")}
_MINUTE, _SETTLING, _HIDING_TICS = 60 * TICS_PER_SECOND, 3 * TICS_PER_SECOND, 20 * TICS_PER_SECOND
_SCORE_EVERY, _FORCED_EVERY, _LPIPS_EVERY = 7, 14, 280  # tics
_WINDOWS = 3  # of the first minute, for KID
_TURN, _TURN_TICS = 3.5, 4
_TURN_WINDOW = np.s_[: VIEW_HEIGHT * 5 // 8, 100:220]  # above the weapon, and where a turn is nearly a shift


def run(config: EvalConfig, episode: str) -> Scores:
    kind, number = episode.split()
    if kind == "control":
        scores = control.measure(config, HOME_MAP, walk_file(int(number)), Scores(episode), CONTROL)
        return control.measure(config, HOME_MAP, walk_file(int(number)), scores, f"{CONTROL}, after real frames", True)
    with Rollout(config, HOME_MAP, actions=walk_file(int(number))) as rollout:
        return _Walk(config, rollout, Scores(episode), WALK_MINUTES[int(number)]).play()


class _Walk:
    def __init__(self, config: EvalConfig, rollout: Rollout, scores: Scores, minutes: int) -> None:
        self._config, self._rollout, self._scores, self._returns = config, rollout, scores, Returns()
        self._minute = config.scaled(_MINUTE, least=_FORCED_EVERY)
        self._counters, self._hiding = CounterScorer(config, rollout, scores, COUNTERS), list[str]()
        self._hidden_counters = CounterScorer(config, rollout, scores, HIDING)
        plain = [each for each in config.settings if not each.repair and each.grounding == Grounding.HISTORY]
        self._forced = {each.name: rollout.open_stream(each) for each in plain}
        models = [stream.model for stream in rollout.streams.values()]
        self._latent_model = next((each for each in models if isinstance(each, LatentModel)), None)
        if (state := Setting(Grounding.STATE)) in config.settings and self._latent_model:
            for name, fields in HIDDEN.items():
                self._hiding.append(row := f"state without the {name}")
                rollout.streams[row] = rollout.open_stream(replace(state, hidden=fields))
        self._minutes, self._believer = minutes, None
        stream = rollout.streams.get(Setting(Grounding.HISTORY).name)
        if stream and isinstance(model := stream.model, LatentModel) and model.tracker:
            self._believer = model.tracker, cast(LatentHistory, stream.history)
            if minutes == 1:  # it is lost long before that
                own = LatentModel(model.network, model.autoencoder, rollout.pipeline.art, Grounding.HISTORY)
                rollout.streams[NO_BELIEF] = rollout.pipeline.open_stream(
                    Grounding.HISTORY, repair=False, memory=False, sampling=config.sampling, own_model=own
                )

    def play(self) -> Scores:
        minutes = self._minutes
        rollout, sheets, files = self._rollout, [], RolloutFiles(self._config.rollouts, self._scores.episode)
        first, windows = range(self._config.scaled(_SETTLING), self._minute + 1), self._config.scaled(_WINDOWS)
        distributions = [DistributionScorer(self._scores, MINUTE, first, windows)]
        if minutes > 1:
            whole, windows = range(1, minutes * self._minute + 1), self._config.scaled(minutes)
            distributions.append(DistributionScorer(self._scores, TEN_MINUTES, whole, windows))
        for tic, (action, commands) in enumerate(rollout.script(minutes * self._minute), 1):
            if tic > self._config.scaled(_HIDING_TICS):
                rollout.streams = {row: each for row, each in rollout.streams.items() if row not in self._hiding}
            drawings = rollout.step(action, commands)
            drawn, truth = frames_of(drawings), rollout.truth
            hiding = {row: drawn.pop(row) for row in self._hiding if row in drawn}
            pictures = drawn | rollout.constants
            files.add_tic(action, truth, drawn)
            for each in distributions if self._config.features else ():
                each.add_tic(tic, truth, pictures)
            self._returns.add_tic(rollout.state, truth, pictures)
            if tic <= self._minute:
                self._counters.score_tic(action, {row: drawings[row] for row in drawn})
                if hiding:  # apart from the others, since counters change less in these first seconds
                    self._hidden_counters.score_tic(action, {row: drawings[row] for row in ("state", *hiding)})
                self._score_forced(tic, Tic(rollout.state, action, next(iter(drawings.values())).gbuffer))
            if tic % _SCORE_EVERY == 0:
                if self._config.scaled(_SETTLING) <= tic <= self._minute:
                    oracles = {COPY_LAST: rollout.last_truth, MOSAIC: mosaic(truth)}
                    self._score(MINUTE, pictures | self._sketch() | oracles, tic)
                    self._score(
                        HIDING, hiding and {"state": drawn["state"]} | hiding | rollout.constants, tic, with_lpips=False
                    )
                for row, picture in pictures.items() if minutes > 1 else ():
                    self._score_long(row, picture, tic, minutes)
            if tic % max(minutes * self._minute // 10, 1) == 0:
                sheets.append(sheet({f"{TRUTH} at {tic // TICS_PER_SECOND} s": truth} | drawn))
        self._scores.clips[f"drift: {self._scores.episode}"] = as_clip(sheets, TICS_PER_SECOND)
        files.finish()
        self._finish(minutes)
        return self._scores

    def _sketch(self) -> dict[str, Frame]:
        """What the transformer was handed for the last frame at `history`, enlarged."""
        if not self._believer or (pose := self._believer[1].belief.pose) is None:
            return {}
        colours = (255 * self._believer[0].sketch(pose)[..., :3] ** 2).round().astype(np.uint8)
        view = Image.fromarray(colours).resize((WIDTH, VIEW_HEIGHT), Image.Resampling.BICUBIC)
        return {SKETCH: np.vstack([np.asarray(view), GREY_FRAME[VIEW_HEIGHT:]])}

    def _score(self, table: str, pictures: dict[str, Frame], tic: int, with_lpips: bool = True) -> None:
        truth, add = self._rollout.truth, self._scores.add
        for row, picture in pictures.items():
            add(table, row, "psnr", metrics.psnr(picture, truth), tic)
            add(table, row, "edge energy", metrics.edge_energy(picture, truth), tic)
            for measure, value in own_scores(self._config.metrics, picture, truth).items():
                add(table, row, measure, value, tic)
        if with_lpips and self._config.features and tic % _LPIPS_EVERY == 0:
            lpips = load_lpips()
            true_activations = lpips.activations(truth[:VIEW_HEIGHT])
            for row, picture in pictures.items():
                add(
                    table, row, "lpips", lpips.distance(lpips.activations(picture[:VIEW_HEIGHT]), true_activations), tic
                )

    def _score_long(self, row: str, picture: Frame, tic: int, minutes: int) -> None:
        truth, minute = self._rollout.truth, (tic - 1) // self._minute + 1
        self._scores.add(TEN_MINUTES, row, "psnr", figure := metrics.psnr(picture, truth), tic)
        self._scores.add(TEN_MINUTES, row, "edge energy", edges := metrics.edge_energy(picture, truth), tic)
        if minute in (1, minutes):
            self._scores.add(TEN_MINUTES, row, f"psnr, minute {minute}", figure)
            self._scores.add(TEN_MINUTES, row, f"edge energy, minute {minute}", edges)

    @torch.inference_mode()
    def _score_forced(self, count: int, tic: Tic) -> None:
        rollout = self._rollout
        if count % _FORCED_EVERY == 0:
            pictures = {row: predict_frame(stream, tic).frame for row, stream in self._forced.items()}
            self._score(FORCED, pictures | rollout.constants | {COPY_LAST: rollout.last_truth}, count, with_lpips=False)
            if model := self._latent_model:
                (history := model.open_history()).push(rollout.truth, tic, real=True)
                self._score(FORCED, {AUTOENCODER: model.decode(history.latents[0][None])[0].cpu().numpy()}, count)
        for stream in self._forced.values():
            stream.show(rollout.truth, tic)

    def _finish(self, minutes: int) -> None:
        rollout, add = self._rollout, self._scores.add
        for row, seconds, is_right in self._returns.verdicts():
            add(RETURNS, row, f"% in the right place, after {seconds} s", 100 * is_right)
        for row, stream in rollout.streams.items():
            add(MINUTE, row, "restarts a minute", stream.restarts / minutes)
        before = frames_of([rollout.step(Action()) for _ in range(TICS_PER_SECOND // 2)][-1])
        for turn in (_TURN, -_TURN, -_TURN, _TURN):
            after = frames_of([rollout.step(Action(turn=turn)) for _ in range(_TURN_TICS)][-1])
            for row, frame in after.items():
                add(
                    MINUTE,
                    row,
                    "% turns the right way at the end",
                    100 * has_turned(before[row], frame, turn * _TURN_TICS),
                )
                add(MINUTE, row, "edge energy at the end", metrics.edge_energy(frame, rollout.truth))
            before = after


def has_turned(before: Frame, after: Frame, degrees: float) -> bool:
    """Whether `after` is nearer to `before` shifted as this turn shifts it, than to it unshifted or shifted back."""
    shift = round(FOCAL_X * np.tan(np.radians(degrees)))
    right, *wrong = (
        metrics.squared_error(after[_TURN_WINDOW], np.roll(before, way * shift, 1)[_TURN_WINDOW]) for way in (1, 0, -1)
    )
    return right < min(wrong)
