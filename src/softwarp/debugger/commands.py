"""cuda-gdb's commands. Each is a method, whose docstring is its help."""

import math
import re
from collections.abc import Callable, Iterator

from softwarp.abi.debugging import Reason
from softwarp.debugger import c_types, goals, listings, tables
from softwarp.debugger.breakpoints import Breakpoint
from softwarp.debugger.c_types import Array, Pointer
from softwarp.debugger.kernels import Frame
from softwarp.debugger.launches import Thread, Triple, coordinates
from softwarp.debugger.session import Event, Session
from softwarp.debugger.values import Unknown, Value, number
from softwarp.errors import DebuggerError

_SHORT_NAMES = {
    "b": "break", "r": "run", "c": "continue", "s": "step", "n": "next", "si": "stepi",
    "p": "print", "d": "delete", "bt": "backtrace", "where": "backtrace", "f": "frame",
    "l": "list", "i": "info", "q": "quit", "exit": "quit", "h": "help",
}  # fmt: skip
TOPICS = ("args", "breakpoints", "cuda threads", "locals", "registers")
_UNITS = {"b": 1, "h": 2, "w": 4, "g": 8}


class Quit(Exception):
    pass


def _completed(word: str, choices: tuple[str, ...], kind: str) -> str:
    """As in gdb, any beginning will do that only one has."""
    matches = [word] if word in choices else [each for each in choices if each.startswith(word)]
    if len(matches) != 1:
        problem, listed = ("Ambiguous", matches) if matches else ("Undefined", choices)
        raise DebuggerError(f'{problem} {kind}: "{word}". Try: {", ".join(listed)}.')
    return matches[0]


def _count(text: str, default: int = 1) -> int:
    if not re.fullmatch(r"\d{0,9}", text, re.ASCII):
        raise DebuggerError(f"`{text}` is not a number")
    return int(text or default)


def _formatted(text: str) -> tuple[str, str]:
    """The expression, and what follows a leading slash."""
    letters, _, rest = text.partition(" ")
    return (rest.strip(), letters[1:]) if text.startswith("/") else (text, "")


def _index(text: str | None, sizes: Triple, current: int, what: str) -> int:
    if text is None:
        return current
    given = [_count(each.strip(), 0) for each in text.strip("()").split(",")]
    place = [*given, *coordinates(current, sizes)[len(given) :]]
    if len(given) > 3 or any(map(int.__ge__, place, sizes)):
        raise DebuggerError(
            f"there is no {what} {text}: the launch has {' x '.join(map(str, sizes))}"
        )
    return sum(at * math.prod(sizes[:axis]) for axis, at in enumerate(place))


