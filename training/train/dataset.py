"""Recorded play as the renderer takes it: a tic's state, action and G-buffer, read from disk when they are needed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from logic.engines.native.engine import NativeEngine
from logic.io.errors import UserError
from logic.wad.level import read_level
from logic.world.state import Player, WorldState
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.look_up import Appearance
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import CONTEXT, Tic
from renderer.conditions.vector_fields import is_plain
from renderer.gbuffer.pixels import GBuffer
from renderer.gbuffer.rasterizer import Rasterizer
from renderer.models.frame_model import FrameModel
from renderer.repair.counters import CounterRepair
from renderer.stream import Stream
from training.record.episode import Episode
from training.record.recorder import GALLERY

LONGEST_CLIP = 8


class RecordingDataset:
    """Samples tics from recordings, and feeds them to render streams."""

    def __init__(self, episodes: Sequence[Episode], embedding: TexelEmbedding) -> None:
        play = [each for each in episodes if each.policy != GALLERY]
        # For each shot, these are the tics that may end a clip.
        self._ends = [(each, ends) for each in play for shot in each.shots if (ends := shot[LONGEST_CLIP:])]
        self.episodes = list(dict.fromkeys(each for each, _ in self._ends))
        if not self.episodes:
            raise UserError(f"Training needs a recording with more than {LONGEST_CLIP} tics of play between cuts.")
        arts, self.embedding = {each.art for each in self.episodes}, embedding
        self._renderers = {art: (Rasterizer(art, animate=False), Appearance(art, embedding)) for art in arts}
        self._counters = {
            art: CounterRepair(art, appearance)
            for art, (_, appearance) in self._renderers.items()
            if CounterRepair.can_draw(art, appearance)
        }
        weights = {each: _sampling_weights(each) for each in self.episodes}
        self._starts = np.cumsum([0, *(len(ends) for _, ends in self._ends)])
        self._cumulative = np.cumsum(np.concatenate([weights[each][ends] for each, ends in self._ends]))

    def pick(self, random: np.random.Generator, weighted: bool = False) -> tuple[Episode, int]:
        """A tic that has a clip's worth of others before it, with no cut among them."""
        if weighted:
            at = int(np.searchsorted(self._cumulative, random.random() * self._cumulative[-1]))
        else:
            at = int(random.integers(len(self._cumulative)))
        number = int(np.searchsorted(self._starts, at, "right")) - 1
        episode, ends = self._ends[number]
        return episode, ends[at - int(self._starts[number])]

    def stream(
        self,
        episode: Episode,
        model: FrameModel,
        grounding: Grounding,
        random: np.random.Generator,
        repair: bool = False,
    ) -> Stream:
        """With `repair` its counters are repaired, but its history never restarts."""
        grounding, counters = (
            grounding if episode.has_some_state else Grounding.HISTORY,
            self._counters.get(episode.art),
        )
        stream = Stream(
            {grounding: model},
            grounding,
            self._renderers[episode.art][1],
            counters=lambda _: counters if repair else None,
        )
        stream.random, stream.recovers = random, False
        return stream

    def tic(self, episode: Episode, index: int) -> Tic:
        if not episode.has_some_state:
            return Tic(self._placeholder[0], episode.action(index), self._placeholder[1])
        state = episode.state(index)
        return Tic(state, episode.action(index), self._renderers[episode.art][0].draw(state))

    def show(self, stream: Stream, episode: Episode, index: int) -> None:
        stream.show(episode.frame(index), self.tic(episode, index))

    def lead_up(self, stream: Stream, episode: Episode, first: int) -> None:
        """Gives `stream` the recorded frames before `first` as its history, back to the last cut at most."""
        self.show(stream, episode, first - 1)
        history = stream.history
        assert history.past
        earlier = range(first - CONTEXT - 1, max(first - history.context, episode.shot_at(first).start) - 1, -1)
        history.past = replace(
            history.past,
            before_last=episode.frame(first - 2),
            earlier=tuple((episode.frame(index), episode.action(index + 1)) for index in earlier),
        )

    @cached_property
    def _placeholder(self) -> tuple[WorldState, GBuffer]:
        """A stream needs a state, although none of it reaches the model at the `history` level."""
        episode = next(each for each in self.episodes if not each.has_some_state)
        state = NativeEngine(episode.art, read_level(episode.wads, None)).state
        return state, self._renderers[episode.art][0].draw(state)


def _sampling_weights(episode: Episode) -> np.ndarray:
    return np.array([*map(_sampling_weight, episode.players())]) if episode.has_states else np.ones(len(episode))


def _sampling_weight(player: Player) -> float:
    """Flashes and power-ups are most of what the denoiser has to learn, so they are sampled more often."""
    return 1.0 if is_plain(player) else 1.5 + player.hurt / 12 + bool(player.bonus)
