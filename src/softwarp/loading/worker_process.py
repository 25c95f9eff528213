"""Starts the compiling worker, and starts it again if it dies."""

import atexit
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from softwarp.abi.protocol import Message
from softwarp.errors import CompileError
from softwarp.host.memory_files import memory_file

_BOOTSTRAP = (
    "import sys; sys.path.insert(0, sys.argv[1]); import softwarp; del sys.path[0];"
    " from softwarp.worker.server import serve; serve()"
)
_LAST_WORDS = 2000  # bytes of a dead worker's output
_OWN_FAULTS = (signal.SIGABRT, signal.SIGSEGV, signal.SIGPROF)


class WorkerDied(CompileError):
    pass


class WorkerProcess:
    interpreter: Sequence[str] = (sys.executable,)  # another, when a program has brought its own

    def __init__(self) -> None:
        self.is_ending = False
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._channel: socket.socket | None = None
        self._log, self._status, self._last_words = -1, 0, ""
        os.register_at_fork(after_in_child=self._disown)
        atexit.register(self._end)

    def ask(self, request: Message) -> Message:
        with self._lock:
            for _ in range(2):  # someone may have killed it
                with suppress(EOFError, ConnectionError):
                    return self._exchange(request)
                if -self._status in _OWN_FAULTS or self.is_ending:
                    break
            how = f"signal {-self._status}" if self._status < 0 else f"exit status {self._status}"
            raise WorkerDied(f"the compiling process died of {how}\n{self._last_words}".strip())

    def _exchange(self, request: Message) -> Message:
        channel = self._channel or self._start()
        try:
            channel.sendall(request.encode(), socket.MSG_NOSIGNAL)  # SIGPIPE is the program's
            with channel.makefile("rb") as replies:
                return Message.read(replies)
        except BaseException:  # Ctrl-C too: a late answer must not reach the next question
            self.stop()
            raise

    def _start(self) -> socket.socket:
        command = [*self.interpreter, "-P", "-c", _BOOTSTRAP, str(Path(__file__).parents[2])]
        try:
            self._log = memory_file()
            channel, its_end = socket.socketpair()
            channel.settimeout(None)  # whatever default the program has set
            its_end.settimeout(None)
            with its_end:
                # In a session of its own, the terminal's Ctrl-C does not reach it.
                self._process = subprocess.Popen(
                    command,
                    stdin=its_end.fileno(),
                    stdout=self._log,
                    stderr=self._log,
                    start_new_session=True,
                )
        except OSError as error:
            raise CompileError(f"cannot start the compiling process: {error}") from None
        self._channel = channel
        return channel

    def stop(self) -> None:
        if process := self._process:
            process.kill()
            self._status, size = process.wait(), os.fstat(self._log).st_size
            output = os.pread(self._log, _LAST_WORDS, max(0, size - _LAST_WORDS))
            self._last_words = output.decode(errors="replace")
            self._close()

    def _end(self) -> None:
        """A program does not wait for an answer that only another thread wants."""
        if self._lock.acquire(blocking=False):
            self.stop()
            self._lock.release()
        elif process := self._process:
            self.is_ending = True
            process.kill()

    def _close(self) -> None:
        assert self._channel
        self._channel.close()
        self._process = self._channel = None
        os.close(self._log)

    def _disown(self) -> None:
        self._lock = threading.Lock()
        if process := self._process:
            process.returncode = 0  # it is the parent's to wait for
            self._close()
