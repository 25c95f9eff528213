"""Events."""

from softwarp.standins.cuda import raw
from softwarp.standins.cuda.api import UInt, entry
from softwarp.standins.cuda.events import Event, RecordEvent, WaitForEvent
from softwarp.standins.cuda.machine import current
from softwarp.standins.cuda.status import Refusal, Status, require
from softwarp.standins.cuda.streams import Stream

_EXTERNAL = 1  # in a capture, the event is a node and not an edge


@entry("cuStreamWaitEvent cudaStreamWaitEvent")
def wait_for_event(stream: Stream, event: Event, flags: UInt) -> None:
    require(flags <= _EXTERNAL)
    if flags:
        stream.enqueue(WaitForEvent(event))
    else:
        stream.wait_for(event)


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
