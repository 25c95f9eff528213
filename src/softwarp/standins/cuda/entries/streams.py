"""Streams."""

from softwarp.standins.cuda import raw
from softwarp.standins.cuda.api import Int, UInt, entry
from softwarp.standins.cuda.machine import current
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import NON_BLOCKING, Stream

_LOWEST_PRIORITY, _HIGHEST_PRIORITY = 0, -5


@entry("cuStreamCreateWithPriority cudaStreamCreateWithPriority")
def create_with_priority(out: int, flags: UInt, priority: Int) -> None:
    require(out and flags <= NON_BLOCKING)
    raw.put(out, "P", Stream(flags, max(_HIGHEST_PRIORITY, min(priority, _LOWEST_PRIORITY))).handle)


@entry("cuStreamCreate cudaStreamCreateWithFlags")
def create_with_flags(out: int, flags: UInt) -> None:
    create_with_priority(out, flags, 0)


@entry("cudaStreamCreate")
def create(out: int) -> None:
    create_with_priority(out, 0, 0)


@entry("cuCtxGetStreamPriorityRange cudaDeviceGetStreamPriorityRange")
def get_priority_range(lowest: int, highest: int) -> None:
    current()
    raw.put_if_wanted(lowest, "i", _LOWEST_PRIORITY)
    raw.put_if_wanted(highest, "i", _HIGHEST_PRIORITY)


@entry("cuStreamDestroy cuStreamDestroy_v2 cudaStreamDestroy")
def destroy(stream: Stream) -> None:
    require(not stream.default, Status.INVALID_HANDLE)
    stream.destroy()


@entry("cuStreamSynchronize cudaStreamSynchronize")
def synchronise(stream: Stream) -> None:
    stream.synchronise()


@entry("cuStreamQuery cudaStreamQuery")
def query(stream: Stream) -> int:
    """Not being ready is no error, so it is returned and never becomes the last one."""
    stream.forbid_capture()
    busy = not all(task.is_done() for task in stream.unfinished())
    require(not stream.context.error, stream.context.error)
    return Status.NOT_READY if busy else Status.SUCCESS


@entry("cuStreamGetFlags cudaStreamGetFlags")
def get_flags(stream: Stream, out: int) -> None:
    raw.put(out, "I", stream.flags)


@entry("cuStreamGetPriority cudaStreamGetPriority")
def get_priority(stream: Stream, out: int) -> None:
    raw.put(out, "i", stream.priority)


@entry("cuStreamGetId cudaStreamGetId")
def get_id(stream: Stream, out: int) -> None:
    raw.put(out, "Q", stream.handle)


@entry("cuStreamGetDevice cudaStreamGetDevice")
def get_device(stream: Stream, out: int) -> None:
    raw.put(out, "i", stream.context.gpu.ordinal)


@entry("cuStreamGetCtx")
def get_context(stream: Stream, out: int) -> None:
    raw.put(out, "P", stream.context.handle)


@entry("cuStreamGetCtx_v2")
def get_contexts(stream: Stream, out: int, green: int) -> None:
    get_context(stream, out)
    raw.put_if_wanted(green, "P", 0)


@entry("cuStreamGetGreenCtx")
def get_green_context(stream: Stream, green: int) -> None:
    raw.put(green, "P", 0)
