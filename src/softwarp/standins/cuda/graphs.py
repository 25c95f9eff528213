"""Graphs of work."""

import graphlib
from collections import Counter
from collections.abc import Sequence

from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.status import Refusal, Status, require
from softwarp.standins.cuda.work import HostCall, Work


class UserObject(Handled):
    """A program's own resource, which graphs keep alive."""

    UNKNOWN = Status.INVALID_VALUE

    def __init__(self, destructor: HostCall, references: int) -> None:
        super().__init__()
        self.destructor, self.references = destructor, references

    def count(self, change: int) -> None:
        self.references += change
        if self.references <= 0 and self.is_live:
            self.destroy()
            self.destructor.run()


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


class Graph(Holder):
    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[Node] = []

    def clone(self) -> "Graph":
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

    def topology(self) -> list[tuple[int, list[int]]]:
        index = {node: i for i, node in enumerate(self.nodes)}
        return [(n.work.NODE_TYPE, sorted(index[a] for a in n.after)) for n in self.nodes]

    def all_objects(self) -> Counter[UserObject]:
        children = (node.work.graph for node in self.nodes if isinstance(node.work, Child))
        return sum((child.all_objects() for child in children), self.objects.copy())

    def destroy(self) -> None:
        for node in self.nodes:
            node.destroy()
        super().destroy()


class Child(Work):
    NODE_TYPE = 4

    def __init__(self, graph: Graph) -> None:
        self.graph = graph.clone()


def steps_of(work: Work) -> list[Work]:
    """With child graphs as they are now."""
    if not isinstance(work, Child):
        return [work]
    return [step for node in work.graph.in_order() for step in steps_of(node.work)]


class Node(Handled):
    UNKNOWN = Status.INVALID_VALUE

    def __init__(self, graph: Graph, work: Work, after: Sequence["Node"] = ()) -> None:
        require(all(node.graph is graph for node in after))
        super().__init__()
        self.graph: Graph = graph
        self.work, self.after = work, list(after)
        self.original: Node | None = None
        graph.nodes.append(self)

    def destroy(self) -> None:
        super().destroy()
        if isinstance(self.work, Child):
            self.work.graph.destroy()
        self.work = Work()


class Executable(Holder):
    """A graph's work as it was, in an order that its edges allow."""

    def __init__(self, graph: Graph, flags: int) -> None:
        self.steps = {node: steps_of(node.work) for node in graph.in_order()}
        self.nodes, self.topology, self.flags = list(graph.nodes), graph.topology(), flags
        self.disabled: set[Node] = set()
        super().__init__()
        self.retain(graph.all_objects())

    def update(self, graph: Graph) -> bool:
        if graph.topology() != self.topology:
            return False
        for own, new in zip(self.nodes, graph.nodes, strict=True):
            self.steps[own] = steps_of(new.work)
        self.retain(graph.all_objects())
        return True

    def work(self) -> list[Work]:
        enabled = (steps for node, steps in self.steps.items() if node not in self.disabled)
        return [step for steps in enabled for step in steps]
