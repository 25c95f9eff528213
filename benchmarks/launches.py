"""What the `cases.py` of each suite is made of."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Check = Callable[[Sequence[Any]], None]
f32, i32 = np.float32, np.int32


@dataclass(frozen=True)
class Launch:
    """One launch of a kernel, with the means to judge its result."""

    grid: tuple[int, ...]  # in blocks
    block: tuple[int, ...]  # in threads
    args: tuple[Array | np.generic, ...]
    check: Check  # takes the args after one launch; raises AssertionError if they are wrong
    reset: tuple[int, ...] = ()  # args updated in place, to restore before launching again


@dataclass(frozen=True)
class Case:
    """The kernel `name` in NAME.cu and NAME.cl; its work is roughly proportional to the scale."""

    name: str
    make: Callable[[float], Launch]


def expect(want: dict[int, Array], rtol: float = 0, atol: float = 0) -> Check:
    """A check that the args at these positions hold these values."""

    def check(after: Sequence[Any]) -> None:
        for index, values in want.items():
            wrong = np.flatnonzero(~np.isclose(after[index], values, rtol, atol))
            np.testing.assert_(not len(wrong), f"arg {index}: {len(wrong)} wrong, at {wrong[:4]}")

    return check


def size(full: int, scale: float, power: int = 1) -> int:
    """A problem size, for work that grows as size ** power."""
    return max(3, round(full * math.pow(scale, 1 / power)))


def blocks(n: int, per_block: int) -> int:
    return -(-n // per_block)


def uniform(seed: int, *shape: int, low: float = -1, high: float = 1) -> Array:
    return np.random.default_rng(seed).random(shape, f32) * f32(high - low) + f32(low)


def blank(*shape: int, dtype: DTypeLike = f32) -> Array:
    """An output array, filled so that an element left unwritten fails the check."""
    return np.full(shape, np.nan if np.issubdtype(dtype, np.floating) else 0x7EADBEEF, dtype)


def runs(values: Array, length: int) -> Array:
    """The values as rows of this length, the last one padded with zeros."""
    return np.pad(values, (0, -len(values) % length)).reshape(-1, length)
