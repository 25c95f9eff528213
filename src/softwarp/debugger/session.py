"""Runs the program from stop to stop. The prompt and the editor's adapter both drive this."""

import signal
from array import array
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

from softwarp.abi.debugging import MOST_WATCHPOINTS, NOBODY, Ask, Goal, Mark, Reason, Standing, Term
from softwarp.abi.kernels import LOCAL_WINDOW, SHARED_WINDOW, Fault
from softwarp.debugger import goals
from softwarp.debugger.breakpoints import Breakpoint, Stop, Watchpoint
from softwarp.debugger.c_types import Pointer, Scalar
from softwarp.debugger.expressions import Expressions
from softwarp.debugger.focus import Focus
from softwarp.debugger.kernels import Frame, Kernel
from softwarp.debugger.launches import Halted, Launch, Thread
from softwarp.debugger.names import Names
from softwarp.debugger.program import Command, Ended, Program
from softwarp.debugger.values import Formula, Piece, Value, either, number
from softwarp.devices.faults import plain_cause
from softwarp.errors import DebuggerError


class Event(NamedTuple):
    """Why the program is no longer running."""

    reason: Reason | None  # None if it has ended
    message: str = ""
    numbers: tuple[int, ...] = ()  # of the breakpoints, or else the program's status


class Session:
    def __init__(self, command: Command | None) -> None:
        self.command, self._has_failed = command, False
        self.breakpoints: dict[int, Breakpoint | Watchpoint] = {}
        self.history: list[Value] = []
        self.launches: dict[tuple[int, int], Launch] = {}  # by their processes and numbers
        self.program: Program | None = None
        self._focus: Focus | None = None
        self._numbers, self._reported = count(1), set[object]()
        self._never_compiled: set[str] = set()  # the kernels that have failed at full speed
        self._goals: dict[Launch, tuple[dict[Goal, int], goals.Marks | None]] = {}
        self._watched: dict[Launch, list[Watchpoint]] = {}

    @property
    def focus(self) -> Focus:
        if not self._focus:
            raise DebuggerError(
                "no kernel is stopped" if self.program else "The program is not being run."
            )
        return self._focus

    @focus.setter
    def focus(self, focus: Focus) -> None:
        self._focus = focus

    @property
    def is_stopped(self) -> bool:
        return self._focus is not None

    def look_at(self, launch: Launch, thread: Thread) -> Focus:
        return Focus(launch, thread, self.history)

    # Breakpoints.

    def add_breakpoint(self, location: str, condition: str = "") -> Breakpoint:
        added = Breakpoint(0, location, condition)
        if self._focus:
            for stop in added.stops_in(self._focus.launch.kernel):
                self._condition(added, self._focus.launch.kernel, stop)
        added.number = next(self._numbers)
        self.breakpoints[added.number] = added
        return added

    def add_watchpoint(self, text: str) -> Watchpoint:
        focus, place = self.focus, self.focus.place_in_memory(text)
        if not isinstance(place.type, Scalar | Pointer):
            raise DebuggerError(f"`{text}` has several values; watch one of them")
        if (
            sum(isinstance(each, Watchpoint) for each in self.breakpoints.values())
            == MOST_WATCHPOINTS
        ):
            raise DebuggerError(f"there can be at most {MOST_WATCHPOINTS} watchpoints")
        address = focus.evaluate(place.address)
        is_of_block = any(0 <= address - window < 2**31 for window in (SHARED_WINDOW, LOCAL_WINDOW))
        launch = focus.launch if is_of_block else None
        added = Watchpoint(next(self._numbers), text, place.type, address, focus.thread, launch)
        self.breakpoints[added.number] = added
        return added

    def _stops(self, kernel: Kernel) -> Iterator[tuple[Breakpoint, Stop]]:
        for each in list(self.breakpoints.values()):
            if isinstance(each, Breakpoint):
                yield from ((each, stop) for stop in each.stops_in(kernel))

    def _condition(self, breakpoint_: Breakpoint, kernel: Kernel, stop: Stop) -> Formula:
        def refuse(_: Formula) -> int:
            raise DebuggerError("a condition cannot use a value whose place or type varies")

        names = Names(Frame(kernel, stop.point, 0, stop.level), refuse)
        return Expressions(names, self.history).condition(breakpoint_.condition or "1")

    def _marks(self, kernel: Kernel, goal: goals.Marks | None) -> "array[int]":
        marks = array(
            "Q", map(goal, range(len(kernel.places))) if goal else bytes(8 * len(kernel.places))
        )
        conditions = dict.fromkeys(kernel.built_in_stops, number(1))
        for each, stop in self._stops(kernel):
            try:
                formula = self._condition(each, kernel, stop)
            except DebuggerError:  # which is told when it stops there
                formula = number(1)
            conditions[stop.point] = either(
                formula, number(1), conditions.get(stop.point, number(0))
            )
        for point, formula in conditions.items():
            marks[point] |= Mark.BREAKS | len(marks) << 32
            marks.extend((*formula, Term.END))
        return marks

    # Running.

    def start(self) -> Program:
        assert self.command
        self.close()
        self.program = Program(self.command)
        return self.program

    def kill(self) -> None:
        """Another thread may call this while the program runs."""
        if program := self.program:
            program.kill()

    def close(self) -> None:
        program, self.program, self._focus = self.program, None, None
        for each in (self.launches, self._goals, self._watched, self._reported):
            each.clear()
        if program:
            program.close()

    def interrupt(self) -> None:
        if self.program:
            self.program.interrupt()

    def resume(self) -> Event:
        if self._focus:
            self._goals.pop(self._focus.launch, None)
        return self._run_on()

    def step(self, goal: Callable[[Frame], goals.Marks]) -> Event:
        focus = self.focus
        return self._pursue(focus.thread, focus.frame, goal(focus.frame), is_step=True)

    def switch_to(self, thread: Thread) -> Event | None:
        """A thread that has not begun is run as far as the one in focus, which waits meanwhile."""
        focus = self.focus
        standing = focus.launch.standing(thread)
        if standing == Standing.EXITED:
            raise DebuggerError(f"{focus.launch.name_of(thread)} has exited")
        if standing != Standing.NOT_STARTED:
            self._focus = self.look_at(focus.launch, thread)
            return None
        if self._has_failed:
            raise DebuggerError(
                f"{focus.launch.name_of(thread)} had not begun when the kernel failed"
            )
        kernel = focus.launch.kernel
        frame = next(iter(focus.frames), Frame(kernel, kernel.functions[0].body.start, 1, 0))
        return self._pursue(thread, frame, goals.same_instruction(frame), is_step=False)

    def _pursue(self, thread: Thread, frame: Frame, marks: goals.Marks, *, is_step: bool) -> Event:
        goal = {Goal.BLOCK: thread.block, Goal.THREAD: thread.rank, Goal.DEPTH: frame.depth}
        self._goals[self.focus.launch] = goal | {Goal.IS_STEP: is_step}, marks
        return self._run_on()

    def _let_go(self, launch: Launch) -> None:
        goal, goal_marks = self._goals.get(launch, ({}, None))
        marks = self._marks(launch.kernel, goal_marks)
        watched = self._watched[launch] = [
            each
            for each in self.breakpoints.values()
            if isinstance(each, Watchpoint) and each.launch in (None, launch)
        ]
        launch.tell(Ask.MARK, marks)
        launch.tell(Ask.WATCH, (n for w in watched for n in (w.address, w.type.size, *w.thread)))
        is_wanted = any(marks) or watched or launch.kernel.name in self._never_compiled
        launch.resume(goal | {Goal.MAY_COMPILE: not is_wanted})

    def _run_on(self) -> Event:
        if not (program := self.program):
            raise DebuggerError("The program is not being run.")
        focus, self._focus = self._focus, None
        if focus:
            program.interrupted_at = None
            self._let_go(focus.launch)
        while isinstance(halt := program.next_event(), Halted):
            focus = self.look_at(halt.launch, halt.thread)
            if event := self._explain(halt, focus, program):
                self._focus = focus
                self._goals.pop(halt.launch, None)
                self._has_failed = halt.reason is Reason.FAULT
                return event
            self._let_go(halt.launch)
        return self._end(halt, program)

    def _end(self, ended: Ended, program: Program) -> Event:
        lines, running = self._findings(program), {each.kernel.name for each in program.launches()}
        self.close()
        if ended.was_interrupted:
            self._never_compiled |= running
            lines.append(
                "The program was killed: it was on the host, or in a kernel at full speed."
            )
            lines += ["If you `run` again, that kernel can be interrupted."] * bool(running)
        elif ended.status < 0:
            lines.append(f"Program terminated with signal {signal.strsignal(-ended.status)}.")
        else:
            how = f"with code {ended.status}" if ended.status else "normally"
            lines.append(f"[The program exited {how}]")
        lines += (
            f"No kernel that ran has code for breakpoint {each.number}, {each.location}."
            for each in self.breakpoints.values()
            if isinstance(each, Breakpoint) and each.is_unplaced and not ended.was_interrupted
        )
        return Event(None, "\n".join(lines), (ended.status,))

    def _findings(self, program: Program, process: int | None = None) -> list[str]:
        """Each only once."""
        found = {(f.kind, f.file, f.line, f.instruction): f for f in program.new_findings(process)}
        new = [f"{finding}\n" for key, finding in found.items() if key not in self._reported]
        self._reported |= found.keys()
        return new

    def _explain(self, halt: Halted, focus: Focus, program: Program) -> Event | None:
        """None if the user need not hear of it."""
        match reason := halt.reason:
            case Reason.STARTED:
                self.launches[halt.launch.process, halt.details[0]] = halt.launch
                return None
            case Reason.BREAKPOINT:
                return self._explain_breakpoint(focus)
            case Reason.WATCHPOINT:
                return self._explain_change(focus, *halt.details)
            case Reason.FINDING:
                findings = self._findings(program, halt.launch.process)
                return Event(reason, "\n".join(findings)) if findings else None
            case Reason.FAULT:
                return self._explain_fault(halt)
            case Reason.EXITED:
                return Event(reason, f"[{focus} has exited]")
            case Reason.STUCK:
                return Event(reason, f"[{focus} cannot come that far while others wait]")
        return Event(reason, "Interrupted." * (reason is Reason.INTERRUPTED))

    def _explain_breakpoint(self, focus: Focus) -> Event:
        frame, hit, lines = focus.frames[0], [], []
        for each, stop in self._stops(frame.kernel):
            try:
                if stop.point != frame.point or not focus.evaluate(
                    self._condition(each, frame.kernel, stop)
                ):
                    continue
            except DebuggerError as error:
                lines.append(f"Error in testing the condition of breakpoint {each.number}: {error}")
            each.hits, focus.selected = each.hits + 1, frame.level - stop.level
            hit.append(each.number)
        lines.append(
            f"Breakpoint {', '.join(map(str, hit))}" if hit else "The kernel called __brkpt()"
        )
        return Event(Reason.BREAKPOINT, "\n".join(lines), tuple(hit))

    def _explain_change(self, focus: Focus, index: int, *values: int) -> Event:
        watchpoint = self._watched[focus.launch][index]
        watchpoint.hits += 1
        old, new = (
            focus.text(Value(watchpoint.type, pieces=(Piece(0, 8, number(v)),))) for v in values
        )
        message = (
            f"Watchpoint {watchpoint.number}: {watchpoint}\nOld value = {old}\nNew value = {new}"
        )
        return Event(Reason.WATCHPOINT, message, (watchpoint.number,))

    def _explain_fault(self, halt: Halted) -> Event:
        kernel, text = halt.launch.kernel.name, array("Q", halt.details[1:]).tobytes()
        cause = plain_cause(
            Fault(halt.details[0]), text.partition(b"\0")[0].decode(errors="replace")
        )
        message = f"`{kernel}` failed: {cause.strip()}"
        if halt.thread.rank == NOBODY:
            self._never_compiled.add(kernel)
            message += "\nIt ran at full speed, so no thread is known. `run` again to stop in one."
        return Event(Reason.FAULT, message)
