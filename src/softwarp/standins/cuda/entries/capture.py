"""Recording a stream's work as a graph."""

import ctypes
import threading

from softwarp.abi import core as records
from softwarp.abi.core import Role, Task
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import UInt, entry
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda.entries.graphs import nodes_at
from softwarp.standins.cuda.graphs import Graph
from softwarp.standins.cuda.machine import Context
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import (
    GLOBAL,
    RELAXED,
    Capture,
    Event,
    Stream,
    captures,
    forbid_while_capturing,
)
from softwarp.standins.cuda.work import Described, event_work

_REPLACE = 1


def _capture_of(stream: Stream) -> Capture:
    if stream.capture is None:
        raise Refusal(Status.ILLEGAL_STATE)
    return stream.capture


@entry("cuStreamBeginCaptureToGraph cudaStreamBeginCaptureToGraph")
def begin_in_graph(
    stream: Stream, graph: Graph, after: int, edges: int, count: int, mode: UInt
) -> None:
    require(mode <= RELAXED)
    require(stream.record.role != Role.HUB, Status.STREAM_CAPTURE_UNSUPPORTED)
    require(not stream.capture, Status.ILLEGAL_STATE)
    Capture(stream, mode, graph, nodes_at(after, count))


@entry("cuStreamBeginCapture_v2 cudaStreamBeginCapture")
def begin_in_mode(stream: Stream, mode: UInt) -> None:
    begin_in_graph(stream, Graph(), 0, 0, 0, mode)


@entry("cuStreamBeginCapture")
def begin(stream: Stream) -> None:
    begin_in_mode(stream, GLOBAL)


@entry("cuStreamEndCapture cudaStreamEndCapture")
def end(stream: Stream, out: int) -> None:
    raw.put_if_wanted(out, "P", 0)
    capture = _capture_of(stream)
    if capture.origin != stream:
        raise capture.spoil(Status.STREAM_CAPTURE_UNMATCHED)
    is_own = capture.mode == RELAXED or capture.thread == threading.get_ident()
    require(is_own, Status.STREAM_CAPTURE_WRONG_THREAD)
    capture.destroy()
    if status := capture.outcome():
        capture.graph.destroy()
        raise Refusal(status)
    raw.put_if_wanted(out, "P", capture.graph.handle)


@entry("cuStreamIsCapturing cudaStreamIsCapturing")
def is_capturing(stream: Stream, out: int) -> None:
    raw.put(out, "i", 0 if not stream.capture else 1 if stream.capture.valid else 2)


@entry("cuStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo_v3")
def describe_with_edges(
    stream: Stream, status: int, identity: int, graph: int, nodes: int, edges: int, count: int
) -> None:
    is_capturing(stream, status)
    if capture := stream.capture:
        handles = [node.handle for node in capture.frontiers[stream]]
        words = ctypes.c_uint64 * len(handles)
        capture.listed = words(*handles), words()
        raw.put_if_wanted(identity, "Q", capture.graph.handle)
        raw.put_if_wanted(graph, "P", capture.graph.handle)
        raw.put_if_wanted(nodes, "P", ctypes.addressof(capture.listed[0]))
        raw.put_if_wanted(edges, "P", ctypes.addressof(capture.listed[1]))
        raw.put_if_wanted(count, "N", len(handles))


@entry("cuStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v2")
def describe(
    stream: Stream, status: int, identity: int, graph: int, nodes: int, count: int
) -> None:
    describe_with_edges(stream, status, identity, graph, nodes, 0, count)


@entry("cuStreamGetCaptureInfo cudaStreamGetCaptureInfo")
def identify(stream: Stream, status: int, identity: int) -> None:
    describe_with_edges(stream, status, identity, 0, 0, 0, 0)


@entry("cuStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies")
def update(stream: Stream, nodes: int, count: int, flags: UInt) -> None:
    frontiers = _capture_of(stream).frontiers
    kept = [] if flags == _REPLACE else frontiers[stream]
    frontiers[stream] = list(dict.fromkeys([*kept, *nodes_at(nodes, count)]))


@entry("cuStreamUpdateCaptureDependencies_v2 cudaStreamUpdateCaptureDependencies_v2")
def update_with_edges(stream: Stream, nodes: int, edges: int, count: int, flags: UInt) -> None:
    update(stream, nodes, count, flags)


@entry("cuEventRecordWithFlags cudaEventRecordWithFlags")
def record_with_flags(event: Event, stream: Stream, is_external: UInt) -> None:
    """An external event is a node, and any other stands for edges."""
    capture = _capture_of(stream)
    if is_external:
        stream.enqueue(event_work(Task.RECORD, event.handle))
        return
    for other in tuple(captures):
        other.events.pop(event, None)
    capture.events[event], event.record.is_captured = capture.frontiers[stream], True


@entry("cuEventRecord cudaEventRecord")
def record(event: Event, stream: Stream) -> None:
    record_with_flags(event, stream, False)


@entry("cuStreamWaitEvent cudaStreamWaitEvent")
def wait_for_event(stream: Stream, event: Event, is_external: UInt) -> None:
    own, holders = stream.capture, (each for each in tuple(captures) if event in each.events)
    capture = next(holders, None) if event.record.is_captured and not is_external else None
    if capture:
        if own not in (None, capture):
            raise capture.spoil(Status.STREAM_CAPTURE_MERGE)
        if stream.record.role == Role.HUB:
            raise capture.spoil(Status.STREAM_CAPTURE_IMPLICIT)
        capture.take_in(stream, capture.events[event])
    elif is_external or not own:
        stream.enqueue(event_work(Task.AWAIT, event.handle))
    elif event.record.is_recorded:
        raise own.spoil(Status.STREAM_CAPTURE_ISOLATION)


# The driver's C calls the rest, and only while some stream is being captured.
entry("softwarpUnsafeCall")(forbid_while_capturing)


@entry("softwarpCapture")
def capture_work(stream: Stream, work: int) -> None:
    stream.enqueue(Described(records.Work.from_buffer_copy(records.Work.from_address(work))))


@entry("softwarpSpoilCapture")
def spoil(stream: Stream) -> None:
    raise _capture_of(stream).spoil()


@entry("softwarpLeaveCapture")
def leave(stream: Stream) -> None:
    """The stream is being destroyed."""
    if (capture := _capture_of(stream)).origin == stream:
        capture.destroy()


@entry("softwarpUseLegacyStream")
def use_legacy_stream(context: Context) -> None:
    for capture in tuple(captures):
        if capture.context is context and capture.has_blocking_stream:
            raise capture.spoil(Status.STREAM_CAPTURE_IMPLICIT)


@entry("softwarpSynchroniseContext")
def synchronise_context(context: Context) -> None:
    for capture in tuple(captures):
        if capture.context is context:
            raise capture.spoil()
