"""Speaks the Debug Adapter Protocol, so that an editor can drive the session.

Requests are answered in turn. While the program runs, a thread of its own waits for the next stop.
"""

import json
import math
import os
import re
import subprocess
import threading
from collections.abc import Callable, Iterator
from email.parser import BytesHeaderParser
from itertools import chain, count, islice
from typing import IO, Any

from softwarp.abi.debugging import NOBODY, Reason
from softwarp.debugger import goals, listings
from softwarp.debugger.c_types import Array, Pointer, Record
from softwarp.debugger.commands import Commands
from softwarp.debugger.focus import Focus
from softwarp.debugger.kernels import Frame
from softwarp.debugger.launches import Thread
from softwarp.debugger.printing import MOST_ELEMENTS, parts
from softwarp.debugger.program import Command
from softwarp.debugger.session import Event, Session
from softwarp.debugger.values import Value
from softwarp.errors import DebuggerError, Error

Json = dict[str, Any]
Children = Callable[[], Iterator[tuple[str, Value]]]
_LONGEST_MESSAGE = 1 << 24
_REASONS = {
    Reason.BREAKPOINT: "breakpoint", Reason.WATCHPOINT: "data breakpoint",
    Reason.INTERRUPTED: "pause", Reason.FINDING: "exception", Reason.FAULT: "exception",
}  # fmt: skip
# The debug console takes these as commands, and anything else as an expression.
_IN_CONSOLE = r"(lanes|who-wrote|watch|delete|info|print)[ /]+[\w$*&(]|x/\w+ \S|disassemble$"


def read_message(stream: IO[bytes]) -> Json | None:
    """None at the end of the input."""
    header = b""
    while (line := stream.readline(_LONGEST_MESSAGE)).strip():
        header += line
    if not header:
        return None
    try:
        length = int(str(BytesHeaderParser().parsebytes(header).get("Content-Length")))
        message = json.loads(stream.read(length)) if 0 <= length <= _LONGEST_MESSAGE else None
    except (ValueError, RecursionError):
        message = None
    if not (isinstance(message, dict) and {"seq", "command"} <= message.keys()):
        raise DebuggerError("the editor has sent something that is no request of the protocol")
    return message


