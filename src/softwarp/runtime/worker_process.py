"""Starts the compiling worker, and starts it again if it dies."""

import atexit
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from softwarp._memory_files import memory_file
from softwarp._protocol import Message
from softwarp.errors import CompileError

_BOOTSTRAP = (
    "import sys; sys.path.insert(0, sys.argv[1]); import softwarp; del sys.path[0];"
    " from softwarp.worker.server import serve; serve()"
)
_LAST_WORDS = 2000  # bytes of a dead worker's output
_OWN_FAULTS = (signal.SIGABRT, signal.SIGSEGV, signal.SIGPROF)


class WorkerDied(CompileError):
    pass


class WorkerProcess:
    def __init__(self) -> None:
        self.interpreter = [sys.executable]  # another, when a program has brought its own
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._log, self._status, self._last_words = -1, 0, ""
        os.register_at_fork(after_in_child=self._disown)
        atexit.register(self.stop)

    def ask(self, request: Message) -> Message:
        with self._lock:
            for _ in range(2):  # someone may have killed it
                with suppress(EOFError, BrokenPipeError):
                    return self._exchange(request)
                if -self._status in _OWN_FAULTS:
                    break
            how = f"signal {-self._status}" if self._status < 0 else f"exit status {self._status}"
            raise WorkerDied(f"the compiling process died of {how}\n{self._last_words}".strip())

    def _exchange(self, request: Message) -> Message:
        process = self._process or self._start()
        assert process.stdin and process.stdout
        try:
            unsent = memoryview(request.encode())
            while unsent:  # unbuffered, so that a forked child has nothing to flush
                unsent = unsent[os.write(process.stdin.fileno(), unsent) :]
            with open(process.stdout.fileno(), "rb", closefd=False) as replies:
                return Message.read(replies)
        except BaseException:  # Ctrl-C too: a late answer must not reach the next question
            self.stop()
            raise

    def _start(self) -> "subprocess.Popen[bytes]":
        command = [*self.interpreter, "-P", "-c", _BOOTSTRAP, str(Path(__file__).parents[2])]
        try:
            self._log = memory_file()
            # In a session of its own, the terminal's Ctrl-C does not reach it.
            self._process = subprocess.Popen(
                command,
                0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                start_new_session=True,
            )
        except OSError as error:
            raise CompileError(f"cannot start the compiling process: {error}") from None
        return self._process

    def stop(self) -> None:
        if process := self._process:
            process.kill()
            self._status, size = process.wait(), os.fstat(self._log).st_size
            output = os.pread(self._log, _LAST_WORDS, max(0, size - _LAST_WORDS))
            self._last_words = output.decode(errors="replace")
            self._close(process)

    def _close(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        self._process = None
        process.stdin.close()
        process.stdout.close()
        os.close(self._log)

    def _disown(self) -> None:
        self._lock = threading.Lock()
        if process := self._process:
            process.returncode = 0  # it is the parent's to wait for
            self._close(process)
