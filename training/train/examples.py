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

_AFTER_OWN_FRAME = (
    0.55  # of the clips; history does not decay at `materials`, so a second own frame would teach nothing
)
_WITH_MEMORY = 0.4
_SMALL_MEMORY = 1 << 14  # tiles: a clip shows little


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
        while True:
            # The one that follows a frame of the model's own comes first, or a very short run would never get to it.
            for example in [*self._clip()][::-1]:
                if self._random.random() < self._experiment.action_dropout:
                    example = replace(example, conditions=without_actions(example.conditions, marked=True))
                yield example

    def _clip(self) -> Iterator[Example]:
        dataset, experiment, chance = self._dataset, self._experiment, self._random.random
        episode, end = dataset.pick(self._random, weighted=True)
        stream = dataset.stream(episode, self._model, Grounding.MATERIALS, self._random)
        if hides := chance() < experiment.material_dropout:
            stream.appearance = stream.appearance.hiding(chance(len(stream.appearance.known)) < 0.6 * chance())
        if chance() < experiment.history_dropout:
            yield self._example(stream, episode, end, draws=False)
            return

        first = end - (chance() < _AFTER_OWN_FRAME)
        if hides and chance() < _WITH_MEMORY:
            stream.memory = SurfaceMemory(episode.art, _SMALL_MEMORY)
            dataset.show(stream, episode, max(first - int(self._random.integers(3, 70)), 0))
        dataset.lead_up(stream, episode, first)
        for index in range(first, end + 1):
            if index == end and stream.history.past and chance() < experiment.history_noise_share:
                stream.history.past = self._noisy(stream.history.past)
            yield self._example(stream, episode, index, draws=index < end)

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
