"""Streams, events and calls back to the host."""

import time

from softwarp.cuda import raw
from softwarp.cuda.allocations import READ_WRITE, check_range, containing
from softwarp.cuda.api import Int, UInt, entry
from softwarp.cuda.machine import current, machine
from softwarp.cuda.status import Refusal, Status, require
from softwarp.cuda.streams import NON_BLOCKING, Event, RecordEvent, Stream, WaitForEvent
from softwarp.cuda.work import Action, HostCall

_LOWEST_PRIORITY, _HIGHEST_PRIORITY = 0, -5
_EXTERNAL = 1  # in a capture, the event is a node and not an edge
_POLL_SECONDS = 1e-4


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


@entry("cuStreamWaitEvent cudaStreamWaitEvent")
def wait_for_event(stream: Stream, event: Event, flags: UInt) -> None:
    require(flags <= _EXTERNAL)
    if flags:
        stream.enqueue(WaitForEvent(event))
    else:
        stream.wait_for(event)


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


@entry("cuEventCreate cudaEventCreateWithFlags")
def create_event_with_flags(out: int, flags: UInt) -> None:
    require(out and flags < 8 and (flags & Event.DISABLE_TIMING or not flags & Event.INTERPROCESS))
    raw.put(out, "P", Event(flags).handle)


@entry("cudaEventCreate")
def create_event(out: int) -> None:
    create_event_with_flags(out, 0)


@entry("cuEventDestroy cuEventDestroy_v2 cudaEventDestroy")
def destroy_event(event: Event) -> None:
    event.destroy()


@entry("cuEventRecord cudaEventRecord")
def record(event: Event, stream: Stream) -> None:
    event.record(stream)


@entry("cuEventRecordWithFlags cudaEventRecordWithFlags")
def record_with_flags(event: Event, stream: Stream, flags: UInt) -> None:
    require(flags <= _EXTERNAL)
    if flags:
        stream.enqueue(RecordEvent(event))
    else:
        event.record(stream)


@entry("cuEventQuery cudaEventQuery")
def query_event(event: Event) -> int:
    require(not event.captured, Status.CAPTURED_EVENT)
    done = all(task.is_done() for task in event.tasks)
    require(not event.context.error, event.context.error)
    return Status.SUCCESS if done else Status.NOT_READY


@entry("cuEventSynchronize cudaEventSynchronize")
def synchronise_event(event: Event) -> None:
    for task in event.tasks:
        task.wait()
    query_event(event)


@entry("cuEventElapsedTime cuEventElapsedTime_v2 cudaEventElapsedTime cudaEventElapsedTime_v2")
def get_elapsed_time(out: int, start: Event, end: Event) -> int:
    current()
    if not (start.stamp and end.stamp):
        raise Refusal(Status.INVALID_HANDLE)
    if start.stamp.time is None or end.stamp.time is None:
        return Status.NOT_READY
    raw.put(out, "f", 1e3 * (end.stamp.time - start.stamp.time))
    return Status.SUCCESS
