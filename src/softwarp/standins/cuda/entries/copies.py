"""Copies that involve arrays, structs or graphs. The plain ones are native."""

import ctypes
from collections.abc import Callable
from typing import Any

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, entry, extend_parameters
from softwarp.standins.cuda.core import check, native
from softwarp.standins.cuda.images import Array
from softwarp.standins.cuda.records import BLOCKING
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import Stream
from softwarp.standins.cuda.work import Box, Extent, Transfer, copy_of

Describe = Callable[..., Transfer]
_DEVICE_MEMORY, _ARRAY_MEMORY = 2, 3  # of CUmemorytype


def transfer(blocking: str, in_stream: str) -> Callable[[Describe], Describe]:
    """The asynchronous function has the same parameters, and then a stream."""

    def register(describe: Describe) -> Describe:
        def now(*args: Any) -> None:
            describe(*args).perform(BLOCKING)

        def later(*args: Any) -> None:
            describe(*args[:-1]).perform(args[-1].handle)

        entry(blocking)(extend_parameters(now, describe))
        entry(in_stream)(extend_parameters(later, describe))
        later.__annotations__["stream"] = Stream
        return describe

    return register


def _sides(kind: int) -> tuple[bool, bool]:
    """Whether a cudaMemcpyKind puts the target, and the source, on the device."""
    require(0 <= kind <= 4, Status.INVALID_DIRECTION)
    return kind in (1, 3), kind in (2, 3)


def copy(target: int, source: int, size: int, kind: Int) -> Transfer:
    to_device, from_device = _sides(kind)
    return copy_of(Box(target, size, 1, to_device), Box(source, size, 1, from_device), (size, 1, 1))


def copy_to_symbol(symbol: int, source: int, size: int, offset: int, kind: Int) -> Transfer:
    require(kind in (1, 3, 4), Status.INVALID_DIRECTION)
    return copy(_within_symbol(symbol, offset, size), source, size, kind)


def copy_from_symbol(target: int, symbol: int, size: int, offset: int, kind: Int) -> Transfer:
    require(kind in (2, 3, 4), Status.INVALID_DIRECTION)
    return copy(target, _within_symbol(symbol, offset, size), size, kind)


def _within_symbol(symbol: int, offset: int, size: int) -> int:
    address = ctypes.c_uint64()
    check(native().find_in_symbol(symbol, offset, size, ctypes.byref(address)))
    return address.value


@transfer("cudaMemcpy2DToArray", "cudaMemcpy2DToArrayAsync")
def copy_rows_to_array(
    array: Array, x: int, y: int, source: int, pitch: int, width: int, height: int, kind: Int
) -> Transfer:
    extent = (width, height, 1)
    return copy_of(array.box((x, y, 0), extent), Box(source, pitch, 1, _sides(kind)[1]), extent)


@transfer("cudaMemcpy2DFromArray", "cudaMemcpy2DFromArrayAsync")
def copy_rows_from_array(
    target: int, pitch: int, array: Array, x: int, y: int, width: int, height: int, kind: Int
) -> Transfer:
    extent = (width, height, 1)
    return copy_of(Box(target, pitch, 1, _sides(kind)[0]), array.box((x, y, 0), extent), extent)


@transfer("cudaMemcpyToArray", "cudaMemcpyToArrayAsync")
def copy_to_array(array: Array, x: int, y: int, source: int, size: int, kind: Int) -> Transfer:
    return copy(array.box((x, y, 0), (0, 0, 0)).address, source, size, kind)


@transfer("cudaMemcpyFromArray", "cudaMemcpyFromArrayAsync")
def copy_from_array(target: int, array: Array, x: int, y: int, size: int, kind: Int) -> Transfer:
    return copy(target, array.box((x, y, 0), (0, 0, 0)).address, size, kind)


@transfer("cudaMemcpy2DArrayToArray", "")
def copy_rows_between_arrays(
    target: Array, tx: int, ty: int, source: Array, sx: int, sy: int, width: int, height: int
) -> Transfer:
    extent = (width, height, 1)
    return copy_of(target.box((tx, ty, 0), extent), source.box((sx, sy, 0), extent), extent)