class Commands:
    def __init__(self, session: Session, show: Callable[[str], None], file: str | None) -> None:
        """`file` is where a line is if no other is named, until a kernel stops."""
        self._session, self._show, self._file = session, show, file
        self._listed_to: int | None = None

    @classmethod
    def names(cls) -> tuple[str, ...]:
        return tuple(name[3:].replace("_", "-") for name in vars(cls) if name.startswith("do_"))

    @classmethod
    def name_in(cls, line: str) -> tuple[str, str]:
        """With the rest of the line."""
        word, rest = re.findall(r"(?s)\s*([\w-]*)(.*)", line)[0]
        return _SHORT_NAMES.get(word) or _completed(
            word or rest, cls.names(), "command"
        ), rest.strip()

    def execute(self, line: str) -> None:
        name, rest = self.name_in(line)
        getattr(self, f"do_{name.replace('-', '_')}")(rest)

    # Running.

    def _report(self, event: Event, before: Frame | None = None) -> None:
        self._listed_to = None
        if event.message:
            self._show(event.message)
        if event.reason is None or not (focus := self._session.focus).frames:
            return
        self._file = focus.frame.spot.file
        is_step = before and event.reason is Reason.ARRIVED
        if not is_step:
            self._show(f"[Switching focus to CUDA {focus}]")
        if not (
            before
            and is_step
            and (before.depth, before.spot[0]) == (focus.frame.depth, focus.frame.spot[0])
        ):
            self._show(listings.heading(focus))
        self._show(listings.current_line(focus.frame))

    def _step(self, goal: Callable[[Frame], goals.Marks], times: str) -> None:
        for _ in range(_count(times)):
            before = self._session.focus.frame
            self._report(event := self._session.step(goal), before)
            if event.reason is not Reason.ARRIVED:
                return

    def do_run(self, text: str) -> None:
        """run: starts the program, from its beginning"""
        if text:
            raise DebuggerError("the program's arguments go after `--` in `softwarp debug`")
        self._session.start()
        self._report(self._session.resume())

    def do_continue(self, text: str) -> None:
        """continue [N]: goes on to the next stop, or to the Nth"""
        for _ in range(_count(text)):
            self._report(self._session.resume())

    def do_step(self, text: str) -> None:
        """step [N]: runs the thread to another line, also in a function that it calls"""
        self._step(goals.any_line, text)

    def do_next(self, text: str) -> None:
        """next [N]: runs the thread to another line, past any calls"""
        self._step(goals.next_line, text)

    def do_stepi(self, text: str) -> None:
        """stepi [N]: runs one instruction"""
        self._step(goals.next_instruction, text)
        if self._session.is_stopped and (focus := self._session.focus).frames:
            shown = listings.instruction(focus.frames[0], focus.frames[0].point)
            if shown != listings.current_line(focus.frame):
                self._show(shown)

    def do_finish(self, text: str) -> None:
        """finish: runs the thread until the selected frame has returned"""
        focus = self._session.focus
        if focus.frame is focus.frames[-1]:
            raise DebuggerError('"finish" not meaningful in the outermost frame.')
        self._show(f"Run till exit from {listings.heading(focus)}")
        self._step(goals.caller, "")

    def do_kill(self, text: str) -> None:
        """kill: ends the program"""
        self._session.close()

    def do_quit(self, text: str) -> None:
        """quit: ends the program and the debugger"""
        raise Quit

    # Breakpoints.

    def _with_file(self, location: str) -> str:
        if location.isdecimal() and not self._file:
            raise DebuggerError("name the file too, as in FILE:LINE")
        return f"{self._file}:{location}" if location.isdecimal() else location

    def do_break(self, text: str) -> None:
        """break [FILE:]LINE | FUNCTION | *POSITION [if CONDITION]: stops there"""
        location, *condition = re.split(r"(?:^|\s+)if\b\s*", text, maxsplit=1)
        if condition == [""]:
            raise DebuggerError("`if` needs a condition")
        location = self._with_file(location or str(self._session.focus.frame.spot.line))
        added = self._session.add_breakpoint(location, *condition)
        self._show(f"Breakpoint {added.number} at {added}")

    def do_watch(self, text: str) -> None:
        """watch VARIABLE | ADDRESS: stops after any thread has changed it"""
        added = self._session.add_watchpoint(text.removeprefix("-l "))
        self._show(f"Watchpoint {added.number}: {added}")

    def do_delete(self, text: str) -> None:
        """delete [N...]: removes these breakpoints and watchpoints, or all"""
        known = self._session.breakpoints
        for each in [*map(_count, text.split())] or [*known]:
            if not known.pop(each, None):
                raise DebuggerError(f"No breakpoint number {each}.")

    # Looking.

    def do_print(self, text: str) -> None:
        """print[/x] EXPRESSION: shows a C expression. `p[0]@8` is 8 elements, `$r1` a register"""
        focus, history, (text, letter) = (
            self._session.focus,
            self._session.history,
            _formatted(text),
        )
        try:
            value = focus.settled(focus.value(text or "$"))
        except Unknown as unknown:
            self._show(f"{text} = {unknown}")
            return
        prefix = f"({value.type.name}) " * (isinstance(value.type, Pointer) and not letter)
        self._show(f"${len(history) + 1} = {prefix}{focus.text(value, letter)}")
        history.append(value)

    def do_x(self, text: str) -> None:
        """x[/NFU] ADDRESS: shows N units (b, h, w or g) of memory, as x, d, u or f"""
        focus, (text, letters) = self._session.focus, _formatted(text)
        count, rest = re.findall(r"(\d*)(.*)", letters)[0]
        size = next((size for unit, size in _UNITS.items() if unit in rest), 4)
        letter = re.sub("[bhwg]", "", rest) or "x"
        element = c_types.Scalar(
            "", size, c_types.Kind.FLOAT if letter == "f" else c_types.Kind.SIGNED
        )
        if letter == "f" and size == 1:
            raise DebuggerError("no float has one byte")
        address = focus.evaluate(focus.place_in_memory(text).address)
        shown = focus.text(
            Value(Array(element, _count(count) or 1), number(address)), letter.strip("f")
        )
        self._show(f"{address:#x}: {shown}")

    def do_lanes(self, text: str) -> None:
        """lanes[/x] EXPRESSION: shows it for each thread of the warp"""
        self._show(tables.lanes(self._session, *_formatted(text)))

    def do_who_wrote(self, text: str) -> None:
        """who-wrote VARIABLE | ADDRESS: names the line and the thread of the last store"""
        self._show(tables.last_writer(self._session, text))

    def do_info(self, text: str) -> None:
        """info args | breakpoints | cuda threads | locals | registers [NAME...]"""
        word, _, rest = text.partition(" ")
        topic = _completed(
            " ".join(text.split()) if word == "cuda" else word, TOPICS, "info command"
        )
        if topic == "cuda threads":
            self._show(tables.threads(self._session))
        elif topic == "breakpoints":
            self._show(self._breakpoints())
        elif topic == "registers":
            self._show(tables.table([*self._registers(rest.split())]) or "No register is set yet.")
        else:
            self._show(self._variables(parameters=topic == "args"))

    def _breakpoints(self) -> str:
        rows = [
            (
                str(n),
                "breakpoint" if isinstance(each, Breakpoint) else "watchpoint",
                str(each.hits),
                str(each),
            )
            for n, each in self._session.breakpoints.items()
        ]
        return (
            tables.table([("Num", "Type", "Hits", "What"), *rows])
            if rows
            else "No breakpoints or watchpoints."
        )

    def _variables(self, *, parameters: bool) -> str:
        focus = self._session.focus
        if not focus.frame.spot.scopes:
            return "No symbol table info available. Try `info registers`."
        found = focus.names.variables(parameters=parameters)
        lines = "\n".join(f"{name} = {focus.text(value)}" for name, value in found)
        return lines or ("No arguments." if parameters else "No locals.")

    def _registers(self, names: list[str]) -> Iterator[tuple[str, str, str]]:
        focus = self._session.focus
        chosen = [(name, focus.names.value(f"${name.lstrip('$%')}")) for name in names]
        for name, value in chosen or focus.names.registers():
            if not (bits := focus.text(value, "x")).startswith("<") or names:
                yield name, bits, focus.text(value)

    def do_backtrace(self, text: str) -> None:
        """backtrace: shows the thread's calls"""
        focus = self._session.focus
        lines = (f"#{i}  {listings.heading(focus.at(i))}" for i in range(len(focus.frames)))
        self._show("\n".join(lines) or "No stack.")

    def _select(self, index: int, problem: str) -> None:
        focus = self._session.focus
        if not 0 <= index < len(focus.frames):
            raise DebuggerError(problem if focus.frames else "No stack.")
        focus.selected, self._listed_to, self._file = index, None, focus.frames[index].spot.file
        self._show(f"#{index}  {listings.heading(focus)}\n{listings.current_line(focus.frame)}")

    def do_frame(self, text: str) -> None:
        """frame [N]: selects a call"""
        self._select(_count(text, self._session.focus.selected), f"No frame at level {text}.")

    def do_up(self, text: str) -> None:
        """up [N]: selects the caller"""
        self._select(self._session.focus.selected + _count(text), "There is no caller so far up.")

    def do_down(self, text: str) -> None:
        """down [N]: selects the callee"""
        self._select(self._session.focus.selected - _count(text), "There is no callee so far down.")

    def do_list(self, text: str) -> None:
        """list [[FILE:]LINE[,LAST]]: shows the source around a line, or what follows"""
        focus = self._session.focus if self._session.is_stopped else None
        file, _, lines = text.rpartition(":")
        middle, _, last = lines.partition(",")
        line = _count(middle, focus.frame.spot.line if focus and focus.frames else 1)
        first = max(line - (0 if last else listings.LISTED // 2), 1)
        if not text and self._listed_to:
            first = self._listed_to + 1
        if not (file := file or self._file or ""):
            raise DebuggerError("name the file too, as in FILE:LINE")
        end = _count(last, first + listings.LISTED - 1)
        self._show(listings.source(file, first, end, focus.launch.kernel.module if focus else None))
        self._file, self._listed_to = file, end

    def do_disassemble(self, text: str) -> None:
        """disassemble: shows the function's instructions, with positions for `break *`"""
        self._show(listings.instructions(self._session.focus.frame))

    def do_cuda(self, text: str) -> None:
        """cuda [block X[,Y,Z]] [thread X[,Y,Z]]: shows the focus, or moves it"""
        focus, launch, place = (
            self._session.focus,
            self._session.focus.launch,
            r"(\([\d, ]+\)|[\d,]+)",
        )
        given = re.fullmatch(rf"(?:kernel\s*)?(?:block\s*{place}?\s*)?(?:thread\s*{place}?)?", text)
        if not given:
            raise DebuggerError("say `cuda block X`, `cuda thread X`, or both; X may be (X,Y,Z)")
        if not any(given.groups()):
            self._show(str(focus))
            return
        block = _index(given[1], launch.grid, focus.thread.block, "block")
        index = _index(
            given[2], launch.block, focus.thread.rank % math.prod(launch.block), "thread"
        )
        self._report(self._session.switch_to(Thread(block, index)) or Event(Reason.ARRIVED))

    def do_help(self, text: str) -> None:
        """help [COMMAND]"""
        names = [self.name_in(text)[0]] if text else self.names()
        self._show(
            "\n".join(getattr(self, f"do_{name.replace('-', '_')}").__doc__ for name in names)
        )
