"""The device's copies of NumPy arrays that are arguments."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from softwarp.devices.backend import Backend


class Staged:
    """One copy for arrays that share memory, so that they do on the device too."""

    def __init__(self, backend: Backend, arrays: list[NDArray[Any]]) -> None:
        self.arrays = arrays
        self._dense = [np.asarray(array, order="C") for array in arrays]
        self._start = min(dense.ctypes.data for dense in self._dense)
        size = max(dense.ctypes.data + dense.nbytes for dense in self._dense) - self._start
        self._memory = backend.allocate(size)
        self._memory.write(0, self._start, size)

    def address_of(self, array: NDArray[Any]) -> int:
        (dense,) = (d for a, d in zip(self.arrays, self._dense, strict=True) if a is array)
        return int(self._memory.address + dense.ctypes.data - self._start)

    def copy_back(self) -> bool:
        """Whether every change could be kept."""
        kept = True
        pairs = sorted(
            zip(self.arrays, self._dense, strict=True), key=lambda p: not p[0].flags.writeable
        )
        for array, dense in pairs:
            result = dense if array.flags.writeable else np.empty_like(dense)
            self._memory.read(dense.ctypes.data - self._start, result.ctypes.data, dense.nbytes)
            if not array.flags.writeable:
                kept &= result.tobytes() == dense.tobytes()
            elif not array.flags.c_contiguous:
                array[...] = dense
        return kept
