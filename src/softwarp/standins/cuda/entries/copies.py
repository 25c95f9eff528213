"""Copies. Each is described once, and exists as a blocking call and in a stream."""

from collections.abc import Callable
from typing import Any

from softwarp.standins.cuda import raw
from softwarp.standins.cuda.allocations import report_refusal
from softwarp.standins.cuda.api import Int, entry, extend_parameters
from softwarp.standins.cuda.entries.registration import symbol_range
from softwarp.standins.cuda.images import Array
from softwarp.standins.cuda.machine import gpu
from softwarp.standins.cuda.status import Refusal, Status, require
from softwarp.standins.cuda.streams import Stream
from softwarp.standins.cuda.work import Box, Copy, Extent, Work

_DEVICE_MEMORY, _ARRAY_MEMORY = 2, 3  # of CUmemorytype


def transfer(blocking: str, in_stream: str) -> Callable[[Callable[..., Work]], Callable[..., Work]]:
    """The asynchronous function has the same parameters, and then a stream."""

    def register(describe: Callable[..., Work]) -> Callable[..., Work]:
        def now(*args: Any) -> None:
            stream, work = Stream.find(0), describe(*args)
            stream.forbid_capture()
            work.blocks_host = True
            stream.enqueue(work)

        def later(*args: Any) -> None:
            args[-1].enqueue(describe(*args[:-1]))

        entry(blocking)(extend_parameters(now, describe))
        entry(in_stream)(extend_parameters(later, describe))
        later.__annotations__["stream"] = Stream
        return describe

    return register


def _sides(kind: int) -> tuple[bool, bool]:
    """Whether a cudaMemcpyKind puts the target, and the source, on the device."""
    require(0 <= kind <= 4, Status.INVALID_DIRECTION)
    return kind in (1, 3), kind in (2, 3)


@transfer("cudaMemcpy", "cudaMemcpyAsync")
def copy(target: int, source: int, size: int, kind: Int) -> Work:
    return copy_rows(target, size, source, size, size, 1, kind)


@transfer("cuMemcpy", "cuMemcpyAsync")
def copy_anywhere(target: int, source: int, size: int) -> Work:
    return copy(target, source, size, 4)


@transfer("cuMemcpyHtoD_v2", "cuMemcpyHtoDAsync_v2")
def copy_to_device(target: int, source: int, size: int) -> Work:
    return copy(target, source, size, 1)


@transfer("cuMemcpyDtoH_v2", "cuMemcpyDtoHAsync_v2")
def copy_to_host(target: int, source: int, size: int) -> Work:
    return copy(target, source, size, 2)


@transfer("cuMemcpyDtoD_v2", "cuMemcpyDtoDAsync_v2")
def copy_on_device(target: int, source: int, size: int) -> Work:
    return copy(target, source, size, 3)


@transfer("cuMemcpyPeer", "cuMemcpyPeerAsync")
def copy_between_contexts(target: int, to: int, source: int, from_: int, size: int) -> Work:
    return copy(target, source, size, 3)


@transfer("cudaMemcpyPeer", "cudaMemcpyPeerAsync")
def copy_between_devices(target: int, to: Int, source: int, from_: Int, size: int) -> Work:
    gpu(to), gpu(from_)
    return copy(target, source, size, 3)


@transfer("cudaMemcpyToSymbol", "cudaMemcpyToSymbolAsync")
def copy_to_symbol(symbol: int, source: int, size: int, offset: int, kind: Int) -> Work:
    require(kind in (1, 3, 4), Status.INVALID_DIRECTION)
    return copy(_within_symbol(symbol, offset, size), source, size, kind)


@transfer("cudaMemcpyFromSymbol", "cudaMemcpyFromSymbolAsync")
def copy_from_symbol(target: int, symbol: int, size: int, offset: int, kind: Int) -> Work:
    require(kind in (2, 3, 4), Status.INVALID_DIRECTION)
    return copy(target, _within_symbol(symbol, offset, size), size, kind)


def _within_symbol(symbol: int, offset: int, size: int) -> int:
    address, length = symbol_range(symbol)
    if offset + size > length:
        report_refusal("copy", address + offset, size)
        raise Refusal(Status.INVALID_VALUE)
    return address + offset


@transfer("cudaMemcpy2D", "cudaMemcpy2DAsync")
def copy_rows(
    target: int,
    target_pitch: int,
    source: int,
    source_pitch: int,
    width: int,
    height: int,
    kind: Int,
) -> Work:
    to_device, from_device = _sides(kind)
    return Copy(
        Box(target, target_pitch, 1, to_device),
        Box(source, source_pitch, 1, from_device),
        (width, height, 1),
    )


