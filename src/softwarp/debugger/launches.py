"""One launch of the program, and what can be asked of it while it is stopped."""

import math
import socket
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from softwarp.abi.debugging import NOBODY, Ask, Goal, Halt, Problem, Reason, Standing, Term, Writer
from softwarp.debugger.kernels import Frame, Kernel
from softwarp.debugger.values import Formula, Unknown
from softwarp.errors import DebuggerError

Triple = tuple[int, ...]
_PROBLEMS = {
    Problem.UNSET: "<not set>",
    Problem.UNREADABLE: "<cannot access memory at address {:#x}>",
    Problem.NOT_KEPT: "<optimized out>",
    Problem.BY_ZERO: "<division by zero>",
    Problem.NO_SUCH_CALL: "<no thread is in focus>",
    Problem.TOO_DEEP: "<the expression is nested too deeply>",
}


class Thread(NamedTuple):
    block: int
    rank: int  # in the block, or NOBODY


class Halted(NamedTuple):
    launch: "Launch"
    reason: Reason
    thread: Thread
    details: Sequence[int]


class Store(NamedTuple):
    launch: int
    point: int
    thread: Thread
    is_intact: bool
    last_compiled_launch: int


def coordinates(index: int, sizes: Triple) -> Triple:
    return tuple(index // math.prod(sizes[:axis]) % sizes[axis] for axis in range(3))


def spelt(triple: Triple) -> str:
    return f"({','.join(map(str, triple))})"


class Incoming(NamedTuple):
    """It reads no further than it is asked to, so that a selector still sees the rest."""

    connection: socket.socket

    def read(self, size: int = 0, /) -> bytes:
        content = b""
        while len(content) < size and (more := self.connection.recv(size - len(content))):
            content += more
        return content


@dataclass(eq=False)
class Launch:
    connection: socket.socket
    process: int
    kernel: Kernel
    grid: Triple
    block: Triple

    def name_of(self, thread: Thread) -> str:
        block = f"block {spelt(coordinates(thread.block, self.grid))}"
        if thread.rank == NOBODY:
            return block
        return f"{block}, thread {spelt(coordinates(thread.rank, self.block))}"

    def tell(self, ask: Ask, words: Iterable[int] = ()) -> None:
        """A program that has been killed is noticed when its next words are due."""
        message = array("Q", [0, ask, *words])
        message[0] = len(message) - 1
        try:
            self.connection.sendall(message.tobytes())
        except OSError:
            return

    def _words(self, count: int) -> "array[int]":
        if len(content := Incoming(self.connection).read(8 * count)) < 8 * count:
            raise EOFError
        return array("Q", content)

    def _receive(self) -> "array[int]":
        return self._words(self._words(1)[0])

    def _ask(self, ask: Ask, *words: int) -> "array[int]":
        self.tell(ask, words)
        try:
            return self._receive()
        except (EOFError, OSError):
            raise DebuggerError("the program has ended") from None

    def next_halt(self) -> Halted | None:
        """None once the launch has ended."""
        try:
            words = self._receive()
        except (EOFError, OSError):
            return None
        thread = Thread(words[Halt.BLOCK], words[Halt.THREAD])
        return Halted(self, Reason(words[Halt.REASON]), thread, words[Halt.DETAILS :])

    def resume(self, goal: dict[Goal, int]) -> None:
        self.tell(Ask.RESUME, (({Goal.THREAD: NOBODY} | goal).get(word, 0) for word in Goal))

    def evaluate(self, thread: Thread, depth: int, formula: Formula) -> int:
        problem, value = self._ask(Ask.EVALUATE, *thread, depth, *formula, Term.END)
        if problem:
            raise Unknown(_PROBLEMS[Problem(problem)].format(value))
        return value

    def frames(self, thread: Thread) -> list[Frame]:
        """Innermost first. There are none unless it has begun, and not yet exited."""
        calls = [point for point in self._ask(Ask.CALLS, *thread) if point != NOBODY]
        return [
            Frame(self.kernel, point, depth, level)
            for depth, point in enumerate(calls, 1)
            for level in range(len(self.kernel.spots(point)))
        ][::-1]

    def standings(self) -> tuple[int, dict[int, list[int]]]:
        """How many blocks have begun, and in the resident ones each thread's point or standing."""
        begun, *rest = array("q", self._ask(Ask.THREADS).tobytes())
        step = 1 + math.prod(self.block)
        return begun, {rest[at]: rest[at + 1 : at + step] for at in range(0, len(rest), step)}

    def standing(self, thread: Thread) -> int:
        begun, blocks = self.standings()
        if thread.block in blocks:
            return blocks[thread.block][thread.rank]
        return Standing.EXITED if thread.block < begun else Standing.NOT_STARTED

    def last_store(self, viewer: Thread, address: int) -> Store | None:
        if not (words := self._ask(Ask.WRITER, *viewer, address)):
            return None
        return Store(
            words[Writer.LAUNCH],
            words[Writer.POINT],
            Thread(words[Writer.BLOCK], words[Writer.THREAD]),
            bool(words[Writer.IS_INTACT]),
            words[Writer.COMPILED_LAUNCH],
        )
