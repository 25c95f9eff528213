"""The kinds of node that a graph can have. Each is described once, by a function that reads it."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar

from softwarp.abi import core as records
from softwarp.abi.core import Task
from softwarp.host.word_functions import start_of
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import UInt, entry, extend_parameters
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda import work as kinds
from softwarp.standins.cuda.conditionals import Conditional, new_condition
from softwarp.standins.cuda.entries import copies
from softwarp.standins.cuda.entries.graphs import nodes_at
from softwarp.standins.cuda.entries.launches import driver_launch, runtime_launch
from softwarp.standins.cuda.executables import Executable, obstacle_between
from softwarp.standins.cuda.graph_memory import Allocate, Free
from softwarp.standins.cuda.graphs import Child, Graph, Node, steps_of
from softwarp.standins.cuda.launch import Launch
from softwarp.standins.cuda.libraries import Function, registered_functions
from softwarp.standins.cuda.machine import primary
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import Event
from softwarp.standins.cuda.work import Box, Work, event_work, fill_of, host_call

Describe = Callable[..., Work]
SomeWork = TypeVar("SomeWork", bound=Work)
_SIZE_TO_ALLOCATE = 104  # its offset in a node's parameters; the address follows
_UNION = 16  # where the parameters begin, in those of any kind


def _inherit(new: Work, old: Work) -> None:
    """A node's attributes are not among its parameters, so they stay."""
    if isinstance(new, Launch) and isinstance(old, Launch):
        new.cooperative = old.cooperative
        if "required_cluster" not in new.function.manifest:
            new.use_clusters(old.configuration.cluster)


def _register(
    prefixes: str, describe: Describe, add: str, change: str = "", later: str = ""
) -> None:
    """The functions that add such a node, and that change it before and after instantiation."""

    def add_node(out: int, graph: Graph, after: int, count: int, *args: Any) -> None:
        require(out)
        raw.put(out, "P", Node(graph, describe(*args), nodes_at(after, count)).handle)

    def change_node(node: Node, *args: Any) -> None:
        work = describe(*args)
        require(work.node_type == node.work.node_type)
        _inherit(work, node.work)
        node.work = work

    def change_executable(executable: Executable, node: Node, *args: Any) -> None:
        work = describe(*args)
        require(node in executable.places)
        outer, node_type, place = executable.places[node]
        require(node_type == work.node_type)
        old, new = executable.steps[outer][place], steps_of(work)
        _inherit(work, old[0] if old else work)
        require(len(old) == len(new) and not any(map(obstacle_between, old, new)))
        executable.steps[outer][place] = new
        executable.note_change()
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
    require(width and height)
    return fill_of(Box(target, pitch), value, size, (width, height, 1))


def _host_call(parameters: int) -> Work:
    return host_call(*raw.get(parameters, "PP"))


def _child(graph: Graph) -> Work:
    return Child(graph)


def _wait(event: Event) -> Work:
    return event_work(Task.AWAIT, event.handle)


def _record(event: Event) -> Work:
    return event_work(Task.RECORD, event.handle)


def _allocate(parameters: int) -> Work:
    device = primary(raw.get(parameters, "4i")[-1])
    work = Allocate(device, *raw.get(parameters + _SIZE_TO_ALLOCATE, "N"))
    raw.put(parameters + _SIZE_TO_ALLOCATE + 8, "P", work.address)
    return work


def _free(address: int) -> Work:
    return Free(address)


def _conditional(parameters: int) -> Work:
    work = Conditional(*raw.get(parameters, "QiI"))
    raw.put(parameters + 16, "P", start_of(work.handles))
    return work


@entry("cudaGraphConditionalHandleCreate")
def create_condition(out: int, graph: Graph, default: UInt, flags: UInt) -> None:
    require(flags <= 1)
    raw.put(out, "Q", new_condition(graph, default if flags else None))