@transfer("cudaMemcpy2DToArray", "cudaMemcpy2DToArrayAsync")
def copy_rows_to_array(
    array: Array, x: int, y: int, source: int, pitch: int, width: int, height: int, kind: Int
) -> Work:
    extent = (width, height, 1)
    return Copy(array.box((x, y, 0), extent), Box(source, pitch, 1, _sides(kind)[1]), extent)


@transfer("cudaMemcpy2DFromArray", "cudaMemcpy2DFromArrayAsync")
def copy_rows_from_array(
    target: int, pitch: int, array: Array, x: int, y: int, width: int, height: int, kind: Int
) -> Work:
    extent = (width, height, 1)
    return Copy(Box(target, pitch, 1, _sides(kind)[0]), array.box((x, y, 0), extent), extent)


@transfer("cudaMemcpyToArray", "cudaMemcpyToArrayAsync")
def copy_to_array(array: Array, x: int, y: int, source: int, size: int, kind: Int) -> Work:
    return copy(array.box((x, y, 0), (0, 0, 0)).address, source, size, kind)


@transfer("cudaMemcpyFromArray", "cudaMemcpyFromArrayAsync")
def copy_from_array(target: int, array: Array, x: int, y: int, size: int, kind: Int) -> Work:
    return copy(target, array.box((x, y, 0), (0, 0, 0)).address, size, kind)


@transfer("cudaMemcpy2DArrayToArray", "")
def copy_rows_between_arrays(
    target: Array, tx: int, ty: int, source: Array, sx: int, sy: int, width: int, height: int
) -> Work:
    extent = (width, height, 1)
    return Copy(target.box((tx, ty, 0), extent), source.box((sx, sy, 0), extent), extent)


@transfer("cuMemcpyAtoA_v2", "")
def copy_between_arrays(target: Array, tx: int, source: Array, sx: int, size: int) -> Work:
    return copy_rows_between_arrays(target, tx, 0, source, sx, 0, size, 1)


@transfer("cuMemcpyHtoA_v2 cuMemcpyDtoA_v2", "cuMemcpyHtoAAsync_v2")
def copy_into_array(array: Array, offset: int, source: int, size: int) -> Work:
    return copy_to_array(array, offset, 0, source, size, 4)


@transfer("cuMemcpyAtoH_v2 cuMemcpyAtoD_v2", "cuMemcpyAtoHAsync_v2")
def copy_out_of_array(target: int, array: Array, offset: int, size: int) -> Work:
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
def copy_described_rows(description: int) -> Work:
    *sides, width, height = raw.get(description, "NNiPPPN" * 2 + "NN")
    extent = (width, height, 1)
    source, target = (
        _driver_box((x, y, 0), extent, kind, host, device, array, pitch, 1)
        for x, y, kind, host, device, array, pitch in (sides[:7], sides[7:])
    )
    return Copy(target, source, extent)


@transfer("cuMemcpy3D_v2 cuMemcpy3DPeer", "cuMemcpy3DAsync_v2 cuMemcpy3DPeerAsync")
def copy_described_volume(description: int) -> Work:
    *sides, width, height, depth = raw.get(description, "4NiPPPPNN" * 2 + "3N")
    extent = (width, height, depth)
    source, target = (
        _driver_box((x, y, z), extent, kind, host, device, array, pitch, rows)
        for x, y, z, _, kind, host, device, array, _, pitch, rows in (sides[:11], sides[11:])
    )
    return Copy(target, source, extent)


@transfer("cudaMemcpy3D", "cudaMemcpy3DAsync")
def copy_volume(description: int) -> Work:
    *sides, width, height, depth, kind = raw.get(description, "P3NP3N" * 2 + "3Ni")
    return _copy_volume(sides, (width, height, depth), kind)


@transfer("cudaMemcpy3DPeer", "cudaMemcpy3DPeerAsync")
def copy_volume_between_devices(description: int) -> Work:
    *sides, width, height, depth = raw.get(description, "P3NP3N8x" * 2 + "3N")
    return _copy_volume(sides, (width, height, depth), 3)


def _copy_volume(sides: list[int], size: Extent, kind: int) -> Work:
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
    return Copy(boxes[1], boxes[0], extent)


@entry("cuMemcpyWithAttributesAsync cudaMemcpyWithAttributesAsync")
def copy_with_hints(target: int, source: int, size: int, hints: int, stream: Stream) -> None:
    stream.enqueue(copy_anywhere(target, source, size))


@entry("cuMemcpyBatchAsync_v2 cudaMemcpyBatchAsync_v2")
def copy_batch(
    targets: int,
    sources: int,
    sizes: int,
    count: int,
    hints: int,
    firsts: int,
    kinds: int,
    stream: Stream,
) -> None:
    lists = (raw.get(words, f"{count}P") for words in (targets, sources, sizes))
    for work in [copy_anywhere(*words) for words in zip(*lists, strict=True)]:
        stream.enqueue(work)
