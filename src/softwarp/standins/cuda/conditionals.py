"""Nodes of a graph that run one of their bodies, as a word that kernels set decides."""

import copy
import ctypes
import weakref
from enum import IntEnum

from softwarp.abi import core as records
from softwarp.devices.backend import Memory
from softwarp.host.word_functions import words_of
from softwarp.standins.cuda import nesting
from softwarp.standins.cuda.graphs import Condition, Graph, steps_of
from softwarp.standins.cuda.machine import current, machine
from softwarp.standins.cuda.status import require
from softwarp.standins.cuda.work import (
    CHILD,
    CONDITIONAL,
    COPY,
    EMPTY,
    FILL,
    KERNEL,
    Described,
    Work,
)

_SIZE = 4
_ALLOWED = (KERNEL, COPY, FILL, CHILD, EMPTY, CONDITIONAL)
_words: "weakref.WeakValueDictionary[int, Memory]" = weakref.WeakValueDictionary()


class Form(IntEnum):
    IF, WHILE, SWITCH = range(3)


def new_condition(graph: Graph, default: int | None) -> int:
    memory, reset = machine().backend.allocate(_SIZE), None
    if default is not None:
        sizes = {"width": _SIZE, "height": 1, "depth": 1, "value_size": _SIZE}
        reset = Described(records.Work(records.Task.FILL, memory.address, value=default, **sizes))
    _words[memory.address], graph.conditions[memory.address] = memory, Condition(memory, reset)
    return memory.address


class Conditional(Work):
    node_type = CONDITIONAL

    def __init__(self, handle: int, form: int, count: int) -> None:
        most = {Form.IF: 2, Form.WHILE: 1, Form.SWITCH: count}
        require(handle in _words and form in most and 1 <= count <= most[Form(form)])
        self._word, self._form, self._context = _words[handle], form, current()
        self.bodies = [Graph() for _ in range(count)]
        self.handles = words_of(body.handle for body in self.bodies)
        self._steps: list[list[Work]] = []

    def as_it_is_now(self) -> Work:
        now = copy.copy(self)
        now._steps = [
            [s for n in body.in_order() for s in steps_of(n.work)] for body in self.bodies
        ]
        require(all(step.node_type in _ALLOWED for steps in now._steps for step in steps))
        return now

    def step(self) -> records.Work:
        return nesting.step_for(self._context, self._run, is_repeated=True)

    def _value(self, stream: int) -> int:
        nesting.finish(stream)
        self._word.read(0, ctypes.addressof(value := ctypes.c_uint32()), _SIZE)
        return value.value

    def _run(self, stream: int) -> None:
        while True:
            value = self._value(stream)
            chosen = value if self._form == Form.SWITCH else int(not value)
            for work in self._steps[chosen] if chosen < len(self._steps) else ():
                (work._run if isinstance(work, Conditional) else work.issue)(stream)
            if self._form != Form.WHILE or not value:
                return
