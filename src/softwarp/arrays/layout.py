"""Where an array's elements lie. NumPy works out each view, on an array of empty elements."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from softwarp.arrays.errors import asking_numpy
from softwarp.errors import ArrayIndexError

_NOTHING = np.empty((), np.dtype([]))


class Layout(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    offset: int = 0

    @staticmethod
    def dense(shape: Sequence[int], itemsize: int, offset: int = 0) -> "Layout":
        strides = (itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        return Layout(tuple(shape), tuple(strides), offset)

    def is_dense(self, itemsize: int) -> bool:
        """In C order."""
        axes = zip(self.shape, self.strides, self.dense(self.shape, itemsize).strides, strict=True)
        return 0 in self.shape or all(size == 1 or have == want for size, have, want in axes)

    def span(self, itemsize: int) -> tuple[int, int]:
        """The offsets of its lowest byte, and of the one after its highest."""
        if 0 in self.shape:
            return self.offset, self.offset
        reaches = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        low, high = sum(r for r in reaches if r < 0), sum(r for r in reaches if r > 0)
        return self.offset + low, self.offset + high + itemsize

    def viewed(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "Layout":
        before = as_strided(_NOTHING, self.shape, self.strides)
        with asking_numpy():
            after = change(before)
        moved = after.ctypes.data - before.ctypes.data if after.size else 0
        return Layout(after.shape, after.strides, self.offset + moved)

    def indexed(self, index: Any) -> "Layout":
        parts = index if isinstance(index, tuple) else (index,)
        for part in parts:
            is_number = isinstance(part, int | np.integer) and not isinstance(part, bool)
            if not (is_number or part is None or part is ... or isinstance(part, slice)):
                raise ArrayIndexError(
                    "a device array is indexed by integers, slices, `...` and `None`, not by"
                    f" {type(part).__name__}"
                )
        has_ellipsis = any(part is ... for part in parts)
        return self.viewed(lambda array: array[parts if has_ellipsis else (*parts, ...)])

    def broadcast(self, shape: Sequence[int]) -> "Layout":
        return self if self.shape == shape else self.viewed(lambda a: np.broadcast_to(a, shape))

    def reshaped(self, shape: tuple[int, ...]) -> "Layout | None":
        """None if that needs a copy."""
        try:
            return self.viewed(lambda array: array.reshape(shape, copy=False))
        except ValueError:
            return None
