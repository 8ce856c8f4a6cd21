"""Places a belief by one frame, and from then on moves it by the keys alone. Its errors add up, which is drift."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from logic.world.action import TICS_PER_SECOND
from renderer.conditions.history import Frame
from renderer.models.belief.dynamics import WIDTH, Inputs, keys_of, turned
from renderer.models.belief.field import SKETCH_ROWS, shrink, to_colours
from renderer.models.belief.ground import HEIGHT, PROBES
from renderer.models.belief.locating import Locator
from renderer.models.belief.marching import Floats
from renderer.models.belief.network import BeliefNetwork

_RECOGNISED = 0.55  # the most of a frame's variation that the field's best picture may leave over
_DOUBT = TICS_PER_SECOND  # about as long as the transformer can keep a picture from its own frames
_BELOW, _ABOVE = 24.0, 96.0  # how far the eye may be from its usual height, on a step and in a fall
_NOWHERE = np.zeros(PROBES), np.full(4, 2.0)  # open ground, off the plan
_MAX_SAVED = 1e6  # a larger number could overflow, and the kernels check no bounds
_MAX_OFFSET = 128.0  # pixels; a weapon that is so far down is off the screen


class Belief(NamedTuple):
    """What is believed of one frame."""

    pose: NDArray[np.float64] | None = None  # None if it has not been placed
    step: NDArray[np.float64] | None = None  # that led to it, as seen from it: ahead, to the right and up
    memory: Floats = np.zeros(WIDTH, np.float32)
    sprite: int = 0  # the weapon's, by its number among the network's
    offset: Floats = np.zeros(2, np.float32)
    doubt: int = 0  # tics for which it is not to be drawn from


class Tracker:
    """It runs on the host, since it is small and each tic waits for the one before."""

    def __init__(self, network: BeliefNetwork) -> None:
        self._network, self._grids, self._ground = network, network.field.grids(), network.ground
        self._identity = [network.config.map_code, *network.config.sprites]  # what a saved belief refers to
        self._locator: Locator | None = None

    def locator(self, threads: bool = True) -> Locator:
        """It is made at its first use. Without `threads` that is slower, but another thread may draw meanwhile."""
        self._locator = self._locator or Locator(self._network.field, self._grids, self._ground, threads)
        return self._locator

    @torch.inference_mode()
    def place(self, belief: Belief, frame: Frame) -> Belief:
        """A frame that shows no place that the field knows is put in the most similar, and doubted for a while."""
        pose, error = self.locator().locate(to_colours(self._network.flash.undo(pixels := shrink(frame))))
        logits, offset = self._network.reader(torch.from_numpy(to_colours(pixels[:SKETCH_ROWS]))[None])
        doubt = 0 if error < _RECOGNISED else _DOUBT
        return belief._replace(pose=pose, sprite=int(logits.argmax()), offset=offset[0].numpy(), doubt=doubt)

    @torch.inference_mode()
    def advance(self, belief: Belief, action: Floats, turn: float) -> Belief:
        """`action` is that field of the conditions, and `turn` is in radians. With no pose, nothing is in the way."""
        pose = None if belief.pose is None else np.append(belief.pose[:3], (belief.pose[3] + turn) % (2 * np.pi))
        ground, dynamics = self._ground, self._network.dynamics
        around = _NOWHERE if pose is None else (ground.probes(pose[None])[0], ground.places_of(pose[None])[0])
        last_step = np.zeros(3) if belief.step is None else turned(belief.step, turn)
        numbers = keys_of(action), [turn], *around, belief.offset, last_step, belief.memory
        *given, before = (torch.from_numpy(np.array(each, np.float32)[None, None]) for each in numbers)
        inputs = Inputs._make([*given, torch.tensor([[belief.sprite]])])
        inputs = inputs._replace(step=dynamics.guess_step(inputs)) if belief.step is None else inputs
        step, logits, offset, memory = (each[0, 0].numpy() for each in dynamics(inputs, before))
        if pose is not None:
            pose, step = self._moved(pose, step.astype(np.float64))
        offset = offset.clip(-_MAX_OFFSET, _MAX_OFFSET)
        return Belief(pose, step.astype(np.float64), memory, int(logits.argmax()), offset, max(belief.doubt - 1, 0))

    def sketch(self, pose: NDArray[np.float64]) -> Floats:
        """What the field shows from there: (SKETCH_ROWS, SKETCH_COLUMNS, 4), a colour and a depth."""
        return self._network.field.render(self._grids, pose[None])[0]

    def weapon_pose(self, belief: Belief) -> list[float]:
        """As that field of the conditions has it."""
        return [self._network.config.sprites[belief.sprite], *belief.offset]

    def export(self, belief: Belief) -> dict[str, Any]:
        values = {name: np.asarray(value).tolist() for name, value in belief._asdict().items()}
        return values | {"network": self._identity}

    def restore(self, saved: dict[str, Any] | None) -> Belief:
        """One that is not yet placed, if another model wrote the save."""
        if not saved or saved["network"] != self._identity:
            return Belief()
        pose, step = (_numbers(saved[name], size) if saved[name] else None for name, size in (("pose", 4), ("step", 3)))
        memory, offset = (_numbers(saved[name], size).astype("f4") for name, size in (("memory", WIDTH), ("offset", 2)))
        sprite = range(len(self._network.config.sprites)).index(saved["sprite"])
        return Belief(pose, step, memory, sprite, offset, int(saved["doubt"]))

    def _moved(self, pose: NDArray[np.float64], step: NDArray[np.float64]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The pose after as much of the step as the ground allows, and that much of the step."""
        east, south, rise = turned(step, -pose[3])
        east, north = self._ground.slide(pose[:3], np.array([east, -south]))
        usual = self._ground.at(place := pose[:2] + np.array([east, north]))[HEIGHT]
        height = min(max(pose[2] + rise, usual - _BELOW), usual + _ABOVE)
        return np.array([*place, height, pose[3]]), turned(np.array([east, -north, height - pose[2]]), pose[3])


def _numbers(values: Any, size: int) -> NDArray[np.float64]:
    if not (abs(numbers := np.array(values, np.float64).reshape(size)) < _MAX_SAVED).all():
        raise ValueError("a belief's number is out of range")
    return numbers
