"""The launches that the driver's C passes on: the first of each kind, and all that are wrong."""

from collections.abc import Sequence
from typing import NamedTuple

from softwarp.devices.backend import Triple
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Dim3, UInt, entry, triple
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda.families import launch_class
from softwarp.standins.cuda.launch import Launch, gather_arguments
from softwarp.standins.cuda.libraries import Function, Module
from softwarp.standins.cuda.machine import refuse
from softwarp.standins.cuda.status import Status, explained
from softwarp.standins.cuda.streams import Stream

_LAUNCH_ATTRIBUTE_SIZE, _COOPERATIVE, _CLUSTER = 72, 2, 4
_EVENTS = {7, 12}


def driver_launch(
    function: Function,
    sizes: Sequence[int],
    parameters: int,
    extra: int,
    cooperative: bool = False,
    cluster: Triple | None = None,
) -> Launch:
    gx, gy, gz, bx, by, bz, shared = sizes
    arguments = gather_arguments(function, parameters, extra)
    return launch_class(function)(
        function, ((gx, gy, gz), (bx, by, bz), shared), arguments, cooperative, cluster=cluster
    )


def runtime_function(handle: int) -> Function:
    try:
        return Function.find(handle)
    except Refusal:
        raise Refusal(Status.INVALID_DEVICE_FUNCTION) from None


def runtime_launch(
    handle: int,
    grid: bytes,
    block: bytes,
    parameters: int,
    shared: int,
    cooperative: bool = False,
    cluster: Triple | None = None,
) -> Launch:
    function, shape = runtime_function(handle), (triple(grid), triple(block), shared)
    arguments = gather_arguments(function, parameters)
    return launch_class(function)(
        function, shape, arguments, cooperative, is_of_runtime=True, cluster=cluster
    )


def _enqueue(stream: Stream, handle: int, launch: Launch) -> None:
    library, device = launch.function.library, stream.context.gpu
    is_bound = launch.is_of_runtime or isinstance(library, Module)
    if is_bound and device is not launch.context.gpu:
        raise explained(
            f"a kernel was launched on device {launch.context.gpu.ordinal} into a stream of device"
            f" {device.ordinal}. A GPU refuses that too: make the stream's device current first",
            Status.INVALID_HANDLE,
        )
    stream.enqueue(launch)
    if not stream.capture:  # or else no kernel has run yet
        launch.prepare(handle)


def _refused(what: str) -> Exception:
    refuse(Status.NOT_SUPPORTED)
    return raw.unsupported(what)


class Attributes(NamedTuple):
    """Of a launch. The others are hints."""

    cooperative: bool = False
    cluster: Triple | None = None

    @staticmethod
    def at(address: int, count: int) -> "Attributes":
        places = range(address, address + count * _LAUNCH_ATTRIBUTE_SIZE, _LAUNCH_ATTRIBUTE_SIZE)
        given = {kind: (x, y, z) for kind, x, y, z in (raw.get(at, "i4x3I") for at in places)}
        if given.keys() & _EVENTS:
            raise _refused("a launch that records an event")
        return Attributes(bool(given.get(_COOPERATIVE, [0])[0]), given.get(_CLUSTER))


@entry("cuLaunchKernel")
def launch(
    handle: int,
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
    _enqueue(
        stream,
        handle,
        driver_launch(Function.find(handle), (gx, gy, gz, bx, by, bz, shared), parameters, extra),
    )


@entry("cuLaunchCooperativeKernel")
def launch_cooperative(
    handle: int,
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
    _enqueue(
        stream,
        handle,
        driver_launch(Function.find(handle), (gx, gy, gz, bx, by, bz, shared), parameters, 0, True),
    )


@entry("cuLaunchKernelEx")
def launch_configured(configuration: int, handle: int, parameters: int, extra: int) -> None:
    *sizes, stream, attributes, count = raw.get(configuration, "7IPPI")
    _enqueue(
        Stream.find(stream),
        handle,
        driver_launch(
            Function.find(handle), sizes, parameters, extra, *Attributes.at(attributes, count)
        ),
    )


@entry("cudaLaunchKernel __cudaLaunchKernel")
def launch_stub(
    stub: int, grid: Dim3, block: Dim3, parameters: int, shared: int, stream: Stream
) -> None:
    _enqueue(stream, stub, runtime_launch(stub, grid, block, parameters, shared))


@entry("cudaLaunchCooperativeKernel")
def launch_stub_cooperative(
    stub: int, grid: Dim3, block: Dim3, parameters: int, shared: int, stream: Stream
) -> None:
    _enqueue(stream, stub, runtime_launch(stub, grid, block, parameters, shared, True))


@entry("cudaLaunchKernelExC")
def launch_stub_configured(configuration: int, stub: int, parameters: int) -> None:
    grid, block, shared, stream, attributes, count = raw.get(configuration, "12s12sNPPI")
    _enqueue(
        Stream.find(stream),
        stub,
        runtime_launch(stub, grid, block, parameters, shared, *Attributes.at(attributes, count)),
    )
