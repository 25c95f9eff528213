"""Copies on the device, and the overlaps that call for one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from softwarp.arrays.bindings import bind, run_elementwise
from softwarp.arrays.layout import Layout
from softwarp.arrays.loops import Loop
from softwarp.arrays.strided import StridedArray, allocate

_LARGEST_WORD = 8


def copy_bytes(target: StridedArray, source: StridedArray) -> None:
    """Copies elements of any type, in the largest words that their size allows."""
    size = math.gcd(target.itemsize, _LARGEST_WORD)
    words = np.dtype((f"u{size}", (target.itemsize // size,)))
    target, source = target._part(words, 0), source._part(words, 0)
    bindings = [bind(n, v, target.shape, const=n == "x") for n, v in (("z", target), ("x", source))]
    run_elementwise(target._backend, Loop("copy", "", "z = x;", True), target.shape, bindings, 1)


def copy_of(source: StridedArray) -> StridedArray:
    """In C order."""
    copy = allocate(source._backend, source.shape, source.dtype)
    copy_bytes(copy, source)
    return copy


def overlaps(a: StridedArray, b: StridedArray) -> bool:
    (a_low, a_high), (b_low, b_high) = (
        Layout(each.shape, each.strides, each.ptr).span(each.itemsize) for each in (a, b)
    )
    return max(a_low, b_low) < min(a_high, b_high)


def apart(source: Any, outputs: Sequence[StridedArray], *, in_step: bool) -> Any:
    """The source, or a copy of it if writing the outputs could change it.

    With `in_step`, each element is read only at the position that is being written, so a source
    that is itself an output needs no copy.
    """

    def place(array: StridedArray) -> object:
        return array.ptr, array.shape, array.strides, array.itemsize

    is_at_risk = isinstance(source, StridedArray) and any(
        overlaps(source, output) and not (in_step and place(source) == place(output))
        for output in outputs
    )
    return copy_of(source) if is_at_risk else source
