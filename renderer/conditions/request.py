"""`Request`: all that one frame of one stream is made from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from logic.io.errors import UserError
from logic.world.hiding import PLACE_FIELDS
from renderer.appearance.look_up import Appearance
from renderer.appearance.memory import SurfaceMemory
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import History, Past, Tic
from renderer.conditions.spec import ConditionSpec, Field
from renderer.models.sampling import Sampling


@dataclass(frozen=True)
class Request:
    spec: ConditionSpec
    level: Grounding
    tic: Tic
    history: History
    appearance: Appearance
    memory: SurfaceMemory | None  # to recall from
    relight: NDArray[np.float32]  # [a, b] is how much brighter shade b is than shade a
    random: np.random.Generator
    seed: int
    sampling: Sampling

    @property
    def past(self) -> Past | None:
        return self.history.past

    def vector(self) -> NDArray[np.float32]:
        """The fields that hold for the whole frame. Every backend takes them from here."""
        vector = np.zeros(self.spec.vector_size, np.float32)
        hidden = {name for field in self.tic.state.hidden for name in PLACE_FIELDS.get(field, [field])}
        for each in self.spec.vector:
            if self.level >= each.level and each.name not in hidden:
                vector[self.spec[each.name]] = self.compute(each)
        return vector

    def compute(self, field: Field) -> NDArray[np.generic]:
        assert field.compute
        values = np.asarray(field.compute(self))
        if values.shape[-1:] != (field.size,):
            raise UserError(f"The condition {field.name} is declared with size {field.size}, but is {values.shape}.")
        return values
