"""A graph's work as it was when it was instantiated, and how that is launched and updated."""

import ctypes
import threading
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from softwarp.abi import core as records
from softwarp.abi.core import Task
from softwarp.devices import observation
from softwarp.devices.observation import Watch
from softwarp.host.word_functions import start_of, words_of
from softwarp.standins.cuda import graph_memory, watched
from softwarp.standins.cuda.allocations import containing
from softwarp.standins.cuda.core import call, check, functions, native
from softwarp.standins.cuda.families import Parent
from softwarp.standins.cuda.graph_memory import MemoryWork
from softwarp.standins.cuda.graphs import Child, Graph, Holder, Node, steps_of
from softwarp.standins.cuda.launch import Launch
from softwarp.standins.cuda.machine import machine, retire
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import Event, Stream
from softwarp.standins.cuda.work import CONDITIONAL, COPY, FILL, Work
from softwarp.tools import observers

_AUTO_FREE = 1  # of CUgraphInstantiate_flags


class Obstacle(IntEnum):
    """The numbers of CUgraphExecUpdateResult."""

    NONE = 0
    TOPOLOGY = 2
    NODE_TYPE = 3
    PARAMETERS = 5
    FUNCTION = 7
    ATTRIBUTES = 8


class Verdict(NamedTuple):
    obstacle: Obstacle
    node: int = 0  # handles, in the new graph
    from_node: int = 0


def _place(address: int) -> int | None:
    """The device that owns it, or None for the host's memory."""
    region = containing(address)
    return region.device if region and region.kind == records.Kind.DEVICE else None


def obstacle_between(old: Work, new: Work) -> Obstacle:
    """What keeps a node of an executable graph from taking the new parameters."""
    if isinstance(old, Launch) and isinstance(new, Launch):
        if old.context is not new.context:
            return Obstacle.FUNCTION
        return Obstacle.ATTRIBUTES if old.cooperative != new.cooperative else Obstacle.NONE
    if old.node_type != new.node_type:
        return Obstacle.NODE_TYPE
    if old.node_type not in (COPY, FILL):
        return Obstacle.NONE
    before, after = old.step(), new.step()
    places = [(_place(before.target), _place(after.target))]
    places += [(_place(before.source), _place(after.source))]
    is_moved = any(None not in pair and pair[0] != pair[1] for pair in places)
    shapes = {(s.target_pitch, s.width, s.height, s.value_size) for s in (before, after)}
    is_reshaped = old.node_type == FILL and max(before.height, after.height) > 1 and len(shapes) > 1
    return Obstacle.PARAMETERS if is_moved or is_reshaped else Obstacle.NONE


def _places_within(node: Node, start: int) -> Iterator[tuple[Node, slice]]:
    """Where the node and those inside it stand among its steps."""
    yield node, slice(start, start + len(steps_of(node.work)))
    for inner in node.work.graph.in_order() if isinstance(node.work, Child) else ():
        yield from _places_within(inner, start)
        start += len(steps_of(inner.work))


class _Plan:
    """The words from which the core makes the nodes of one launch."""

    def __init__(self, executable: "Executable", guards: int) -> None:
        self.guards, self.launches = guards, list[Launch]()
        self.watches: list[tuple[Watch, Launch]] = []
        steps, edges = [records.Work(Task.AWAIT, event=executable.event)], list[int]()
        for reset in executable.resets:
            edges += [1, len(steps) - 1]
            steps.append(self._step(reset))
        ends: dict[Node, int] = {}
        start = len(steps) - 1
        for node, sources in executable.sources.items():
            after = [ends[source] for source in sources] or [start]
            # NVIDIA's own samples count on a condition being tested after all earlier nodes.
            after += ends.values() if executable.types[node] == CONDITIONAL else ()
            for work in executable.enabled_steps(node) or [Work()]:
                steps.append(self._step(work))
                edges += [len(after), *after]
                after = [len(steps) - 1]
            ends[node] = after[0]
        inner = {source for sources in executable.sources.values() for source in sources}
        leaves = [end for node, end in ends.items() if node not in inner] or [start]
        steps.append(records.Work(Task.RECORD, event=executable.event))
        self.steps = (records.Work * len(steps))(*steps)
        self.edges = words_of([*edges, len(leaves), *leaves])
        self._originals = steps  # which keep what the copies point to

    def _step(self, work: Work) -> records.Work:
        if not isinstance(work, Launch) or isinstance(work, Parent):
            step = work.step()
            step.label = step.label or observers.label_if_checked("a node")
            return step
        step, watch = work.describe()
        self.launches.append(work)
        self.watches += [(watch, work)] if watch else []
        return step

    def submit(self, stream: Stream) -> None:
        nodes, edges = words_of([0] * len(self.watches)), start_of(self.edges)
        status = native().submit_graph(
            stream.handle, self.steps, len(self.steps), edges, start_of(nodes)
        )
        for (watch, launch), node in zip(self.watches, nodes, strict=False):
            if node:
                watched.follow(node, watch, launch.context)
            else:
                watch.close()
        check(status)


