"""Dynamic parallelism. A grid's children run after it, in the order of their launches, each with
all its own descendants. Those for the tail stream come last."""

import ctypes
import threading
from collections.abc import Callable
from functools import partial

from softwarp.abi import core as records
from softwarp.abi import device_launches as abi
from softwarp.errors import LaunchError
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda import nesting
from softwarp.standins.cuda.core import call, check, native
from softwarp.standins.cuda.launch import Launch
from softwarp.standins.cuda.libraries import Function

_one_family = threading.Lock()  # since a module has one table of requests
Step = Callable[[int], list["Step"]]  # it is given a stream, and gives what must follow at once


class Parent(Launch):
    """A launch of a kernel that may launch others."""

    def step(self) -> records.Work:
        return nesting.step_for(self.context, self._run_family, is_repeated=True)

    def issue(self, stream: int) -> None:
        step = nesting.step_for(self.context, self._run_family, is_repeated=False)
        check(native().submit(stream, ctypes.byref(step), 0))

    def prepare(self, handle: int) -> None:
        """Each such launch needs Python."""

    def _run_family(self, stream: int) -> None:
        with _one_family:
            waiting: list[Step] = [partial(_run, self)]
            while waiting:
                waiting += waiting.pop()(stream)[::-1]


def launch_class(function: Function) -> type[Launch]:
    return Parent if "launchable" in function.manifest else Launch


def _run(launch: Launch, stream: int) -> list[Step]:
    Launch.issue(launch, stream)
    if "launchable" not in launch.function.manifest:
        return []
    nesting.finish(stream)
    requests = [
        each
        for each in _take_requests(launch.function)
        if abi.HEAD.unpack_from(each)[1] != abi.NEVER_LAUNCHED
    ]
    requests.sort(key=lambda each: abi.HEAD.unpack_from(each)[1] == abi.TAIL_STREAM)
    return [partial(_serve, launch.function, each) for each in requests]


def _take_requests(function: Function) -> list[bytes]:
    module, count = function.library.instance().module, ctypes.c_uint32()
    memory, offset = module.variable(abi.COUNT)
    memory.read(offset, ctypes.addressof(count), ctypes.sizeof(count))
    memory.write(offset, ctypes.addressof(zero := ctypes.c_uint32()), ctypes.sizeof(zero))
    if count.value > abi.MOST_REQUESTS:
        raise LaunchError(
            f"one grid makes {count.value:,} launches, and the limit is {abi.MOST_REQUESTS:,}"
        )
    memory, offset = module.variable(abi.REQUESTS)
    table = ctypes.create_string_buffer(count.value * abi.REQUEST_SIZE)
    memory.read(offset, ctypes.addressof(table), len(table))
    return [
        bytes(memoryview(table)[at : at + abi.REQUEST_SIZE])
        for at in range(0, len(table), abi.REQUEST_SIZE)
    ]


def _serve(parent: Function, request: bytes, stream: int) -> list[Step]:
    (address, _, gx, gy, gz, bx, by, bz, shared), given = (
        abi.HEAD.unpack_from(request),
        request[abi.HEAD.size :],
    )
    if address in (abi.COPY, abi.FILL):
        target, source, size = abi.TRANSFER.unpack_from(given)
        name = "cuMemcpyAsync" if address == abi.COPY else "cuMemsetD8Async"
        call(name, target, source if address == abi.COPY else source & 0xFF, size, stream)
        return []
    if not (kernel := dict(parent.manifest["launchable"]).get(address)):
        raise LaunchError(f"{address:#x} is no kernel of its module")
    function, shape = parent.library.function(kernel), ((gx, gy, gz), (bx, by, bz), shared)
    try:
        launch = Launch(function, shape, given[: function.manifest["argument_size"]])
    except Refusal:
        raise LaunchError(
            f"`{kernel}` cannot have the grid, block and shared memory {shape}"
        ) from None
    return _run(launch, stream)
