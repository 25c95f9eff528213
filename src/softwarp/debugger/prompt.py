"""Reads commands, with history and completion, and handles Ctrl-C."""

import glob
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from softwarp.debugger.commands import TOPICS, Commands
from softwarp.debugger.printing import MOST_ELEMENTS, parts
from softwarp.debugger.session import Session
from softwarp.errors import DebuggerError

_PROMPT = "(softwarp) "
_REPEATED = ("continue", "step", "next", "stepi", "up", "down")  # by an empty line


class Prompt:
    def __init__(self, session: Session, show: Callable[[str], None], file: str | None) -> None:
        self._session, self._show = session, show
        self._commands = Commands(session, show, file)

    def execute(self, line: str) -> bool:
        """Returns whether it went well."""
        try:
            self._commands.execute(line)
        except DebuggerError as error:
            self._show(str(error))
            return False
        return True

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        """Meanwhile Ctrl-C is for the program, and cannot cut a request short."""
        before = signal.signal(signal.SIGINT, lambda *_: self._session.interrupt())
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, before)

    def converse(self) -> None:
        """Until the input ends."""
        if sys.stdin.isatty():
            self._turn_on_editing()
        again = ""
        while True:
            try:
                line = input(_PROMPT).strip() or again
            except KeyboardInterrupt:
                self._show("Quit")
                continue
            except EOFError:
                self._show("quit")
                return
            if line and not line.startswith("#"):
                with self.interrupting():
                    went_well = self.execute(line)
                name = Commands.name_in(line)[0] if went_well else ""
                again = line if name in _REPEATED else name * (name == "list")

    def _turn_on_editing(self) -> None:
        import readline  # which takes over `input`

        def complete(word: str, index: int) -> str | None:
            before = readline.get_line_buffer()[: readline.get_begidx()]
            return [*sorted({w for w in self._words(before, word) if w.startswith(word)}), None][
                index
            ]

        readline.set_completer(complete)
        readline.set_completer_delims(" ()[]*&+!~,=<>|?")
        readline.parse_and_bind(
            "bind ^I rl_complete" if "libedit" in (readline.__doc__ or "") else "tab: complete"
        )

    def _words(self, before: str, word: str) -> Iterator[str]:
        if not before.strip():
            yield from Commands.names()
            return
        with suppress(DebuggerError):
            name, rest = Commands.name_in(before)
            if name == "info":
                yield from (
                    topic.split()[bool(rest)]
                    for topic in TOPICS
                    if topic.startswith(f"{rest} ".lstrip())
                )
            elif name == "cuda":
                yield from ("block", "thread")
            elif name in ("break", "list") and not re.search(r"\bif\b", rest):
                yield from glob.glob(f"{glob.escape(word)}*")
                yield from (each.name for each in self._session.focus.launch.kernel.functions)
            else:
                yield from self._names(word)

    def _names(self, word: str) -> Iterator[str]:
        focus, (whole, dot, _) = self._session.focus, word.rpartition(".")
        if dot:
            yield from (
                f"{whole}.{name}" for name, _ in islice(parts(focus.value(whole)), MOST_ELEMENTS)
            )
            return
        yield from ("threadIdx", "blockIdx", "blockDim", "gridDim")
        for parameters in (False, True):
            yield from (name for name, _ in focus.names.variables(parameters=parameters))
