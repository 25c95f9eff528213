"""Graphs as a whole: their edges, their executable form, and the objects that they hold."""

from collections import Counter
from collections.abc import Sequence

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, UInt, entry
from softwarp.standins.cuda import graph_memory
from softwarp.standins.cuda.executables import Executable
from softwarp.standins.cuda.graphs import Graph, Holder, Node, UserObject
from softwarp.standins.cuda.machine import finish_all, gpu
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import Stream
from softwarp.standins.cuda.work import COPY, FILL, KERNEL

_USED_PEAK, _RESERVED_PEAK = 1, 3  # of CUgraphMem_attribute; each follows its present amount
_MOVE = 1  # a graph takes the caller's references

_ALL_INSTANTIATION_FLAGS = 0xF


def nodes_at(address: int, count: int) -> list[Node]:
    return [Node.find(handle) for handle in raw.get(address, f"{count}P")]


def _put_lists(count: int, edge_data: int, *lists: tuple[int, Sequence[Node]]) -> None:
    """Null arrays ask only how many there are. Every edge is of the default kind."""
    length = len(lists[0][1])
    if lists[0][0]:
        (room,) = raw.get(count, "N")
        length = min(length, room)
        for out, nodes in lists:
            raw.put(
                out, f"{room}P", *(node.handle for node in nodes[:room]), *[0] * (room - length)
            )
        raw.put_if_wanted(edge_data, f"{8 * length}x")
    raw.put(count, "N", length)


def _destroy(holder: Holder) -> None:
    if holder.objects:
        finish_all()
    holder.destroy()


@entry("cuGraphCreate cudaGraphCreate")
def create(out: int, flags: UInt) -> None:
    require(out and not flags)
    raw.put(out, "P", Graph().handle)


@entry("cuGraphDestroy cudaGraphDestroy")
def destroy(graph: Graph) -> None:
    _destroy(graph)


@entry("cuGraphClone cudaGraphClone")
def clone(out: int, graph: Graph) -> None:
    raw.put(out, "P", graph.clone().handle)


@entry("cuGraphNodeFindInClone cudaGraphNodeFindInClone")
def find_in_clone(out: int, original: Node, graph: Graph) -> None:
    twins = [node for node in graph.nodes if node.original is original]
    require(twins)
    raw.put(out, "P", twins[0].handle)


@entry("cuGraphDestroyNode cudaGraphDestroyNode")
def destroy_node(node: Node) -> None:
    require(not node.graph.has_memory_nodes, Status.NOT_SUPPORTED)
    node.graph.nodes.remove(node)
    for other in node.graph.nodes:
        other.after = [earlier for earlier in other.after if earlier is not node]
    node.destroy()


@entry("cuGraphAddDependencies cudaGraphAddDependencies")
def add_edges(graph: Graph, sources: int, targets: int, count: int) -> None:
    for source, target in zip(nodes_at(sources, count), nodes_at(targets, count), strict=True):
        require(source.graph is target.graph is graph and source not in (target, *target.after))
        target.after.append(source)


@entry("cuGraphAddDependencies_v2 cudaGraphAddDependencies_v2")
def add_described_edges(graph: Graph, sources: int, targets: int, data: int, count: int) -> None:
    """A full dependency satisfies every kind of edge."""
    add_edges(graph, sources, targets, count)


@entry("cuGraphRemoveDependencies cudaGraphRemoveDependencies")
def remove_edges(graph: Graph, sources: int, targets: int, count: int) -> None:
    require(not graph.has_memory_nodes, Status.NOT_SUPPORTED)
    for source, target in zip(nodes_at(sources, count), nodes_at(targets, count), strict=True):
        require(target.graph is graph and source in target.after)
        target.after.remove(source)


@entry("cuGraphRemoveDependencies_v2 cudaGraphRemoveDependencies_v2")
def remove_described_edges(graph: Graph, sources: int, targets: int, data: int, count: int) -> None:
    remove_edges(graph, sources, targets, count)


@entry("cuGraphGetNodes cudaGraphGetNodes")
def get_nodes(graph: Graph, out: int, count: int) -> None:
    _put_lists(count, 0, (out, graph.nodes))


@entry("cuGraphGetRootNodes cudaGraphGetRootNodes")
def get_roots(graph: Graph, out: int, count: int) -> None:
    _put_lists(count, 0, (out, [node for node in graph.nodes if not node.after]))


@entry("cuGraphGetEdges_v2 cudaGraphGetEdges_v2")
def get_described_edges(graph: Graph, sources: int, targets: int, data: int, count: int) -> None:
    edges = [(source, target) for target in graph.nodes for source in target.after]
    _put_lists(count, data, (sources, [s for s, _ in edges]), (targets, [t for _, t in edges]))


@entry("cuGraphGetEdges cudaGraphGetEdges")
def get_edges(graph: Graph, sources: int, targets: int, count: int) -> None:
    get_described_edges(graph, sources, targets, 0, count)


@entry("cuGraphNodeGetDependencies_v2 cudaGraphNodeGetDependencies_v2")
def get_described_sources(node: Node, out: int, data: int, count: int) -> None:
    _put_lists(count, data, (out, node.after))


@entry("cuGraphNodeGetDependencies cudaGraphNodeGetDependencies")
def get_sources(node: Node, out: int, count: int) -> None:
    get_described_sources(node, out, 0, count)


