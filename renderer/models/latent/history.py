"""What the latent transformer keeps of one stream: its last frames' latents, their keys and values, and a belief."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from logic.world.action import Action
from logic.world.camera import VIEW_HEIGHT
from logic.world.state import WorldState
from renderer.conditions.history import Frame, History, Tic
from renderer.conditions.vector_fields import action_vector
from renderer.gbuffer.pixels import GBuffer
from renderer.models.belief.tracker import Belief, Tracker
from renderer.models.latent.autoencoder import BAR_MARGIN, CELL, COLUMNS, ROWS, VIEW_ROWS, Autoencoder
from renderer.models.sampling import from_bytes
from renderer.threads import follow_torch

RECENT_ACTIONS = 5
_REDRAWN = 80  # grey levels; repair touches up some glyph in every frame, and only a changed stroke is worth encoding
_UNCHANGED = 24  # grey levels; a bar that is so near to the last one takes that one's latents
_DECAYS = np.array([0.9, 0.9, 0.7, 0.9, 0.95], np.float32)  # of thrust ahead and aside, of attack twice, and of use


class Prediction(NamedTuple):
    """What lies behind a frame that the model has just drawn."""

    tic: Tic
    latents: Tensor  # (channels, ROWS, COLUMNS)
    from_state: Tensor  # the same, as estimated from the state alone
    bar: Tensor  # the status bar's pixels before any repair


def recent_actions(before: NDArray[np.float32], action: Action) -> NDArray[np.float32]:
    """Moving averages of the keys. A player has momentum, so the view's movement depends on earlier actions too."""
    cos, sin, speed = math.cos(math.radians(action.turn)), math.sin(math.radians(action.turn)), 1 + action.run
    turned = np.array([before[0] * cos - before[1] * sin, before[0] * sin + before[1] * cos, *before[2:]], np.float32)
    keys = np.array(
        [action.forward * speed, action.strafe * speed, action.attack, action.attack, action.use], np.float32
    )
    return _DECAYS * turned + (1 - _DECAYS) * keys


class LatentHistory(History):
    """`latents` and `cache` hold the same frames, newest first. A first frame stands for those before it too.

    With a `tracker`, it also holds a belief. Only a frame that the model did not draw can place that.
    """

    def __init__(
        self,
        frames: int,
        autoencoder: Autoencoder,
        keys_and_values: Callable[[Tensor], Tensor],
        tracker: Tracker | None,
    ) -> None:
        super().__init__()
        self._frames, self._autoencoder, self._keys_and_values = frames, autoencoder, keys_and_values
        self.latents, self.cache = list[Tensor](), list[Tensor]()
        self.recent_actions = np.zeros(RECENT_ACTIONS, np.float32)
        self.prediction: Prediction | None = None
        self.belief, self._tracker = Belief(), tracker
        self._next: tuple[Belief, bytes, Belief] | None = None  # the last result of `next_belief`, after its inputs

    def next_belief(self, action: NDArray[np.float32], turn: float) -> Belief | None:
        """The belief after these keys, if it keeps one. Placing one is slow, so that waits until it is needed."""
        if not (self._tracker and self.past):
            return None
        if self.belief.pose is None:
            self.belief = self._tracker.place(self.belief, self.past.last)
        keys = np.append(action, turn).tobytes()
        if not (self._next and self._next[0] is self.belief and self._next[1] == keys):
            self._next = self.belief, keys, self._tracker.advance(self.belief, action, turn)
        return self._next[2]

    @torch.inference_mode()
    def push(self, frame: Frame, tic: Tic, real: bool = False) -> None:
        """The model's own frame keeps the latents that it was decoded from, but for a status bar that was repaired."""
        prediction, self.prediction = self.prediction, None
        prediction = prediction if prediction and prediction.tic is tic and not real else None
        self._move_belief(tic.action, is_own=prediction is not None)
        before = self.past
        super().push(frame, tic, real)
        if not prediction:
            latents = self._encode(frame, 0)
        else:
            latents = prediction.latents.clone(memory_format=torch.contiguous_format)
            bar = frame[VIEW_HEIGHT:].astype(np.int16)
            if abs(bar - prediction.bar.cpu().numpy()).max() > _REDRAWN:
                is_as_before = before and abs(bar - before.last[VIEW_HEIGHT:]).max() < _UNCHANGED
                source = self.latents[0] if is_as_before else self._encode(frame, VIEW_ROWS - BAR_MARGIN)
                latents[:, VIEW_ROWS:] = source[:, VIEW_ROWS - ROWS :]
        self._add(latents)
        self.recent_actions = recent_actions(self.recent_actions, tic.action)

    def clear(self) -> None:
        super().clear()
        self.latents, self.cache, self.belief = [], [], Belief()

    def export(self) -> dict[str, Any]:
        latents = {"latents": torch.stack(self.latents).cpu().numpy()} if self.latents else {}
        belief = {"belief": self._tracker.export(self.belief)} if self._tracker else {}
        return super().export() | latents | belief | {"recent_actions": self.recent_actions}

    @torch.inference_mode()
    def restore(self, saved: dict[str, Any], state: WorldState, gbuffer: GBuffer) -> None:
        super().restore(saved, state, gbuffer)
        self.recent_actions = np.array(saved["recent_actions"], np.float32).reshape(RECENT_ACTIONS)
        if not self.past:
            return
        self.belief = self._tracker.restore(saved.get("belief")) if self._tracker else Belief()
        if (stored := saved["latents"]).shape[1:] != (self._autoencoder.channels, ROWS, COLUMNS):
            self._add(self._encode(self.past.last, 0))  # another model wrote the save
            return
        for latents in stored[::-1]:
            self._add(torch.tensor(latents, dtype=torch.float32, device=self._autoencoder.device))

    def _move_belief(self, action: Action, is_own: bool) -> None:
        if not (self._tracker and self.past):
            return
        keys, turn = np.array(action_vector(action), np.float32), float(np.float32(math.radians(action.turn)))
        if is_own:
            self.belief = self.next_belief(keys, turn) or self.belief
        else:  # the keys still say how fast the player goes
            self.belief = self._tracker.advance(self.belief._replace(pose=None), keys, turn)

    def _add(self, latents: Tensor) -> None:
        cached = self._keys_and_values(latents[None])[0]
        self.latents = [latents, *(self.latents or [latents] * self._frames)][: self._frames]
        self.cache = [cached, *(self.cache or [cached] * self._frames)][: self._frames]

    def _encode(self, frame: Frame, first_row: int) -> Tensor:
        follow_torch()
        device = self._autoencoder.device
        images = from_bytes(torch.tensor(frame[None, first_row * CELL :], device=device))
        return self._autoencoder.encode(images, torch.tensor([[first_row, 0]], device=device))[0].contiguous()
