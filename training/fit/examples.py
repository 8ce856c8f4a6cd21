"""Makes the denoiser's training examples, by playing short clips of recordings through the code that plays the game."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from logic.world.action import Action
from logic.world.errors import UserError
from logic.world.state import Player, WorldState
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.look_up import Appearance
from renderer.appearance.memory import SurfaceMemory
from renderer.conditions.builder import Conditions
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame, History
from renderer.conditions.vector import is_plain
from renderer.guide.pixels import Guide
from renderer.guide.rasterizer import Rasterizer
from renderer.model.sampler import Sampler
from renderer.repair.counters import CounterRepair
from renderer.stream import Stream
from training.record.episode import Episode
from training.record.recorder import GALLERY

_LEVEL_SHARES = (0.07, 0.07, 0.24, 0.62)  # by Grounding
_OWN_FRAMES = (0, 0, 0, 0, 1, 1, 1, 2, 4)  # that the model draws before an example, after the real ones
_LONGEST_CLIP = max(_OWN_FRAMES) + 4
_NO_HISTORY, _HIDDEN_MATERIALS, _HISTORY_NOISE, _WITH_MEMORY = 0.2, 0.2, 0.25, 0.4  # how often each
_MOST_NOISE = 0.06
_SMALL_MEMORY = 1 << 14  # tiles: a clip shows little
# A short clip does not show the small errors that add up, over hundreds of tics, to a white picture. Long runs do.
_FROM_LONG_RUNS, _LONG_RUNS_AT_ONCE = 0.35, 3
_LONG_RUN_LEVELS = (0.15, 0.15, 0.7, 0.0)  # at `materials` history does not decay
_LONG_RUN_TICS, _LONG_RUN_STRIDE = (40, 400), 4
_SEEN_BEFORE_STRIDE, _JUMPS = 12, 0.02
_REPAIRED = 0.9  # a bar that has once decayed cannot be told again, and would teach the model to blur every bar


@dataclass(frozen=True)
class Example:
    conditions: Conditions
    target: Frame
    guide: Guide


class ExampleMaker:
    def __init__(
        self, episodes: Sequence[Episode], embedding: TexelEmbedding, sampler: Sampler, random: np.random.Generator
    ) -> None:
        self._sampler, self._random = sampler, random
        episodes = [each for each in episodes if each.policy != GALLERY and len(each) > _LONGEST_CLIP]
        if not episodes:
            raise UserError(f"Training needs a recording of play that is longer than {_LONGEST_CLIP} tics.")
        arts = {each.art for each in episodes}
        self._tools = {art: (Rasterizer(art, animate=False), Appearance(art, embedding)) for art in arts}
        self._counters = {
            art: CounterRepair(art, looks)
            for art, (_, looks) in self._tools.items()
            if CounterRepair.can_draw(art, looks)
        }
        self._ends = [(each, index) for each in episodes for index in range(_LONGEST_CLIP, len(each))]
        weights = np.array([_interest(player) for each in episodes for player in each.players()[_LONGEST_CLIP:]])
        self._cumulative = np.cumsum(weights) / weights.sum()

    def __iter__(self) -> Iterator[Example]:
        runs = [self._long_runs() for _ in range(_LONG_RUNS_AT_ONCE)]
        while True:
            if self._random.random() < _FROM_LONG_RUNS:
                yield next(runs[self._random.integers(len(runs))])
            else:
                yield from self._clip(*self._ends[np.searchsorted(self._cumulative[:-1], self._random.random())])

    def _long_runs(self) -> Iterator[Example]:
        """Closed loop through long stretches, which the memory may have seen before, with a teleport now and then."""
        random = self._random
        while True:
            episode, start = self._ends[random.integers(len(self._ends))]
            stretch = range(start, min(start + int(random.integers(*_LONG_RUN_TICS)), len(episode)))
            stream = Stream(self._tools[episode.art][1], Grounding(random.choice(4, p=_LONG_RUN_LEVELS)), random)
            if random.random() < _REPAIRED:
                stream.counters = self._counters.get(episode.art)
            if stream.grounding == Grounding.GEOMETRY and random.random() < 0.7:
                stream.memory = SurfaceMemory(episode.art, 4 * _SMALL_MEMORY)
                for index in stretch[_SEEN_BEFORE_STRIDE::_SEEN_BEFORE_STRIDE] if random.random() < 0.7 else ():
                    self._show(stream, episode, index)
            self._show(stream, episode, start - 1)
            index = start
            for drawn in range(1, len(stretch) + 1):
                jumps = random.random() < _JUMPS or index not in stretch
                index = stretch[random.integers(len(stretch))] if jumps else index
                example, tic = self._example(stream, episode, index)
                if jumps or drawn % _LONG_RUN_STRIDE == 0:
                    yield example
                stream.finish(self._sampler.sample([example.conditions], [random])[0], *tic, example.conditions)
                index += 1

    def _clip(self, episode: Episode, end: int) -> Iterator[Example]:
        chance = self._random.random
        grounding = Grounding(self._random.choice(len(Grounding), p=_LEVEL_SHARES))
        appearance = self._tools[episode.art][1]
        stream = Stream(appearance, grounding, self._random)
        hides = grounding == Grounding.MATERIALS and chance() < _HIDDEN_MATERIALS
        if hides:
            stream.appearance = appearance.hiding(chance(len(appearance.known)) < 0.6 * chance())
        if grounding == Grounding.MATERIALS and chance() < _NO_HISTORY:
            yield self._example(stream, episode, end)[0]
            return

        own = int(self._random.choice(_OWN_FRAMES))
        if grounding == Grounding.MATERIALS:
            own = min(own, 1)  # its history does not decay, so a longer clip would teach nothing more
        first = end - own
        if (hides or grounding == Grounding.GEOMETRY) and chance() < _WITH_MEMORY:
            stream.memory = SurfaceMemory(episode.art, _SMALL_MEMORY)
            self._show(stream, episode, max(first - int(self._random.integers(3, 70)), 0))
        self._show(stream, episode, first - 1)
        assert stream.history
        stream.history = replace(stream.history, before_last=episode.frame(first - 2))
        for index in range(first, end + 1):
            if index == end and chance() < _HISTORY_NOISE:
                stream.history = self._noisy(stream.history)
            example, tic = self._example(stream, episode, index)
            if index >= end - 1:
                yield example
            if index < end:
                stream.finish(self._sampler.sample([example.conditions], [self._random])[0], *tic, example.conditions)

    def _tic(self, episode: Episode, index: int) -> tuple[WorldState, Action, Guide]:
        state = episode.state(index)
        return state, episode.action(index), self._tools[episode.art][0].draw(state)

    def _show(self, stream: Stream, episode: Episode, index: int) -> None:
        stream.show(episode.frame(index), *self._tic(episode, index))

    def _example(
        self, stream: Stream, episode: Episode, index: int
    ) -> tuple[Example, tuple[WorldState, Action, Guide]]:
        tic = self._tic(episode, index)
        return Example(stream.prepare(*tic), episode.frame(index), tic[2]), tic

    def _noisy(self, history: History) -> History:
        level = _MOST_NOISE * self._random.random()
        noise = self._random.standard_normal(history.last.shape, np.float32) * (255 * level)
        last, before_last = (
            (frame + own + 0.5).clip(0, 255).astype(np.uint8)
            for frame, own in ((history.last, noise), (history.before_last, noise[::-1]))
        )
        return replace(history, last=last, before_last=before_last, noise=level)


def _interest(player: Player) -> float:
    """Flashes and power-ups are most of what the denoiser has to learn, so they are drawn more often."""
    return 1.0 if is_plain(player) else 1.5 + player.hurt / 12 + bool(player.bonus)
