"""Arrays that lie on disk, so that memory does not limit how much is trained on."""

import tempfile

import numpy as np


def scratch_array(shape: tuple[int, ...], dtype: type) -> np.memmap:
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, dtype, "w+", shape=shape)
