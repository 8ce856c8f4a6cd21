"""What ViZDoom tells us of one tic, and two ways to read it.

`get_state()` builds a Python object for every line of every sector, which takes 13 ms on a large map. The same
numbers lie in ViZDoom's shared memory, so they are read there wherever its layout is the one that we know.
"""

import mmap
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import vizdoom
from numpy.typing import NDArray

from logic.engines.vizdoom.scratch import shared_memory_folders
from logic.world.camera import HEIGHT, WIDTH

_POSE = ["x", "y", "z", "angle", "velocity_x", "velocity_y", "velocity_z"]
OBJECT = np.dtype([("id", "i4"), ("sector", "i4"), *((name, "f8") for name in _POSE), ("name", "S40")])
LABEL = np.dtype([("value", "u1"), ("id", "i4")])
HEIGHTS = np.dtype([("floor", "f8"), ("ceiling", "f8")])

_KNOWN_VERSION, _KNOWN_SIZE = "1.3.3", 10_919_824
_LABELS_AT, _OBJECTS_AT, _SECTORS_AT, _NOTICES_AT = 3156, 93_272, 1_469_536, 10_579_076
_SCREEN_AT, _SILHOUETTES_AT = 10_612_624, 10_843_024


def _laid_out(record: np.dtype, offsets: list[int], size: int) -> np.dtype:
    names = list(record.names or ())
    return np.dtype({"names": names, "formats": [record[name] for name in names], "offsets": offsets, "itemsize": size})


_SHARED_OBJECT = _laid_out(OBJECT, [0, 4, 8, 16, 24, 32, 56, 64, 72, 208], 336)
_SHARED_LABEL = _laid_out(LABEL, [0, 20], 352)
_SHARED_HEIGHTS = _laid_out(HEIGHTS, [8, 16], 4128)


@dataclass(frozen=True)
class Observation:
    """The objects, sector heights, labels and picture that ViZDoom reports for one tic."""

    objects: NDArray[np.void]  # OBJECT, the player among them
    labels: NDArray[np.void]  # LABEL: which silhouette value is which object
    heights: NDArray[np.void]  # HEIGHTS, in WAD order
    silhouettes: NDArray[np.uint8]  # (240, 320)
    notices: str  # what the console printed
    screen: NDArray[np.uint8]  # (240, 320, 3), for comparison and training only


def observe_through_api(game: vizdoom.DoomGame) -> Observation:
    state = game.get_state()
    assert state is not None and state.objects is not None and state.labels is not None and state.sectors is not None
    objects = [
        (
            o.id,
            o.sector_id,
            o.position_x,
            o.position_y,
            o.position_z,
            o.angle,
            o.velocity_x,
            o.velocity_y,
            o.velocity_z,
            o.name,
        )
        for o in state.objects
    ]
    return Observation(
        np.array(objects, OBJECT),
        np.array([(label.value, label.object_id) for label in state.labels], LABEL),
        np.array([(sector.floor_height, sector.ceiling_height) for sector in state.sectors], HEIGHTS),
        np.asarray(state.labels_buffer),
        state.notifications_buffer or "",
        np.asarray(state.screen_buffer),
    )


class SharedMemory:
    """Reads observations directly from a ViZDoom process's shared memory."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    @staticmethod
    def of(game: vizdoom.DoomGame) -> "SharedMemory | None":
        """None unless it is found, and says of the present tic what ViZDoom's own interface says."""
        paths = (folder / f"ViZDoomSM{game.get_instance_id()}" for folder in shared_memory_folders())
        for path in paths if vizdoom.__version__ == _KNOWN_VERSION else ():
            with suppress(OSError, TypeError):  # numpy's answer to a count that is not one
                if path.stat().st_size == _KNOWN_SIZE:
                    shared = SharedMemory(path)
                    return shared if game.is_episode_finished() or shared._agrees_with(game) else None
        return None

    def close(self) -> None:
        self._memory.close()

    def _agrees_with(self, game: vizdoom.DoomGame) -> bool:
        ours, theirs = vars(self.observe()), vars(observe_through_api(game))
        return all(np.array_equal(ours[name], theirs[name]) for name in ("objects", "heights", "screen"))

    def observe(self) -> Observation:
        return Observation(
            self._table(_OBJECTS_AT, _SHARED_OBJECT).astype(OBJECT),
            self._table(_LABELS_AT, _SHARED_LABEL).astype(LABEL),
            self._table(_SECTORS_AT, _SHARED_HEIGHTS).astype(HEIGHTS),
            np.ndarray((HEIGHT, WIDTH), np.uint8, self._memory, _SILHOUETTES_AT).copy(),
            self._memory[_NOTICES_AT : self._memory.find(b"\0", _NOTICES_AT)].decode("latin-1"),
            np.ndarray((HEIGHT, WIDTH, 3), np.uint8, self._memory, _SCREEN_AT).copy(),
        )

    def _table(self, at: int, record: np.dtype) -> NDArray[np.void]:
        """A 32-bit count, and that many records from the next multiple of eight bytes."""
        return np.ndarray(int.from_bytes(self._memory[at : at + 4], "little"), record, self._memory, at // 8 * 8 + 8)