class Adapter:
    def __init__(self, output: IO[bytes], prepare: Callable[[Json], Command]) -> None:
        """`prepare` takes the arguments of `launch`, and builds the program if need be."""
        self._output, self._prepare, self._session = output, prepare, Session(None)
        self._numbers, self._writing = count(1), threading.Lock()
        self._running: threading.Thread | None = None
        self._afterwards: Callable[[], None] | None = None  # once the response is out
        self._is_configured = False
        self._by_source: dict[str, list[int]] = {}
        self._frames: list[Focus] = []  # these two are what ids refer to, until it goes on
        self._containers: list[tuple[Focus, Children]] = []
        self._threads: dict[Thread, int] = {}
        self._first_line = 1

    def serve(self, requests: IO[bytes]) -> None:
        try:
            while (request := read_message(requests)) and self._answer(request):
                pass
        finally:
            self._end_program()

    def _send(self, message: Json) -> None:
        with self._writing:
            body = json.dumps({"seq": next(self._numbers), **message}).encode()
            self._output.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self._output.flush()

    def _event(self, name: str, **body: object) -> None:
        self._send({"type": "event", "event": name, "body": body})

    def _answer(self, request: Json) -> bool:
        name = str(request["command"])
        response = {"type": "response", "request_seq": request["seq"], "command": name}
        try:
            if not (handler := getattr(self, f"on_{name}", None)):
                raise DebuggerError(f"the request `{name}` is not supported")
            response |= {"success": True, "body": handler(request.get("arguments") or {}) or {}}
        except (Error, LookupError, TypeError, ValueError, AttributeError) as error:
            cause = (
                str(error)
                if isinstance(error, Error)
                else f"the request's arguments are wrong: {error}"
            )
            response |= {"success": False, "message": cause, "body": {}}
        self._send(response)
        afterwards, self._afterwards = self._afterwards, None
        if afterwards:
            afterwards()
        return name != "disconnect"

    # Starting and ending.

    def on_initialize(self, arguments: Json) -> Json:
        self._first_line = int(arguments.get("linesStartAt1", True))
        self._afterwards = lambda: self._event("initialized")
        features = (
            "ConfigurationDoneRequest",
            "ConditionalBreakpoints",
            "FunctionBreakpoints",
            "EvaluateForHovers",
            "SteppingGranularity",
            "TerminateRequest",
        )
        return {f"supports{feature}": True for feature in features}

    def on_launch(self, arguments: Json) -> None:
        self._session.command = self._prepare(arguments)._replace(output=subprocess.PIPE)
        self._start_if_ready()

    def on_configurationDone(self, arguments: Json) -> None:
        self._is_configured = True
        self._start_if_ready()

    def _start_if_ready(self) -> None:
        if self._is_configured and self._session.command and not self._session.program:
            output = self._session.start().child.stdout
            self._relay = threading.Thread(target=self._relay_output, args=(output,), daemon=True)
            self._relay.start()
            self._go(self._session.resume)

    def _relay_output(self, output: IO[bytes]) -> None:
        with output:
            for line in output:
                self._event("output", category="stdout", output=line.decode(errors="replace"))

    def _end_program(self) -> None:
        if self._running:
            self._session.kill()
            self._running.join()
        self._session.close()

    def on_terminate(self, arguments: Json) -> None:
        was_stopped = self._session.is_stopped
        self._end_program()
        self._afterwards = (lambda: self._event("terminated")) if was_stopped else None

    def on_disconnect(self, arguments: Json) -> None:
        self._end_program()

    # Breakpoints.

    def _replace(self, key: str, wanted: list[tuple[str, Json]]) -> Json:
        for number in self._by_source.pop(key, []):
            self._session.breakpoints.pop(number, None)
        answers: list[Json] = []
        for location, given in wanted:
            line = {"line": given["line"]} if "line" in given else {}
            try:
                number = self._session.add_breakpoint(location, given.get("condition") or "").number
                self._by_source.setdefault(key, []).append(number)
                answers.append({"id": number, "verified": True} | line)
            except DebuggerError as error:
                answers.append({"verified": False, "message": str(error)} | line)
        return {"breakpoints": answers}

    def on_setBreakpoints(self, arguments: Json) -> Json:
        path, given = arguments["source"]["path"], arguments.get("breakpoints", [])
        return self._replace(
            path, [(f"{path}:{each['line'] + 1 - self._first_line}", each) for each in given]
        )

    def on_setFunctionBreakpoints(self, arguments: Json) -> Json:
        return self._replace("", [(each["name"], each) for each in arguments["breakpoints"]])

    def on_setExceptionBreakpoints(self, arguments: Json) -> None:
        """A fault always stops."""

    # Running.

    def _go(self, action: Callable[[], Event]) -> None:
        def run() -> None:
            try:
                self._report(action())
            except DebuggerError as error:
                self._report(
                    Event(Reason.STUCK if self._session.is_stopped else None, str(error), (1,))
                )

        self._frames, self._containers = [], []
        self._running = threading.Thread(target=run, daemon=True)
        self._afterwards = self._running.start

    def _report(self, event: Event) -> None:
        if event.reason is None:
            self._relay.join(1)
        if event.message:
            self._event("output", category="console", output=f"{event.message}\n")
        if event.reason is None:
            self._event("exited", exitCode=event.numbers[0])
            self._event("terminated")
            return
        self._event(
            "stopped", reason=_REASONS.get(event.reason, "step"), text=event.message,
            allThreadsStopped=True,
            threadId=self._id_of(self._session.focus.thread), hitBreakpointIds=event.numbers,
        )  # fmt: skip

    def _id_of(self, thread: Thread) -> int:
        return self._threads.setdefault(thread, len(self._threads) + 1)

    def _thread(self, arguments: Json) -> Thread:
        return {id_: thread for thread, id_ in self._threads.items()}[arguments["threadId"]]

    def _step(self, arguments: Json, goal: Callable[[Frame], goals.Marks]) -> None:
        session, thread = self._session, self._thread(arguments)
        goal = goals.next_instruction if arguments.get("granularity") == "instruction" else goal
        if not session.look_at(session.focus.launch, thread).frames:
            self._go(session.resume)
            return
        if thread != session.focus.thread:
            session.switch_to(thread)
        self._go(lambda: session.step(goal))

    def on_continue(self, arguments: Json) -> Json:
        if not self._session.is_stopped:
            raise DebuggerError("no kernel is stopped")
        self._go(self._session.resume)
        return {"allThreadsContinued": True}

    def on_next(self, arguments: Json) -> None:
        self._step(arguments, goals.next_line)

    def on_stepIn(self, arguments: Json) -> None:
        self._step(arguments, goals.any_line)

    def on_stepOut(self, arguments: Json) -> None:
        self._step(arguments, goals.caller)

    def on_pause(self, arguments: Json) -> None:
        self._afterwards = self._session.interrupt

    # Looking.

    def on_threads(self, arguments: Json) -> Json:
        """Those of the warp in focus. Without one, the program stands for them."""
        if not self._session.is_stopped:
            return {"threads": [{"id": self._id_of(Thread(0, NOBODY)), "name": "the program"}]}
        launch, own = self._session.focus.launch, self._session.focus.thread
        first = own.rank - own.rank % launch.kernel.lanes
        indices = range(first, min(first + launch.kernel.lanes, math.prod(launch.block)))
        threads = [Thread(own.block, index) for index in indices] or [own]
        return {"threads": [{"id": self._id_of(t), "name": launch.name_of(t)} for t in threads]}

    def on_stackTrace(self, arguments: Json) -> Json:
        session, thread = self._session, self._thread(arguments)
        focus = (
            session.focus
            if thread == session.focus.thread
            else session.look_at(session.focus.launch, thread)
        )
        frames = [self._frame(focus.at(i)) for i in range(focus.selected, len(focus.frames))]
        first = arguments.get("startFrame", 0)
        return {
            "stackFrames": frames[first:][: arguments.get("levels") or None],
            "totalFrames": len(frames),
        }

    def _frame(self, focus: Focus) -> Json:
        self._frames.append(focus)
        spot = focus.frame.spot
        frame = {"id": len(self._frames), "name": spot.function, "line": 0, "column": 0}
        if spot.line and listings.source_lines(spot.file, None):
            source = {"name": os.path.basename(spot.file), "path": os.path.abspath(spot.file)}
            return frame | {"source": source, "line": spot.line - 1 + self._first_line, "column": 1}
        return frame | {"name": f"{spot.function}: {focus.frame.place['text']}"}

    def _container(self, focus: Focus, children: Children) -> int:
        self._containers.append((focus, children))
        return len(self._containers)

    def on_scopes(self, arguments: Json) -> Json:
        focus = self._frames[arguments["frameId"] - 1]
        names, built_in = focus.names, ("threadIdx", "blockIdx", "blockDim", "gridDim")
        scopes: dict[str, Children] = {
            "Locals": lambda: chain(
                names.variables(parameters=True), names.variables(parameters=False)
            ),
            "Thread": lambda: ((name, names.value(name)) for name in built_in),
            "Registers": names.registers,
        }
        return {
            "scopes": [
                {
                    "name": name,
                    "variablesReference": self._container(focus, children),
                    "expensive": name == "Registers",
                }
                for name, children in scopes.items()
            ]
        }

    def _described(self, focus: Focus, value: Value) -> Json:
        def children() -> Iterator[tuple[str, Value]]:
            if not isinstance(value.type, Pointer):
                return islice(parts(value), MOST_ELEMENTS)
            return iter([("*", value.target())])

        type_, is_kept = value.type, value.address or value.pieces or value.computed
        has_parts = isinstance(type_, Array | Record) or (
            isinstance(type_, Pointer) and type_.target.size
        )
        reference = self._container(focus, children) if has_parts and is_kept else 0
        return {"type": type_.name, "variablesReference": reference}

    def on_variables(self, arguments: Json) -> Json:
        focus, children = self._containers[arguments["variablesReference"] - 1]
        return {
            "variables": [
                {"name": name, "value": focus.text(value)} | self._described(focus, value)
                for name, value in children()
            ]
        }

    def on_evaluate(self, arguments: Json) -> Json:
        text, shown = arguments["expression"].strip(), list[str]()
        focus = (
            self._frames[arguments["frameId"] - 1]
            if "frameId" in arguments
            else self._session.focus
        )
        if arguments.get("context") == "repl" and re.match(_IN_CONSOLE, text):
            self._session.focus = focus
            Commands(self._session, shown.append, None).execute(text)
            return {"result": "\n".join(shown), "variablesReference": 0}
        value = focus.value(text)
        return {"result": focus.text(value)} | self._described(focus, value)
