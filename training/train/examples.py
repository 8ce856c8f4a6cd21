"""Makes the denoiser's training examples, by playing short clips of recordings through the code that plays the game."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from renderer.appearance.memory import SurfaceMemory
from renderer.backends.numba.conditions import build_conditions
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame, Past
from renderer.conditions.spec import Conditions
from renderer.gbuffer.pixels import GBuffer
from renderer.models.blend.conditions import without_actions
from renderer.models.frame_model import FrameModel
from renderer.stream import Stream, draw_frames
from training.record.episode import Episode
from training.train.dataset import RecordingDataset
from training.train.experiment import Experiment

_OWN_FRAMES = (0, 0, 0, 0, 1, 1, 1, 2, 4)  # how many frames the model draws before an example, after the real ones
_WITH_MEMORY = 0.4
_SMALL_MEMORY = 1 << 14  # tiles: a clip shows little
# A short clip does not show the small errors that add up, over hundreds of tics, to a white picture. Long runs do,
# but not at `materials`, where history does not decay.
_LONG_RUN_LEVELS = {Grounding.HISTORY: 0.15, Grounding.STATE: 0.15, Grounding.GEOMETRY: 0.7}
_LONG_RUN_TICS, _LONG_RUN_STRIDE = (40, 400), 4
_SEEN_BEFORE_STRIDE = 12
_REPAIRED = 0.9  # the share of long runs with counter repair; decayed status bars would teach it to blur them all


@dataclass(frozen=True)
class Example:
    """The denoiser's inputs for one tic, and the frame that it should draw."""

    conditions: Conditions
    target: Frame
    gbuffer: GBuffer


class ExampleMaker:
    """An endless stream of examples, whose histories mix recorded frames with frames that `model` draws."""

    def __init__(
        self, dataset: RecordingDataset, model: FrameModel, random: np.random.Generator, experiment: Experiment
    ) -> None:
        self._dataset, self._model, self._random, self._experiment = dataset, model, random, experiment

    def __iter__(self) -> Iterator[Example]:
        experiment, chance = self._experiment, self._random.random
        levels = {level: share for level, share in _LONG_RUN_LEVELS.items() if level in experiment.shares}
        runs = self._long_runs(levels)
        while True:
            for example in [next(runs)] if levels and chance() < experiment.long_runs else self._clip():
                if chance() < experiment.action_dropout:
                    example = replace(example, conditions=without_actions(example.conditions, marked=True))
                yield example

    def _long_runs(self, levels: dict[Grounding, float]) -> Iterator[Example]:
        """Closed loop through long stretches, which the memory may have seen before. A cut ends a stretch."""
        dataset, random = self._dataset, self._random
        while True:
            episode, start = dataset.pick(random)
            stretch = range(start, min(start + int(random.integers(*_LONG_RUN_TICS)), episode.shot_at(start).stop))
            stream = self._stream(episode, levels, random.random() < _REPAIRED and episode.has_states)
            if stream.grounding == Grounding.GEOMETRY and random.random() < 0.7:
                stream.memory = SurfaceMemory(episode.art, 4 * _SMALL_MEMORY)
                for index in stretch[_SEEN_BEFORE_STRIDE::_SEEN_BEFORE_STRIDE] if random.random() < 0.7 else ():
                    dataset.show(stream, episode, index)
            dataset.lead_up(stream, episode, start)
            for index in stretch:
                example = self._example(stream, episode, index)
                if (stretch[-1] - index) % _LONG_RUN_STRIDE == 0:  # the last tic always, so a short stretch counts too
                    yield example

    def _clip(self) -> Iterator[Example]:
        dataset, experiment, chance = self._dataset, self._experiment, self._random.random
        episode, end = dataset.pick(self._random, weighted=True)
        stream = self._stream(episode, experiment.shares)
        grounding, appearance = stream.grounding, stream.appearance
        hides = grounding == Grounding.MATERIALS and chance() < experiment.material_dropout
        if hides:
            stream.appearance = appearance.hiding(chance(len(appearance.known)) < 0.6 * chance())
        if grounding == Grounding.MATERIALS and chance() < experiment.history_dropout:
            yield self._example(stream, episode, end, draws=False)
            return

        own = int(self._random.choice(_OWN_FRAMES))
        if grounding == Grounding.MATERIALS:
            own = min(own, 1)  # its history does not decay, so a longer clip would teach nothing more
        first = end - own
        if (hides or grounding == Grounding.GEOMETRY) and chance() < _WITH_MEMORY:
            stream.memory = SurfaceMemory(episode.art, _SMALL_MEMORY)
            dataset.show(stream, episode, max(first - int(self._random.integers(3, 70)), 0))
        dataset.lead_up(stream, episode, first)
        for index in range(first, end + 1):
            if index == end and stream.history.past and chance() < experiment.history_noise_share:
                stream.history.past = self._noisy(stream.history.past)
            example = self._example(stream, episode, index, draws=index < end)
            if index >= end - 1:
                yield example

    def _stream(self, episode: Episode, levels: dict[Grounding, float], repair: bool = False) -> Stream:
        shares = np.array([*levels.values()])
        level = Grounding(self._random.choice([*levels], p=shares / shares.sum()))
        return self._dataset.stream(episode, self._model, level, self._random, repair)

    def _example(self, stream: Stream, episode: Episode, index: int, draws: bool = True) -> Example:
        """If it `draws`, the model's own frame for this tic then enters the stream's history."""
        tic = self._dataset.tic(episode, index)
        conditions = draw_frames([stream], [tic])[0].conditions if draws else build_conditions(stream.request(tic))
        return Example(conditions, episode.frame(index), tic.gbuffer)

    def _noisy(self, history: Past) -> Past:
        level = self._experiment.history_noise * self._random.random()

        def noisy(frame: Frame) -> Frame:
            noise = self._random.standard_normal(frame.shape, np.float32) * (255 * level)
            return (frame + noise + 0.5).clip(0, 255).astype(np.uint8)

        last, before_last = noisy(history.last), noisy(history.before_last)
        earlier = tuple((noisy(frame), action) for frame, action in history.earlier)
        return replace(history, last=last, before_last=before_last, earlier=earlier, noise=level)
