"""Looks at one thread of a launch that is stopped."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy

from softwarp.abi.debugging import NOBODY
from softwarp.debugger.c_types import INT, LONG, SIZE, Pointer, Scalar
from softwarp.debugger.expressions import Expressions
from softwarp.debugger.kernels import Frame
from softwarp.debugger.launches import Launch, Thread
from softwarp.debugger.names import Names
from softwarp.debugger.printing import Printer
from softwarp.debugger.values import Formula, Unknown, Value, number
from softwarp.errors import DebuggerError


class Focus:
    """It lasts until the launch goes on."""

    def __init__(self, launch: Launch, thread: Thread, history: Sequence[Value]) -> None:
        self.launch, self.thread, self._history = launch, thread, history
        self.frames = launch.frames(thread) if thread.rank != NOBODY else []
        self.selected = next((i for i, frame in enumerate(self.frames) if frame.spot.is_users), 0)

    def __str__(self) -> str:
        return self.launch.name_of(self.thread)

    def at(self, selected: int) -> "Focus":
        other = copy(self)
        other.selected = selected
        return other

    @property
    def frame(self) -> Frame:
        if not self.frames:
            raise DebuggerError("no running thread is in focus; choose one with `cuda thread`")
        return self.frames[self.selected]

    @property
    def names(self) -> Names:
        """Without a thread, there are still the module's variables."""
        return Names(
            next(iter(self.frames[self.selected :]), Frame(self.launch.kernel, 0, 0, 0)),
            self.evaluate,
        )

    def evaluate(self, formula: Formula) -> int:
        return self.launch.evaluate(self.thread, self.frame.depth if self.frames else 0, formula)

    def value(self, text: str) -> Value:
        return Expressions(self.names, self._history).value(text)

    def text(self, value: Value, letter: str = "") -> str:
        return Printer(self.evaluate, letter).text(value)

    def settled(self, value: Value) -> Value:
        """The same, for any thread and at any time. An array or a record keeps only its place."""
        if isinstance(value.type, Scalar | Pointer):
            return Value(value.type, computed=number(self.evaluate(value.number)))
        if value.address:
            return Value(value.type, number(self.evaluate(value.address)))
        pieces = []
        for piece in value.pieces:
            with suppress(Unknown):
                pieces.append(piece._replace(bits=number(self.evaluate(piece.bits))))
        return Value(value.type, pieces=tuple(pieces))

    def place_in_memory(self, text: str) -> Value:
        """A variable means itself, and a pointer or a plain number what it points at."""
        value = self.value(text)
        if isinstance(value.type, Pointer):
            value = value.target() if value.type.target.size else Value(INT, value.number)
        elif not value.address and value.type in (LONG, SIZE):
            value = Value(INT, value.number)
        if not value.address:
            raise DebuggerError(f"`{text}` is not in memory")
        return Value(value.type, number(self.evaluate(value.address)))
