"""Launches, and what can be asked of a function."""

import ctypes
from collections.abc import Sequence

from softwarp._abi import MULTIPROCESSORS
from softwarp.cuda import raw
from softwarp.cuda.api import Dim3, Int, UInt, entry, triple
from softwarp.cuda.attributes import RESERVED_SHARED
from softwarp.cuda.launch import Launch, gather_arguments, most_threads, resident_blocks
from softwarp.cuda.libraries import Function
from softwarp.cuda.machine import current
from softwarp.cuda.status import Refusal, Status, require
from softwarp.cuda.streams import Stream
from softwarp.runtime.limits import MAX_SHARED

_MAX_DYNAMIC_SHARED, _CARVEOUT = 8, 9  # of CUfunction_attribute
_REGISTERS = 32  # as many as let a multiprocessor be full
_LAUNCH_ATTRIBUTE_SIZE, _COOPERATIVE, _CLUSTER = 72, 2, 4
_EVENTS = {7, 12}


def driver_launch(
    function: Function,
    sizes: Sequence[int],
    parameters: int,
    extra: int,
    cooperative: bool = False,
) -> Launch:
    gx, gy, gz, bx, by, bz, shared = sizes
    arguments = gather_arguments(function, parameters, extra)
    return Launch(function, ((gx, gy, gz), (bx, by, bz), shared), arguments, cooperative)


def _runtime_function(handle: int) -> Function:
    try:
        return Function.find(handle)
    except Refusal:
        raise Refusal(Status.INVALID_DEVICE_FUNCTION) from None


def runtime_launch(
    handle: int, grid: bytes, block: bytes, parameters: int, shared: int, cooperative: bool = False
) -> Launch:
    function, shape = _runtime_function(handle), (triple(grid), triple(block), shared)
    arguments = gather_arguments(function, parameters)
    return Launch(function, shape, arguments, cooperative, Status.INVALID_CONFIGURATION)


def _is_cooperative(attributes: int, count: int) -> bool:
    """The others are hints, but for clusters and events."""
    given = {
        kind: value
        for kind, *value in (
            raw.get(attributes + i * _LAUNCH_ATTRIBUTE_SIZE, "i4x3i") for i in range(count)
        )
    }
    if given.get(_CLUSTER, [1, 1, 1]) != [1, 1, 1]:
        raise raw.unsupported("a launch with clusters")
    if given.keys() & _EVENTS:
        raise raw.unsupported("a launch that records an event")
    return bool(given.get(_COOPERATIVE, [0])[0])


@entry("cuLaunchKernel")
def launch(
    function: Function,
    gx: UInt,
    gy: UInt,
    gz: UInt,
    bx: UInt,
    by: UInt,
    bz: UInt,
    shared: UInt,
    stream: Stream,
    parameters: int,
    extra: int,
) -> None:
    stream.enqueue(driver_launch(function, (gx, gy, gz, bx, by, bz, shared), parameters, extra))


@entry("cuLaunchCooperativeKernel")
def launch_cooperative(
    function: Function,
    gx: UInt,
    gy: UInt,
    gz: UInt,
    bx: UInt,
    by: UInt,
    bz: UInt,
    shared: UInt,
    stream: Stream,
    parameters: int,
) -> None:
    stream.enqueue(driver_launch(function, (gx, gy, gz, bx, by, bz, shared), parameters, 0, True))


@entry("cuLaunchKernelEx")
def launch_configured(configuration: int, function: Function, parameters: int, extra: int) -> None:
    *sizes, stream, attributes, count = raw.get(configuration, "7IPPI")
    Stream.find(stream).enqueue(
        driver_launch(function, sizes, parameters, extra, _is_cooperative(attributes, count))
    )


@entry("cudaLaunchKernel __cudaLaunchKernel")
def launch_stub(
    stub: int, grid: Dim3, block: Dim3, parameters: int, shared: int, stream: Stream
) -> None:
    stream.enqueue(runtime_launch(stub, grid, block, parameters, shared))


@entry("cudaLaunchCooperativeKernel")
def launch_stub_cooperative(
    stub: int, grid: Dim3, block: Dim3, parameters: int, shared: int, stream: Stream
) -> None:
    stream.enqueue(runtime_launch(stub, grid, block, parameters, shared, True))


@entry("cudaLaunchKernelExC")
def launch_stub_configured(configuration: int, stub: int, parameters: int) -> None:
    grid, block, shared, stream, attributes, count = raw.get(configuration, "12s12sNPPI")
    cooperative = _is_cooperative(attributes, count)
    Stream.find(stream).enqueue(runtime_launch(stub, grid, block, parameters, shared, cooperative))


