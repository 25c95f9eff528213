"""A transform's shape and layouts, and the routine that does it as one sweep for each axis."""

import ctypes
import math
import struct
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from softwarp.standins.routines.elements import DOUBLE, FLOAT, Element
from softwarp.standins.routines.functions import HELPERS, own_functions
from softwarp.standins.routines.routine import Routine

_NATIVE = own_functions("cufft")
_OUTER = 3
_MOST_LANES, _MOST_IN_LANES = 16, 1 << 18  # sequences, and elements, that are transformed together
_GAP = 16  # elements between the parts of the work area


class Form(IntEnum):
    COMPLEX, REAL, HALF_SPECTRUM = range(3)


class Embedding(NamedTuple):
    """cuFFT's advanced layout."""

    sizes: Sequence[int]
    stride: int
    distance: int


class Array(NamedTuple):
    """The first axis is the batch. Steps count real numbers."""

    t: Element
    shape: Sequence[int]
    steps: Sequence[int]

    @property
    def span(self) -> int:
        last = sum((length - 1) * step for length, step in zip(self.shape, self.steps, strict=True))
        return last * self.t.real.size + self.t.size


def _padded(length: int) -> int:
    """Its own if its factors are small, and else one that holds a convolution."""
    rest = length
    for prime in (2, 3, 5, 7):
        while rest % prime == 0:
            rest //= prime
    if rest == 1:
        return length
    return min(odd << ((2 * length - 2) // odd).bit_length() for odd in (1, 3, 5, 7, 9, 15))


@lru_cache(maxsize=16)
def _table(length: int, t: Element) -> "ctypes.Array[ctypes.c_char]":
    padded = _padded(length)
    is_chirped = padded != length
    table = ctypes.create_string_buffer((2 + 4 * is_chirped) * padded * t.size)
    work = ctypes.create_string_buffer(4 * is_chirped * padded * t.size)
    getattr(_NATIVE.now(), f"{t.letter}fill_table")(table, length, padded, work)
    return table


class Transform:
    def __init__(
        self,
        lengths: Sequence[int],
        batch: int,
        types: tuple[Element, Element],
        embeddings: tuple[Embedding, Embedding] | None = None,
    ) -> None:
        self.lengths, self.batch, self.types, self.embeddings = lengths, batch, types, embeddings
        self.is_real = types[0] is not types[1]
        self.precision = DOUBLE if types[0].real is DOUBLE else FLOAT
        self._tables: list[ctypes.Array[ctypes.c_char]] = []

    def array(self, side: int, in_place: bool) -> Array:
        t, (*outer, last) = self.types[side], self.lengths
        half = last // 2 + 1
        shape = [*outer, half if self.is_real and t.is_complex else last]
        sizes = [*outer, 2 * half] if in_place and not t.is_complex else shape
        layout = self.embeddings[side] if self.embeddings else Embedding(sizes, 1, math.prod(sizes))
        steps = [layout.stride * math.prod(layout.sizes[axis + 1 :]) for axis in range(len(shape))]
        return Array(
            t,
            [self.batch, *shape],
            [(1 + t.is_complex) * each for each in (layout.distance, *steps)],
        )

    def routine(self, name: str, source: int, target: int, is_inverse: bool) -> Routine:
        r, (given, wanted) = Routine(name), (self.array(side, source == target) for side in (0, 1))
        r.kept = self._tables = self._tables or [_table(n, self.precision) for n in self.lengths]
        *outer, last = range(1, len(given.shape))
        gives_reals = not wanted.t.is_complex
        from_at = r.rows(source, given.span, 1, 0, given.t.size, writes=gives_reals and bool(outer))
        to_at = r.rows(target, wanted.span, 1, 0, wanted.t.size, writes=True)
        if source == target and not self._can_overwrite(given, wanted):
            original, from_at = from_at, r.scratch(given.span)
            r.call(HELPERS["copy"], from_at, original, given.span)
        # The axis between reals and half a spectrum comes where the data is complex on one side.
        sweeps = [(axis, given, from_at, given, from_at) for axis in outer if gives_reals]
        sweeps += [(last, given, from_at, wanted, to_at)]
        sweeps += [(axis, wanted, to_at, wanted, to_at) for axis in outer if not gives_reals]
        described = [self._describe(axis, a, b, is_inverse) for axis, a, _, b, _ in sweeps]
        work = r.scratch(max(room for _, room in described))
        for (axis, _, a, _, b), (words, _) in zip(sweeps, described, strict=True):
            table = ctypes.addressof(self._tables[axis - 1])
            r.call(_NATIVE[f"{self.precision.letter}sweep"], r.constant(words), table, a, b, work)
        return r

    def _can_overwrite(self, given: Array, wanted: Array) -> bool:
        """Whether each sequence of the result covers only its own input."""
        are_dense = all(each.steps[-1] == 1 + each.t.is_complex for each in (given, wanted))
        are_alike = all(
            a == b or n == 1
            for a, b, n in zip(given.steps[:-1], wanted.steps, given.shape, strict=False)
        )
        return given == wanted or (are_dense and are_alike)

    def _describe(
        self, axis: int, source: Array, target: Array, is_inverse: bool
    ) -> tuple[bytes, int]:
        """A `struct sweep`, and the size of its work area."""
        length, shape = self.lengths[axis - 1], source.shape
        others = sorted(
            {*range(len(shape))} - {axis}, key=lambda i: (shape[i] == 1, source.steps[i])
        )
        padded, missing = _padded(length), _OUTER - len(others)
        lanes = max(1, min(_MOST_LANES, shape[others[0]], _MOST_IN_LANES // padded))
        words = [length, padded, lanes, is_inverse, *(shape[i] for i in others), *[1] * missing]
        for side in (source, target):
            form = (
                Form.COMPLEX
                if source.t is target.t
                else Form.HALF_SPECTRUM
                if side.t.is_complex
                else Form.REAL
            )
            words += (
                side.t.real.code,
                form,
                side.steps[axis],
                *(side.steps[i] for i in others),
                *[0] * missing,
            )
        return struct.pack(f"{len(words)}q", *words), 4 * (
            padded * lanes + _GAP
        ) * self.precision.size