class Executable(Holder):
    def __init__(self, graph: Graph, flags: int) -> None:
        is_taken = graph.executable and graph.executable.is_live
        require(not (graph.has_memory_nodes and is_taken), Status.NOT_SUPPORTED)
        self.sources = {node: list(node.after) for node in graph.in_order()}
        self.steps = {node: steps_of(node.work) for node in self.sources}
        self.types = {node: node.work.node_type for node in graph.nodes}  # in the order of creation
        # The nodes of child graphs can be changed too.
        self.places = {
            inner: (node, inner.work.node_type, place)
            for node in self.sources
            for inner, place in _places_within(node, 0)
        }
        self.resets = graph.all_resets()
        self.flags, self.disabled = flags, set[Node]()
        self.event = 0  # the end of its latest launch, for which the next one waits
        self._plan: _Plan | None = None
        self._launching = threading.RLock()
        super().__init__()
        self.retain(graph.all_objects())
        graph.executable = self
        self.note_change()

    def note_change(self) -> None:
        every = (step for steps in self.steps.values() for step in steps)
        self.memory_steps = [step for step in every if isinstance(step, MemoryWork)]
        self._plan = None

    def enabled_steps(self, node: Node) -> list[Work]:
        return [] if node in self.disabled else self.steps[node]

    def _compare(self, own: Node, new: Node, twins: dict[Node, Node]) -> Verdict:
        if len(self.sources[own]) != len(new.after):
            return Verdict(Obstacle.TOPOLOGY, new.handle)
        for source, new_source in zip(self.sources[own], new.after, strict=True):
            if twins[source] is not new_source:
                return Verdict(Obstacle.TOPOLOGY, new.handle, new_source.handle)
        if self.types[own] != new.work.node_type:
            return Verdict(Obstacle.NODE_TYPE, new.handle)
        if len(steps := steps_of(new.work)) != len(self.steps[own]):
            return Verdict(Obstacle.TOPOLOGY, new.handle)
        obstacles = filter(None, map(obstacle_between, self.steps[own], steps))
        return Verdict(next(obstacles, Obstacle.NONE), new.handle)

    def update(self, graph: Graph) -> Verdict:
        """Nodes are paired in the order in which they were made."""
        if len(graph.nodes) != len(self.types):
            return Verdict(Obstacle.TOPOLOGY)
        twins = dict(zip(self.types, graph.nodes, strict=True))
        for own, new in twins.items():
            if (verdict := self._compare(own, new, twins)).obstacle:
                return verdict
        self.steps |= {own: steps_of(new.work) for own, new in twins.items()}
        self.retain(graph.all_objects())
        self.note_change()
        return Verdict(Obstacle.NONE)

    def _in_a_row(self) -> list[Work]:
        return [step for node in self.sources for step in self.enabled_steps(node)]

    def launch(self, stream: Stream) -> None:
        if capture := stream.capture:
            if self.memory_steps:
                raise capture.spoil()
            for work in (*self.resets, *self._in_a_row()):
                stream.enqueue(work)
            return
        with self._launching:
            if not native().object(records.Handled.EVENT, self.event):
                made = ctypes.c_uint64()
                call("cuEventCreate", ctypes.byref(made), Event.DISABLE_TIMING)
                self.event = made.value
            graph_memory.allocate_and_free(self.memory_steps, bool(self.flags & _AUTO_FREE))
            self._submit(stream)
            graph_memory.count_use(self.memory_steps)

    def _submit(self, stream: Stream) -> None:
        plan, guards = self._plan, machine().backend.arena.guards
        if observation.current:  # each launch needs a watch of its own
            plan = _Plan(self, guards)
        elif not (plan and plan.guards == guards and plan.steps[0].event == self.event):
            plan = self._plan = _Plan(self, guards)
        plan.submit(stream)

    def destroy(self) -> None:
        super().destroy()
        functions("").cuEventDestroy_v2(self.event)  # which it may never have had
        retire(self.steps)
        self.steps = {}
        self.note_change()
