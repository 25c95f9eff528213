"""The program that is being debugged: its processes, and their connections."""

import ctypes
import os
import selectors
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple, cast

from softwarp import settings
from softwarp.abi.debugging import Ask
from softwarp.abi.protocol import Message
from softwarp.debugger.kernels import Kernel, Module
from softwarp.debugger.launches import Halted, Incoming, Launch
from softwarp.errors import DebuggerError
from softwarp.host.child import end_with_parent
from softwarp.tools.reports.findings import Finding, finding_from
from softwarp.tools.reports.journal import Journal

_SAME_ADDRESSES = 0x0040000  # the personality ADDR_NO_RANDOMIZE
_PATIENCE = 2.0  # seconds, for a kernel to stop when it is interrupted
_LOOK = 0.05  # seconds, between looks at whether the program has ended


class Command(NamedTuple):
    executable: str
    words: list[str]
    variables: dict[str, str]
    checks: dict[str, Any]  # as the journal takes them, if there are any
    input: int | None = subprocess.DEVNULL
    output: int | None = None


class Ended(NamedTuple):
    status: int  # negative for a signal
    was_interrupted: bool = False


class Program:
    """It has a session of its own, so that Ctrl-C comes to the debugger alone."""

    def __init__(self, command: Command) -> None:
        self._resources, self._selector = ExitStack(), selectors.DefaultSelector()
        folder = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="softwarp-"))
        # A socket's path may not be long, and this folder's may.
        held = os.open(folder, os.O_PATH)
        self._resources.callback(os.close, held)
        address = f"/proc/{os.getpid()}/fd/{held}/debugger"
        self._listener = self._resources.enter_context(socket.socket(socket.AF_UNIX))
        self._listener.bind(address)
        self._listener.listen(socket.SOMAXCONN)
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._journal, self._findings_read = Journal({"debugger": address} | command.checks), 0
        self._described: dict[tuple[int, int], Any] = {}
        self._agents: dict[int, socket.socket] = {}
        self.interrupted_at: float | None = None
        self.child = self._start(command)

    def _start(self, command: Command) -> "subprocess.Popen[bytes]":
        def prepare() -> None:
            end_with_parent()
            ctypes.CDLL(None).personality(_SAME_ADDRESSES)

        try:
            return subprocess.Popen(
                command.words, executable=command.executable, close_fds=False,
                env=command.variables | {settings.JOURNAL: self._journal.address},
                stdin=command.input, stdout=command.output,
                stderr=command.output and subprocess.STDOUT,
                start_new_session=True, preexec_fn=prepare,
            )  # fmt: skip
        except (OSError, ValueError) as error:
            self._resources.close()
            cause = getattr(error, "strerror", error)
            raise DebuggerError(f"cannot run {command.words[0]}: {cause}") from None

    def launches(self) -> list[Launch]:
        return [key.data for key in list(self._selector.get_map().values()) if key.data]

    def interrupt(self) -> None:
        """A signal's handler or another thread may call this."""
        self.interrupted_at = self.interrupted_at or time.monotonic()

    def next_event(self) -> Halted | Ended:
        """If it is interrupted and no kernel stops, the program is killed."""
        told: set[Launch] = set()
        while True:
            if self.interrupted_at:
                for launch in {*self.launches()} - told:
                    launch.tell(Ask.INTERRUPT)
                    told.add(launch)
                if time.monotonic() > self.interrupted_at + _PATIENCE:
                    return Ended(-signal.SIGKILL, was_interrupted=True)
            ready = self._selector.select(_LOOK)
            for key, _ in ready:
                if not key.data:
                    self._accept()
                elif halt := cast(Launch, key.data).next_halt():
                    return halt
                else:
                    self._drop(key.data)
            if not ready and (status := self._status()) is not None:
                return Ended(status)

    def _status(self) -> int | None:
        """The child is not reaped, so that its number still names its group."""
        found = os.waitid(os.P_PID, self.child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return found and found.si_status * (1 if found.si_code == os.CLD_EXITED else -1)

    def _accept(self) -> None:
        connection = self._listener.accept()[0]
        try:
            fields = Message.read(Incoming(connection)).fields
        except (EOFError, OSError):
            connection.close()
            return
        process = fields["process"]
        if "kernel" not in fields:
            self._agents[process] = self._resources.enter_context(connection)
            return
        of_module, of_kernel = ((process, fields[each]["number"]) for each in ("module", "kernel"))
        if "name" in fields["module"]:
            self._described[of_module] = Module(**fields["module"])
        if "functions" in fields["kernel"]:
            self._described[of_kernel] = Kernel(self._described[of_module], **fields["kernel"])
        shape = tuple(fields["grid"]), tuple(fields["block"])
        launch = Launch(connection, process, self._described[of_kernel], *shape)
        self._selector.register(connection, selectors.EVENT_READ, launch)

    def _drop(self, launch: Launch) -> None:
        self._selector.unregister(launch.connection)
        launch.connection.close()

    def new_findings(self, process: int | None = None) -> list[Finding]:
        """That process is first asked to write down what it has."""
        if agent := self._agents.get(process or 0):
            with suppress(OSError):
                agent.sendall(b"?")
                agent.recv(1)
        entries = [*self._journal.entries()][self._findings_read :]
        self._findings_read += len(entries)
        return [finding_from(entry["finding"]) for entry in entries if not entry["suppressed"]]

    def kill(self) -> None:
        if self.child.returncode is None:
            os.killpg(self.child.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self.child.wait()
        for launch in self.launches():
            self._drop(launch)
        self._selector.close()
        self._resources.close()
