"""Recording a stream's work as a graph."""

import ctypes
import threading

from softwarp.standins.cuda import raw
from softwarp.standins.cuda.api import UInt, entry
from softwarp.standins.cuda.entries.graphs import nodes_at
from softwarp.standins.cuda.graphs import Graph
from softwarp.standins.cuda.machine import thread
from softwarp.standins.cuda.status import Refusal, Status, require
from softwarp.standins.cuda.streams import GLOBAL, LEGACY, RELAXED, Capture, Stream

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
    require(stream.default != LEGACY, Status.STREAM_CAPTURE_UNSUPPORTED)
    require(not stream.capture, Status.ILLEGAL_STATE)
    stream.capture = Capture(stream, mode, graph, nodes_at(after, count))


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
    if capture.origin is not stream:
        raise capture.spoil(Status.STREAM_CAPTURE_UNMATCHED)
    is_own = capture.mode == RELAXED or capture.thread == threading.get_ident()
    require(is_own, Status.STREAM_CAPTURE_WRONG_THREAD)
    if status := capture.close():
        capture.graph.destroy()
        raise Refusal(status)
    raw.put_if_wanted(out, "P", capture.graph.handle)


@entry("cuStreamIsCapturing cudaStreamIsCapturing")
def is_capturing(stream: Stream, out: int) -> None:
    raw.put(out, "i", 0 if not stream.capture else 1 if stream.capture.valid else 2)


@entry("cuThreadExchangeStreamCaptureMode cudaThreadExchangeStreamCaptureMode")
def exchange_mode(place: int) -> None:
    (mode,) = raw.get(place, "I")
    require(mode <= RELAXED)
    raw.put(place, "I", thread.capture_mode)
    thread.capture_mode = mode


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