@transfer("cuMemcpyAtoA_v2", "")
def copy_between_arrays(target: Array, tx: int, source: Array, sx: int, size: int) -> Transfer:
    return copy_rows_between_arrays(target, tx, 0, source, sx, 0, size, 1)


@transfer("cuMemcpyHtoA_v2 cuMemcpyDtoA_v2", "cuMemcpyHtoAAsync_v2")
def copy_into_array(array: Array, offset: int, source: int, size: int) -> Transfer:
    return copy_to_array(array, offset, 0, source, size, 4)


@transfer("cuMemcpyAtoH_v2 cuMemcpyAtoD_v2", "cuMemcpyAtoHAsync_v2")
def copy_out_of_array(target: int, array: Array, offset: int, size: int) -> Transfer:
    return copy_from_array(target, array, offset, 0, size, 4)


def _driver_box(
    start: Extent,
    extent: Extent,
    memory_type: int,
    host: int,
    device: int,
    array: int,
    pitch: int,
    rows: int,
) -> Box:
    require(1 <= memory_type <= 4)
    if memory_type == _ARRAY_MEMORY:
        return Array.find(array).box(start, extent)
    address = host if memory_type == 1 else device
    return Box(address, pitch or extent[0], rows or extent[1], memory_type == _DEVICE_MEMORY).at(
        *start
    )


@transfer("cuMemcpy2D_v2 cuMemcpy2DUnaligned_v2", "cuMemcpy2DAsync_v2")
def copy_described_rows(description: int) -> Transfer:
    *sides, width, height = raw.get(description, "NNiPPPN" * 2 + "NN")
    extent = (width, height, 1)
    source, target = (
        _driver_box((x, y, 0), extent, kind, host, device, array, pitch, 1)
        for x, y, kind, host, device, array, pitch in (sides[:7], sides[7:])
    )
    return copy_of(target, source, extent)


@transfer("cuMemcpy3D_v2 cuMemcpy3DPeer", "cuMemcpy3DAsync_v2 cuMemcpy3DPeerAsync")
def copy_described_volume(description: int) -> Transfer:
    *sides, width, height, depth = raw.get(description, "4NiPPPPNN" * 2 + "3N")
    extent = (width, height, depth)
    source, target = (
        _driver_box((x, y, z), extent, kind, host, device, array, pitch, rows)
        for x, y, z, _, kind, host, device, array, _, pitch, rows in (sides[:11], sides[11:])
    )
    return copy_of(target, source, extent)


@transfer("cudaMemcpy3D", "cudaMemcpy3DAsync")
def copy_volume(description: int) -> Transfer:
    *sides, width, height, depth, kind = raw.get(description, "P3NP3N" * 2 + "3Ni")
    return _copy_volume(sides, (width, height, depth), kind)


@transfer("cudaMemcpy3DPeer", "cudaMemcpy3DPeerAsync")
def copy_volume_between_devices(description: int) -> Transfer:
    *sides, width, height, depth = raw.get(description, "P3NP3N8x" * 2 + "3N")
    return _copy_volume(sides, (width, height, depth), 3)


def _copy_volume(sides: list[int], size: Extent, kind: int) -> Transfer:
    """Along x, an array's position and a copy that involves one count texels, not bytes."""
    width, height, depth = size
    arrays = [Array.find(handle) if handle else None for handle in (sides[0], sides[8])]
    scale = next((array.texel.bytes for array in arrays if array), 1)
    extent, boxes = (width * scale, height, depth), []
    for array, side, on_device in zip(
        arrays, (sides[:8], sides[8:]), _sides(kind)[::-1], strict=True
    ):
        _, x, y, z, address, pitch, _, rows = side
        require(bool(array) != bool(address))
        boxes.append(
            array.box((x * scale, y, z), extent)
            if array
            else Box(address, pitch, rows, on_device).at(x, y, z)
        )
    return copy_of(boxes[1], boxes[0], extent)
