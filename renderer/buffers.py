"""Frame-sized arrays that are used again, because fresh megabytes cost page faults on every frame."""

import math
import weakref
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_MAX_SPARE = 8


class Buffers:
    """An array's memory comes back when nothing holds it or a view of it, so a caller may keep one for ever."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self._shape, self._dtype = shape, np.dtype(dtype)
        self._spare: deque[bytearray] = deque(maxlen=_MAX_SPARE)

    def take(self) -> NDArray[Any]:
        """It holds whatever was last written to it."""
        try:
            memory = self._spare.pop()
        except IndexError:
            memory = bytearray(math.prod(self._shape) * self._dtype.itemsize)
        array = np.ndarray(self._shape, self._dtype, memory)
        weakref.finalize(array, self._spare.append, memory)
        return array
