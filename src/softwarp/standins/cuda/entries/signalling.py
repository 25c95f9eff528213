"""How streams and the host signal to each other: values in memory, and calls back."""

import time

from softwarp.standins.cuda import raw
from softwarp.standins.cuda.allocations import READ_WRITE, check_range, containing
from softwarp.standins.cuda.api import UInt, entry
from softwarp.standins.cuda.machine import machine
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import Stream
from softwarp.standins.cuda.work import Action, HostCall

_POLL_SECONDS = 1e-4


def _values(size: int) -> None:
    bits, format_ = 8 * size, "I" if size == 4 else "Q"

    @entry(f"cuStreamWriteValue{bits} cuStreamWriteValue{bits}_v2")
    def write(stream: Stream, address: int, value: int) -> None:
        check_range(address, size, on_device=True, access=READ_WRITE)
        machine().backend.expose(address)
        stream.enqueue(Action(lambda: raw.put(address, format_, value % 2**bits)))

    @entry(f"cuStreamWaitValue{bits} cuStreamWaitValue{bits}_v2")
    def wait(stream: Stream, address: int, value: int, flags: UInt) -> None:
        check_range(address, size, on_device=True)
        require(flags < 4)
        storage, wanted = containing(address), value % 2**bits

        def holds(found: int) -> bool:
            at_least = (found - wanted) % 2**bits < 2 ** (bits - 1)
            tests = (at_least, found == wanted, found & wanted, ~(found | wanted) % 2**bits)
            return bool(tests[flags])

        def poll() -> None:
            while storage and storage.is_live and not holds(*raw.get(address, format_)):
                time.sleep(_POLL_SECONDS)

        stream.enqueue(Action(poll, needs_thread=True))


_values(4)
_values(8)


@entry("cuLaunchHostFunc cuLaunchHostFunc_v2 cudaLaunchHostFunc cudaLaunchHostFunc_v2")
def call_host(stream: Stream, function: int, data: int) -> None:
    stream.enqueue(HostCall(function, data))


@entry("cuStreamAddCallback cudaStreamAddCallback")
def add_callback(handle: int, function: int, data: int, flags: UInt) -> None:
    stream = Stream.find(handle)
    require(not flags)
    stream.forbid_capture()
    stream.enqueue(HostCall(function, handle, Status.SUCCESS, data))
