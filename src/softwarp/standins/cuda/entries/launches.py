"""Launches."""

from collections.abc import Sequence

from softwarp.standins.cuda import raw
from softwarp.standins.cuda.api import Dim3, UInt, entry, triple
from softwarp.standins.cuda.launch import Launch, gather_arguments
from softwarp.standins.cuda.libraries import Function
from softwarp.standins.cuda.machine import refuse
from softwarp.standins.cuda.status import Refusal, Status
from softwarp.standins.cuda.streams import Stream

_LAUNCH_ATTRIBUTE_SIZE, _COOPERATIVE, _CLUSTER = 72, 2, 4
_EVENTS = {7, 12}


def driver_launch(
    function: Function, sizes: Sequence[int], parameters: int, extra: int, cooperative: bool = False
) -> Launch:
    gx, gy, gz, bx, by, bz, shared = sizes
    arguments = gather_arguments(function, parameters, extra)
    return Launch(function, ((gx, gy, gz), (bx, by, bz), shared), arguments, cooperative)


def runtime_function(handle: int) -> Function:
    try:
        return Function.find(handle)
    except Refusal:
        raise Refusal(Status.INVALID_DEVICE_FUNCTION) from None


def runtime_launch(
    handle: int, grid: bytes, block: bytes, parameters: int, shared: int, cooperative: bool = False
) -> Launch:
    function, shape = runtime_function(handle), (triple(grid), triple(block), shared)
    arguments = gather_arguments(function, parameters)
    return Launch(function, shape, arguments, cooperative, Status.INVALID_CONFIGURATION)


def _refused(what: str) -> Refusal:
    refuse(Status.NOT_SUPPORTED)
    return raw.unsupported(what)


def _is_cooperative(attributes: int, count: int) -> bool:
    """The others are hints, but for clusters and events."""
    given = {
        kind: value
        for kind, *value in (
            raw.get(attributes + i * _LAUNCH_ATTRIBUTE_SIZE, "i4x3i") for i in range(count)
        )
    }
    if given.get(_CLUSTER, [1, 1, 1]) != [1, 1, 1]:
        raise _refused("a launch with clusters")
    if given.keys() & _EVENTS:
        raise _refused("a launch that records an event")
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
