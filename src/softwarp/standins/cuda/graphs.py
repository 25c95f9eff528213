"""Graphs of work."""

import ctypes
import graphlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from softwarp.devices.backend import Memory
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.work import ALLOCATE, CHILD, FREE, Work


class UserObject(Handled):
    """A program's own resource, which graphs keep alive."""

    UNKNOWN = Status.INVALID_VALUE

    def __init__(self, destructor: int, pointer: int, references: int) -> None:
        super().__init__()
        self.destructor, self.pointer, self.references = destructor, pointer, references

    def count(self, change: int) -> None:
        self.references += change
        if self.references <= 0 and self.is_live:
            self.destroy()
            ctypes.CFUNCTYPE(None, ctypes.c_void_p)(self.destructor)(self.pointer)


class Holder(Handled):
    """Of references to user objects."""

    UNKNOWN = Status.INVALID_VALUE

    def __init__(self) -> None:
        super().__init__()
        self.objects: Counter[UserObject] = Counter()

    def retain(self, objects: Counter[UserObject]) -> None:
        self.objects += objects
        for item, count in objects.items():
            item.count(count)

    def destroy(self) -> None:
        super().destroy()
        while self.objects:
            item, count = self.objects.popitem()
            item.count(-count)


class Condition(NamedTuple):
    """A word of device memory, whose address is its handle."""

    memory: Memory
    reset: Work | None


class Graph(Holder):
    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[Node] = []
        self.has_memory_nodes = False  # then it has one address for each, so it cannot be copied
        self.executable: Holder | None = None  # the latest
        self.conditions: dict[int, Condition] = {}  # by their handles

    def clone(self) -> "Graph":
        require(not (self.has_memory_nodes or self.conditions), Status.NOT_SUPPORTED)
        copy = Graph()
        copy.retain(self.objects)
        twins = {
            node: Node(copy, Child(node.work.graph) if isinstance(node.work, Child) else node.work)
            for node in self.nodes
        }
        for node, twin in twins.items():
            twin.after, twin.original = [twins[earlier] for earlier in node.after], node
        return copy

    def in_order(self) -> list["Node"]:
        try:
            return list(graphlib.TopologicalSorter({n: n.after for n in self.nodes}).static_order())
        except graphlib.CycleError:
            raise Refusal(Status.INVALID_VALUE) from None

    def all_resets(self) -> list[Work]:
        """What gives conditions their default values."""
        own = [each.reset for each in self.conditions.values() if each.reset]
        return own + [
            work for node in self.nodes for body in node.work.bodies for work in body.all_resets()
        ]

    def all_objects(self) -> Counter[UserObject]:
        children = (node.work.graph for node in self.nodes if isinstance(node.work, Child))
        return sum((child.all_objects() for child in children), self.objects.copy())

    def destroy(self) -> None:
        for node in self.nodes:
            node.destroy()
        super().destroy()


class Child(Work):
    node_type = CHILD

    def __init__(self, graph: Graph, is_moved: bool = False) -> None:
        self.graph = graph if is_moved else graph.clone()


def steps_of(work: Work) -> list[Work]:
    """With child graphs as they are now."""
    if not isinstance(work, Child):
        return [work.as_it_is_now()]
    return [step for node in work.graph.in_order() for step in steps_of(node.work)]


class Node(Handled):
    UNKNOWN = Status.INVALID_VALUE

    def __init__(self, graph: Graph, work: Work, after: Sequence["Node"] = ()) -> None:
        require(all(node.graph is graph for node in after) and len({*after}) == len(after))
        work.join(graph)
        graph.has_memory_nodes |= work.node_type in (ALLOCATE, FREE)
        super().__init__()
        self.graph: Graph = graph
        self.work, self.after = work, list(after)
        self.original: Node | None = None
        graph.nodes.append(self)

    def destroy(self) -> None:
        super().destroy()
        if isinstance(self.work, Child):
            self.work.graph.destroy()
        for body in self.work.bodies:
            body.destroy()
        self.work = Work()