@entry("cuGraphNodeGetDependentNodes_v2 cudaGraphNodeGetDependentNodes_v2")
def get_described_targets(node: Node, out: int, data: int, count: int) -> None:
    _put_lists(count, data, (out, [other for other in node.graph.nodes if node in other.after]))


@entry("cuGraphNodeGetDependentNodes cudaGraphNodeGetDependentNodes")
def get_targets(node: Node, out: int, count: int) -> None:
    get_described_targets(node, out, 0, count)


@entry("cuGraphNodeGetContainingGraph cudaGraphNodeGetContainingGraph")
def get_graph_of(node: Node, out: int) -> None:
    raw.put(out, "P", node.graph.handle)


@entry("cuGraphInstantiateWithFlags cudaGraphInstantiate cudaGraphInstantiateWithFlags")
def instantiate_with_flags(out: int, graph: Graph, flags: int) -> None:
    require(out and flags <= _ALL_INSTANTIATION_FLAGS)
    raw.put(out, "P", Executable(graph, flags).handle)


@entry("cuGraphInstantiate cuGraphInstantiate_v2")
def instantiate(out: int, graph: Graph) -> None:
    instantiate_with_flags(out, graph, 0)


@entry("cuGraphInstantiateWithParams cudaGraphInstantiateWithParams")
def instantiate_and_report(out: int, graph: Graph, parameters: int) -> None:
    instantiate_with_flags(out, graph, *raw.get(parameters, "Q"))
    raw.put(parameters + 16, "Pi", 0, 0)  # no node failed


@entry("cuGraphExecGetFlags cudaGraphExecGetFlags")
def get_flags(executable: Executable, out: int) -> None:
    raw.put(out, "Q", executable.flags)


@entry("cuGraphExecDestroy cudaGraphExecDestroy")
def destroy_executable(executable: Executable) -> None:
    _destroy(executable)


@entry("cuGraphExecUpdate_v2 cudaGraphExecUpdate")
def update(executable: Executable, graph: Graph, outcome: int) -> None:
    verdict = executable.update(graph)
    raw.put_if_wanted(outcome, "iPP", *verdict)
    require(not verdict.obstacle, Status.GRAPH_EXEC_UPDATE_FAILURE)


@entry("cuGraphNodeSetEnabled cudaGraphNodeSetEnabled")
def enable_node(executable: Executable, node: Node, enabled: UInt) -> None:
    require(executable.types.get(node) in (KERNEL, COPY, FILL))
    (executable.disabled.discard if enabled else executable.disabled.add)(node)
    executable.note_change()


@entry("cuGraphNodeGetEnabled cudaGraphNodeGetEnabled")
def is_enabled(executable: Executable, node: Node, out: int) -> None:
    require(node in executable.steps)
    raw.put(out, "I", node not in executable.disabled)


@entry("cuGraphUpload cudaGraphUpload")
def upload(executable: Executable, stream: Stream) -> None:
    """Its kernels were compiled when they were added."""
    graph_memory.count_use(executable.memory_steps)


@entry("cuGraphLaunch cudaGraphLaunch")
def launch(executable: Executable, stream: Stream) -> None:
    executable.launch(stream)


@entry("cuDeviceGetGraphMemAttribute cudaDeviceGetGraphMemAttribute")
def get_memory_attribute(device: Int, number: UInt, out: int) -> None:
    usage = graph_memory.usages[gpu(device).ordinal]
    amounts = (graph_memory.used_on(device), usage.used_peak, usage.reserved, usage.reserved_peak)
    require(number < len(amounts))
    raw.put(out, "Q", amounts[number])


@entry("cuDeviceSetGraphMemAttribute cudaDeviceSetGraphMemAttribute")
def reset_memory_peak(device: Int, number: UInt, value: int) -> None:
    usage = graph_memory.usages[gpu(device).ordinal]
    require(number in (_USED_PEAK, _RESERVED_PEAK) and raw.get(value, "Q") == (0,))
    if number == _USED_PEAK:
        usage.used_peak = graph_memory.used_on(device)
    else:
        usage.reserved_peak = usage.reserved


@entry("cuDeviceGraphMemTrim cudaDeviceGraphMemTrim")
def trim_memory(device: Int) -> None:
    graph_memory.trim(gpu(device).ordinal)


@entry("cuUserObjectCreate cudaUserObjectCreate")
def create_object(out: int, pointer: int, destructor: int, references: UInt) -> None:
    require(out and destructor and references)
    raw.put(out, "P", UserObject(destructor, pointer, references).handle)


@entry("cuUserObjectRetain cudaUserObjectRetain")
def retain_object(item: UserObject, count: UInt) -> None:
    item.count(count)


@entry("cuUserObjectRelease cudaUserObjectRelease")
def release_object(item: UserObject, count: UInt) -> None:
    item.count(-count)


@entry("cuGraphRetainUserObject cudaGraphRetainUserObject")
def retain_in_graph(graph: Graph, item: UserObject, count: UInt, flags: UInt) -> None:
    graph.retain(Counter({item: count}))
    item.count(-count * (flags == _MOVE))


@entry("cuGraphReleaseUserObject cudaGraphReleaseUserObject")
def release_in_graph(graph: Graph, item: UserObject, count: UInt) -> None:
    require(count <= graph.objects[item])
    graph.objects[item] -= count
    item.count(-count)
