"""The weights behind a belief."""

from collections.abc import Sequence

import torch

from renderer.models.belief.dynamics import Dynamics, WeaponReader
from renderer.models.belief.field import RadianceField
from renderer.models.belief.flash import Flash
from renderer.models.belief.ground import Ground
from renderer.models.network import Network

_STEPS = {
    "field.density": 1 / 16,
    "field.colour": 1 / 8,
    "field.middle": 1 / 8,
    "field.fine": 1 / 4,
    "ground.values": 2.0,
    "dynamics.marks": 1 / 16,
}


class BeliefNetwork(Network):
    """It knows one map, by its `map_code`. `sprites` holds the code of each picture of a weapon that it has seen."""

    stored_as = torch.float16

    def __init__(
        self,
        map_code: int,
        origin: Sequence[float],
        voxel: float,
        shape: Sequence[int],
        sprites: Sequence[int],
        table_bits: int = 19,
    ) -> None:
        super().__init__()
        self.field = RadianceField(origin, voxel, shape, table_bits)
        self.ground = Ground(origin[:2], voxel / 4, [4 * size for size in shape[:2]])
        self.dynamics, self.reader = Dynamics(len(sprites), shape[:2]), WeaponReader(len(sprites))
        self.flash = Flash()

    def packing_steps(self) -> dict[str, float]:
        return _STEPS
