"""The least that a world model can be: hybrid-doom eval quality --world-model examples/last_frame.py:LastFrame"""

import numpy as np

from hybrid import Action
from logic.world.state import WorldState


class LastFrame:
    """It slides its last frame sideways as the player turns."""

    def observe(self, frame: np.ndarray, action: Action, state: WorldState) -> None:
        self.frame = frame

    def predict(self, action: Action, state: WorldState) -> np.ndarray:
        frame = self.frame.copy()
        frame[:208] = np.roll(frame[:208], round(action.turn * 320 / 90), axis=1)
        return frame
