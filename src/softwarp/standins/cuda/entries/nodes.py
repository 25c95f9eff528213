"""The kinds of node that a graph can have. Each is described once, by a function that reads it."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar

from softwarp.standins.cuda import raw
from softwarp.standins.cuda.allocations import Kind, allocate
from softwarp.standins.cuda.api import entry, extend_parameters
from softwarp.standins.cuda.entries import copies
from softwarp.standins.cuda.entries.graphs import nodes_at
from softwarp.standins.cuda.entries.launches import driver_launch, runtime_launch
from softwarp.standins.cuda.entries.pools import Allocate, Free
from softwarp.standins.cuda.events import Event, RecordEvent, WaitForEvent
from softwarp.standins.cuda.graphs import Child, Executable, Graph, Node, steps_of
from softwarp.standins.cuda.launch import Launch
from softwarp.standins.cuda.libraries import Function, registered_functions
from softwarp.standins.cuda.status import Refusal, Status, require
from softwarp.standins.cuda.work import Box, Fill, HostCall, Work

Describe = Callable[..., Work]
SomeWork = TypeVar("SomeWork", bound=Work)
_SIZE_TO_ALLOCATE = 104  # its offset in a node's parameters; the address follows
_UNION = 16  # where the parameters begin, in those of any kind


def _register(
    prefixes: str, describe: Describe, add: str, change: str = "", later: str = ""
) -> None:
    """The functions that add such a node, and that change it before and after instantiation."""

    def add_node(out: int, graph: Graph, after: int, count: int, *args: Any) -> None:
        require(out)
        raw.put(out, "P", Node(graph, describe(*args), nodes_at(after, count)).handle)

    def change_node(node: Node, *args: Any) -> None:
        work = describe(*args)
        require(work.NODE_TYPE == node.work.NODE_TYPE)
        node.work = work

    def change_executable(executable: Executable, node: Node, *args: Any) -> None:
        work = describe(*args)
        require(node in executable.steps and work.NODE_TYPE == node.work.NODE_TYPE)
        executable.steps[node] = steps_of(work)
        if isinstance(work, Child):
            executable.retain(work.graph.all_objects())
            work.graph.destroy()

    functions: list[Callable[..., None]] = [add_node, change_node, change_executable]
    for function, name in zip(functions, (add, change, later), strict=True):
        names = [f"{prefix}Graph{name}" for prefix in prefixes.split() if name]
        entry(" ".join(names))(extend_parameters(function, describe))


def _kind(
    prefixes: str, kind: str, describe: Describe, suffix: str = "", verb: str = "Params"
) -> None:
    change = f"{kind}NodeSet{verb}{suffix}"
    _register(prefixes, describe, f"Add{kind}Node{suffix}", change, f"Exec{change}")


def _driver_kernel(parameters: int) -> Work:
    handle, *sizes, pointers, extra = raw.get(parameters, "P7IPP")
    function = Function.find(handle or raw.get(parameters, "P7IPPP")[-1])
    return driver_launch(function, sizes, pointers, extra)


def _runtime_kernel(parameters: int) -> Work:
    stub, grid, block, shared, pointers = raw.get(parameters, "P12s12sIP")
    return runtime_launch(stub, grid, block, pointers, shared)


def _fill(parameters: int) -> Work:
    target, pitch, value, size, width, height = raw.get(parameters, "PNIINN")
    return Fill(Box(target, pitch), value, size, (width, height, 1))


def _host_call(parameters: int) -> Work:
    return HostCall(*raw.get(parameters, "PP"))


def _child(graph: Graph) -> Work:
    return Child(graph)


def _wait(event: Event) -> Work:
    return WaitForEvent(event)


def _record(event: Event) -> Work:
    return RecordEvent(event)


def _allocate(parameters: int) -> Work:
    allocation = allocate(Kind.DEVICE, *raw.get(parameters + _SIZE_TO_ALLOCATE, "N"))
    raw.put(parameters + _SIZE_TO_ALLOCATE + 8, "P", allocation.address)
    return Allocate(allocation)


def _free(address: int) -> Work:
    return Free(address)


def _nothing() -> Work:
    return Work()


def _any_kind(kernel: Describe, copy: Describe) -> Describe:
    def describe(parameters: int) -> Work:
        kinds: dict[int, Callable[[], Work]] = {
            0: lambda: kernel(inner),
            1: lambda: copy(inner + 16),
            2: lambda: _fill(inner),
            3: lambda: _host_call(inner),
            4: lambda: Child(Graph.find(first)),
            5: Work,
            6: lambda: WaitForEvent(Event.find(first)),
            7: lambda: RecordEvent(Event.find(first)),
            10: lambda: _allocate(inner),
            11: lambda: Free(first),
        }
        inner, (kind, first) = parameters + _UNION, raw.get(parameters, "i12xP")
        if kind not in kinds:
            raise raw.unsupported(f"a graph's node of type {kind}")
        return kinds[kind]()

    return describe


def _register_any_kind(prefix: str, describe: Describe, newer: str) -> None:
    _register(prefix, describe, "AddNode", "NodeSetParams", "ExecNodeSetParams")

    @entry(newer)
    def add(out: int, graph: Graph, after: int, edges: int, count: int, parameters: int) -> None:
        require(out)
        raw.put(out, "P", Node(graph, describe(parameters), nodes_at(after, count)).handle)


_kind("cu", "Kernel", _driver_kernel)
_kind("cu", "Kernel", _driver_kernel, "_v2")
_kind("cuda", "Kernel", _runtime_kernel)
_kind("cu", "Memcpy", copies.copy_described_volume)
_kind("cuda", "Memcpy", copies.copy_volume)
_kind("cuda", "Memcpy", copies.copy, "1D")
_kind("cuda", "Memcpy", copies.copy_to_symbol, "ToSymbol")
_kind("cuda", "Memcpy", copies.copy_from_symbol, "FromSymbol")
_kind("cu cuda", "Memset", _fill)
_kind("cu cuda", "Host", _host_call)
_kind("cu cuda", "EventWait", _wait, verb="Event")
_kind("cu cuda", "EventRecord", _record, verb="Event")
_register("cu cuda", _child, "AddChildGraphNode", later="ExecChildGraphNodeSetParams")
_register("cu cuda", _allocate, "AddMemAllocNode")
_register("cu cuda", _free, "AddMemFreeNode")
_register("cu cuda", _nothing, "AddEmptyNode")
_of_driver = _any_kind(_driver_kernel, copies.copy_described_volume)
_register("cu", _of_driver, "", "NodeSetParams_v2")
_register_any_kind("cu", _of_driver, "cuGraphAddNode_v2 cuGraphAddNode_v3")
_register_any_kind("cuda", _any_kind(_runtime_kernel, copies.copy_volume), "cudaGraphAddNode_v2")


def _work_of(node: Node, *kinds: type[SomeWork]) -> SomeWork:
    if not isinstance(node.work, kinds):
        raise Refusal(Status.INVALID_VALUE)
    return node.work


@entry("cuGraphNodeGetType cudaGraphNodeGetType")
def get_type(node: Node, out: int) -> None:
    raw.put(out, "i", node.work.NODE_TYPE)


def _put_kernel(out: int, launch: Launch, handle: int) -> None:
    """The arguments are a copy, which lasts as long as the node's launch."""
    if launch.listed is None:
        values = ctypes.create_string_buffer(launch.arguments)
        addresses = [ctypes.addressof(values) + offset for offset, _ in launch.function.layout]
        launch.listed = values, (ctypes.c_uint64 * len(addresses))(*addresses)
    grid, block, shared, *_ = launch.configuration
    raw.put(out, "P7IPP", handle, *grid, *block, shared, ctypes.addressof(launch.listed[1]), 0)


