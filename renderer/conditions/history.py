"""The frames that came before."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from logic.world.action import Action
from logic.world.state import WorldState
from renderer.gbuffer.pixels import GBuffer

Frame = NDArray[np.uint8]  # (240, 320, 3)
CONTEXT, MAX_CONTEXT = 2, 64  # past frames that a model sees: as a rule, and at most


@dataclass(frozen=True)
class History:
    last: Frame
    before_last: Frame
    state: WorldState  # that the last frame shows
    action: Action  # that led to it
    gbuffer: GBuffer
    real: bool = False  # the last frame is a recorded one, not the model's own
    noise: float = 0.0  # added to the frames in training, as a share of their range
    earlier: tuple[tuple[Frame, Action], ...] = ()  # newest first, each with the action that followed it