def _attributes(function: Function) -> list[int]:
    """In the order of CUfunction_attribute."""
    manifest, architecture = function.manifest, current().gpu.architecture
    constants = sum(
        v["size"] for v in function.library.binary.variables.values() if v["space"] == "const"
    )
    sizes = [manifest["shared_size"], constants, manifest["local_size"]]
    settable = [function.max_dynamic_shared, function.attributes.get(_CARVEOUT, -1)]
    return [
        most_threads(function),
        *sizes,
        _REGISTERS,
        architecture,
        architecture,
        0,
        *settable,
        *[0] * 8,
    ]


@entry("cuFuncGetAttribute cuKernelGetAttribute")
def get_attribute(out: int, number: UInt, function: Function) -> None:
    values = _attributes(function)
    require(number < len(values))
    raw.put(out, "i", values[number])


@entry("cudaFuncGetAttributes")
def get_attributes(out: int, stub: int) -> None:
    threads, shared, constants, local, *rest = _attributes(_runtime_function(stub))
    raw.put(out, "3N15i", shared, constants, local, threads, *rest)


@entry("cuFuncSetAttribute cudaFuncSetAttribute cudaKernelSetAttributeForDevice")
def set_attribute(function: Function, number: Int, value: Int) -> None:
    limits = {
        _MAX_DYNAMIC_SHARED: (0, MAX_SHARED - function.manifest["shared_size"]),
        _CARVEOUT: (-1, 100),
    }
    require(number in limits and limits[number][0] <= value <= limits[number][1])
    function.attributes[number] = value


@entry("cuKernelSetAttribute")
def set_kernel_attribute(number: Int, value: Int, function: Function) -> None:
    set_attribute(function, number, value)


@entry("cuFuncGetName cuKernelGetName cudaFuncGetName")
def get_name(out: int, function: Function) -> None:
    raw.put(out, "P", raw.lasting_text(function.name))


@entry("cuFuncGetParamInfo cuKernelGetParamInfo cudaFuncGetParamInfo")
def get_parameter(function: Function, index: int, offset: int, size: int) -> None:
    parameters = function.manifest["parameters"]
    require(index < len(parameters))
    raw.put(offset, "N", parameters[index]["offset"])
    raw.put_if_wanted(size, "N", parameters[index]["size"])


@entry(
    "cuOccupancyMaxActiveBlocksPerMultiprocessor cudaOccupancyMaxActiveBlocksPerMultiprocessor"
    " cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"
    " cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"
)
def get_resident_blocks(out: int, function: Function, threads: Int, shared: int) -> None:
    raw.put(out, "i", resident_blocks(function, threads, shared))


@entry("cuOccupancyMaxPotentialBlockSize cuOccupancyMaxPotentialBlockSizeWithFlags")
def suggest_block(
    grid: int, block: int, function: Function, shared_for: int, shared: int, limit: Int
) -> None:
    largest = min(limit or most_threads(function), most_threads(function))
    callback = shared_for and ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_int)(shared_for)
    sizes = [largest, *range((largest - 1) // 32 * 32, 0, -32)]
    blocks = {n: resident_blocks(function, n, callback(n) if callback else shared) for n in sizes}
    best = max(blocks, key=lambda n: n * blocks[n])
    raw.put(grid, "i", blocks[best] * MULTIPROCESSORS)
    raw.put(block, "i", best if blocks[best] else 0)


@entry("cuOccupancyAvailableDynamicSMemPerBlock cudaOccupancyAvailableDynamicSMemPerBlock")
def get_available_shared(out: int, function: Function, blocks: Int, threads: Int) -> None:
    require(0 < blocks <= resident_blocks(function, threads, 0))
    share = (MAX_SHARED + RESERVED_SHARED) // blocks - RESERVED_SHARED
    raw.put(out, "N", min(share - function.manifest["shared_size"], function.max_dynamic_shared))


@entry("cuFuncGetParamCount cuKernelGetParamCount cudaFuncGetParamCount")
def count_parameters(function: Function, out: int) -> None:
    raw.put(out, "N", len(function.layout))


@entry("cuFuncLoad")
def load(function: Function) -> None:
    function.loaded()


@entry("cuFuncIsLoaded")
def is_loaded(out: int, function: Function) -> None:
    raw.put(out, "i", function.name in function.library.instance().kernels)