@entry("cuGraphKernelNodeGetParams")
def get_kernel(node: Node, out: int) -> None:
    _put_kernel(out, _work_of(node, Launch), _work_of(node, Launch).function.handle)


@entry("cuGraphKernelNodeGetParams_v2")
def get_kernel_and_context(node: Node, out: int) -> None:
    get_kernel(node, out)
    raw.put(out + 56, "PP", _work_of(node, Launch).function.handle, 0)


@entry("cudaGraphKernelNodeGetParams")
def get_stub(node: Node, out: int) -> None:
    launch = _work_of(node, Launch)
    stubs = (stub for stub, known in registered_functions.items() if known is launch.function)
    _put_kernel(out, launch, next(stubs, launch.function.handle))


@entry("cuGraphMemsetNodeGetParams cudaGraphMemsetNodeGetParams")
def get_fill(node: Node, out: int) -> None:
    fill = _work_of(node, Fill)
    value, size = int.from_bytes(fill.pattern, "little"), len(fill.pattern)
    raw.put(out, "PNIINN", *fill.target[:2], value, size, fill.extent[0] // size, fill.extent[1])


@entry("cuGraphHostNodeGetParams cudaGraphHostNodeGetParams")
def get_host_call(node: Node, out: int) -> None:
    call = _work_of(node, HostCall)
    raw.put(out, "PP", call.function, *call.args)


@entry("cuGraphChildGraphNodeGetGraph cudaGraphChildGraphNodeGetGraph")
def get_child(node: Node, out: int) -> None:
    raw.put(out, "P", _work_of(node, Child).graph.handle)


@entry("cuGraphEventWaitNodeGetEvent cudaGraphEventWaitNodeGetEvent")
def get_awaited_event(node: Node, out: int) -> None:
    raw.put(out, "P", _work_of(node, WaitForEvent).event.handle)


@entry("cuGraphEventRecordNodeGetEvent cudaGraphEventRecordNodeGetEvent")
def get_recorded_event(node: Node, out: int) -> None:
    raw.put(out, "P", _work_of(node, RecordEvent).event.handle)