@entry("cuGraphConditionalHandleCreate cudaGraphConditionalHandleCreate_v2")
def create_condition_in(out: int, graph: Graph, _context: int, default: UInt, flags: UInt) -> None:
    create_condition(out, graph, default, flags)


def _nothing() -> Work:
    return Work()


def _any_kind(kernel: Describe, copy: Describe) -> Describe:
    def describe(parameters: int) -> Work:
        readers: dict[int, Callable[[], Work]] = {
            kinds.KERNEL: lambda: kernel(inner),
            kinds.COPY: lambda: copy(inner + 16),
            kinds.FILL: lambda: _fill(inner),
            kinds.HOST_CALL: lambda: _host_call(inner),
            kinds.CHILD: lambda: Child(Graph.find(first), *raw.get(inner, "8xi")),
            kinds.EMPTY: Work,
            kinds.EVENT_WAIT: lambda: _wait(Event.find(first)),
            kinds.EVENT_RECORD: lambda: _record(Event.find(first)),
            kinds.ALLOCATE: lambda: _allocate(inner),
            kinds.FREE: lambda: Free(first),
            kinds.CONDITIONAL: lambda: _conditional(inner),
        }
        inner, (kind, first) = parameters + _UNION, raw.get(parameters, "i12xP")
        if kind not in readers:
            raise raw.unsupported(f"a graph's node of type {kind}")
        return readers[kind]()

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


def _step_of(node: Node, node_type: int) -> records.Work:
    require(node.work.node_type == node_type)
    return node.work.step()


def _work_of(node: Node, kind: type[SomeWork]) -> SomeWork:
    if not isinstance(node.work, kind):
        raise Refusal(Status.INVALID_VALUE)
    return node.work


@entry("cuGraphNodeGetType cudaGraphNodeGetType")
def get_type(node: Node, out: int) -> None:
    raw.put(out, "i", node.work.node_type)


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
    stubs = (
        stub for stub, known in registered_functions.copy().items() if known is launch.function
    )
    _put_kernel(out, launch, next(stubs, launch.function.handle))


@entry("cuGraphMemsetNodeGetParams cudaGraphMemsetNodeGetParams")
def get_fill(node: Node, out: int) -> None:
    fill = _step_of(node, kinds.FILL)
    place, size = (fill.target, fill.target_pitch), fill.value_size
    raw.put(out, "PNIINN", *place, fill.value, size, fill.width // size, fill.height)


@entry("cuGraphHostNodeGetParams cudaGraphHostNodeGetParams")
def get_host_call(node: Node, out: int) -> None:
    call = _step_of(node, kinds.HOST_CALL)
    raw.put(out, "PP", call.function, call.value)


@entry("cuGraphChildGraphNodeGetGraph cudaGraphChildGraphNodeGetGraph")
def get_child(node: Node, out: int) -> None:
    raw.put(out, "P", _work_of(node, Child).graph.handle)


@entry("cuGraphEventWaitNodeGetEvent cudaGraphEventWaitNodeGetEvent")
def get_awaited_event(node: Node, out: int) -> None:
    raw.put(out, "P", _step_of(node, kinds.EVENT_WAIT).event)


@entry("cuGraphEventRecordNodeGetEvent cudaGraphEventRecordNodeGetEvent")
def get_recorded_event(node: Node, out: int) -> None:
    raw.put(out, "P", _step_of(node, kinds.EVENT_RECORD).event)


@entry("cuGraphMemAllocNodeGetParams cudaGraphMemAllocNodeGetParams")
def get_allocation(node: Node, out: int) -> None:
    """It is pinned memory on a device, to which no other device has been given access."""
    region = _work_of(node, Allocate).allocation.region
    raw.put(
        out, f"4i{_SIZE_TO_ALLOCATE - 16}xNP", 1, 0, 1, region.device, region.size, region.address
    )


@entry("cuGraphMemFreeNodeGetParams cudaGraphMemFreeNodeGetParams")
def get_freed_address(node: Node, out: int) -> None:
    raw.put(out, "P", _work_of(node, Free).address)
