"""Generates and launches the kernel that does something at each position of an index space.

One axis, the inner, is dealt to the threads of a block. The position along the others comes from
the block's index, so only that is ever divided.
"""

import math
import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from softwarp.arrays.strided import StridedArray
from softwarp.building.modules import compile_loop
from softwarp.devices.backend import Backend, Configuration, LoadedKernel
from softwarp.loading.binary import Binary

_THREADS, _FEW_THREADS = 256, 64
_SHORT = 32  # an inner axis shorter than this gives way to a longer one
_USUAL_OUTER_AXES = 3  # so that arrays of most shapes share a kernel
_START = """
unsigned _threads = __nvvm_read_ptx_sreg_ntid_x(), _lane = __nvvm_read_ptx_sreg_tid_x();
unsigned _chunks = (_size0 + _threads - 1) / _threads, _rest = __nvvm_read_ptx_sreg_ctaid_x();
unsigned long _first = (unsigned long)(_rest % _chunks) * _threads, _left = _size0 - _first;
if (_lane >= (_left < _threads ? unsigned(_left) : _threads)) return;
_rest /= _chunks;"""


class Cursor(NamedTuple):
    """A number that moves with the position: an address, or an index. The body has it by name."""

    name: str
    start: int
    strides: Sequence[int]
    unit: int = 0  # the inner stride at which accesses are contiguous; 0 for an index
    owner: object = None  # of the memory, which must last until the kernel has run

    @staticmethod
    def over(name: str, array: StridedArray) -> "Cursor":
        return Cursor(name, array.ptr, array.strides, array.itemsize, array)


class Loop(NamedTuple):
    name: str
    preamble: str
    body: str
    is_built_in: bool  # a built-in loop needs none of CUDA's headers


class _Axis(NamedTuple):
    size: int
    strides: tuple[int, ...]  # of each cursor


def merged_axes(shape: Sequence[int], strides: Sequence[Sequence[int]]) -> list[_Axis]:
    """The axes, by the first cursor's strides. Neighbours join where all cursors allow it."""
    axes = [_Axis(n, tuple(each[i] for each in strides)) for i, n in enumerate(shape) if n != 1]
    merged: list[_Axis] = []
    axes.reverse()  # so that ties go in C order
    for axis in sorted(axes, key=lambda axis: abs(axis.strides[0])):
        if merged and axis.strides == tuple(s * merged[-1].size for s in merged[-1].strides):
            merged[-1] = _Axis(merged[-1].size * axis.size, merged[-1].strides)
        else:
            merged.append(axis)
    return merged


def _source(
    loop: Loop, cursors: Sequence[tuple[str, int]], values: Sequence[tuple[str, str]], outer: int
) -> str:
    axes = range(outer + 1)
    parameters = [f"unsigned long _size{axis}" for axis in axes]
    for name, unit in cursors:
        parameters += [f"{'char *' if unit else 'long '}{name}"]
        parameters += [f"long {name}_{axis}" for axis in axes]
    lines = [_START]
    for axis in axes[1:]:
        moves = " ".join(f"{name} += _at * {name}_{axis};" for name, _ in cursors)
        lines += [f"if (_rest) {{ long _at = _rest % unsigned(_size{axis}); {moves}"]
        lines += [f"_rest /= unsigned(_size{axis}); }}"]
    parameters += [f"{type_} {name}" for name, type_ in values]

    def kernel(layout: str) -> str:
        steps = [
            (name, unit if unit and layout == "dense" else f"{name}_0") for name, unit in cursors
        ]
        moves = [
            f"{name} += _first * {step}; {name} += long(_lane) * {step};" for name, step in steps
        ]
        head = f'extern "C" __global__ void {loop.name}_{layout}({", ".join(parameters)}) {{'
        return "\n".join([head, *lines, *moves, loop.body, "}"])

    return "\n".join([loop.preamble, kernel("dense"), kernel("strided")])


@lru_cache(maxsize=512)
def _compiled(
    backend: Backend,
    loop: Loop,
    cursors: tuple[tuple[str, int], ...],
    values: tuple[tuple[str, str], ...],
    outer: int,
    layout: str,
) -> tuple[LoadedKernel, list[int], int]:
    """The kernel, the offsets of its parameters, and their total size."""
    ptx = compile_loop(_source(loop, cursors, values, outer), is_built_in=loop.is_built_in)
    binary = Binary([(f"<{loop.name}>", ptx)])
    manifest = binary.kernel(f"{loop.name}_{layout}")
    offsets = [parameter["offset"] for parameter in manifest["parameters"]]
    return backend.load(binary).kernel(manifest), offsets, manifest["argument_size"]


def run(
    backend: Backend,
    loop: Loop,
    shape: Sequence[int],
    cursors: Sequence[Cursor],
    values: Sequence[tuple[str, str, np.ndarray[Any, Any]]],
) -> None:
    """Each value is a name, a C type and a scalar. Positions go in the first cursor's order."""
    if 0 in shape:
        return
    axes = merged_axes(shape, [cursor.strides for cursor in cursors])
    axes = axes or [_Axis(1, tuple(cursor.unit for cursor in cursors))]
    if axes[0].size < _SHORT:
        axes.insert(0, axes.pop(axes.index(max(axes, key=lambda axis: axis.size))))
    axes += [_Axis(1, (0,) * len(cursors))] * (1 + _USUAL_OUTER_AXES - len(axes))
    inner = zip(cursors, axes[0].strides, strict=True)
    layout = "dense" if all(cursor.unit in (0, stride) for cursor, stride in inner) else "strided"
    kernel, offsets, size = _compiled(
        backend, loop, tuple((cursor.name, cursor.unit) for cursor in cursors),
        tuple((name, type_) for name, type_, _ in values), len(axes) - 1, layout,
    )  # fmt: skip
    numbers = [axis.size for axis in axes]
    for i, cursor in enumerate(cursors):
        numbers += [cursor.start, *(axis.strides[i] for axis in axes)]
    packed = bytearray(struct.pack(f"<{len(numbers)}q", *numbers).ljust(size, b"\0"))
    for offset, (_, _, value) in zip(offsets[len(numbers) :], values, strict=True):
        packed[offset : offset + value.nbytes] = value.tobytes()
    threads = _FEW_THREADS if axes[0].size <= _FEW_THREADS else _THREADS
    blocks = -(-axes[0].size // threads) * math.prod(axis.size for axis in axes[1:])
    kernel.launch(Configuration((blocks, 1, 1), (threads, 1, 1)), bytes(packed))
