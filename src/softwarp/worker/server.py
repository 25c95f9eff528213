"""Answers the requests that come through the socket on standard input, until that closes."""

import gc
import os
import select
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

from softwarp.abi.protocol import Message
from softwarp.errors import CompileError, Error
from softwarp.worker.formats import open_module
from softwarp.worker.modules import OpenModule
from softwarp.worker.native import build_runtime, build_stand_in

_KEPT_MODULES = 16


class Server:
    def __init__(self) -> None:
        self.modules: dict[str, OpenModule] = {}

    def answer(self, request: Message) -> Message:
        fields = dict(request.fields)
        question = fields.pop("ask")
        if question == "runtime":
            return Message({}, build_runtime(fields["tools"]))
        if question == "lines":
            from softwarp.worker.dwarf import host_lines

            return Message({"lines": host_lines(**fields)})
        if question == "library":
            return Message({}, build_stand_in(**fields, linked_to=request.blob))
        digest, files = fields.pop("module"), fields.pop("files")
        key = repr((digest, files))
        attached = fields.pop("attached", False)
        if key not in self.modules:
            if not attached:
                return Message({"needs_files": True})
            self.modules[key] = open_module(_split(files, request.blob))
        module = self.modules[key] = self.modules.pop(key)
        if len(self.modules) > _KEPT_MODULES:
            del self.modules[next(iter(self.modules))]
        handler: Callable[..., Message] = getattr(module, question)
        return handler(**fields)


def _split(files: list[Any], blob: bytes) -> list[tuple[str, bytes]]:
    found, start = [], 0
    for name, size in files:
        found.append((name, blob[start : start + size]))
        start += size
    return found


def _end_with_the_program() -> None:
    """Even in the middle of a long compilation, and with the tools that were started for it."""
    hang_up = select.poll()
    hang_up.register(0, select.POLLHUP)
    hang_up.poll()
    os.killpg(0, signal.SIGKILL)


def serve() -> None:
    requests, replies = sys.stdin.buffer, open(0, "wb", closefd=False)  # noqa: SIM115
    signal.pthread_sigmask(signal.SIG_SETMASK, [])  # what the program has chosen is inherited
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    threading.Thread(target=_end_with_the_program, daemon=True).start()
    gc.set_threshold(100_000)  # the IR is many small objects that all stay alive
    server = Server()
    while True:
        try:
            request = Message.read(requests)
        except EOFError:
            os._exit(0)  # LLVM's destructors only take time
        try:
            reply = server.answer(request)
        except Error as error:
            reply = Message({"error": type(error).__name__, "message": str(error)})
        except Exception:
            message = f"a bug in softwarp's compiler:\n{traceback.format_exc()}"
            reply = Message({"error": CompileError.__name__, "message": message})
        replies.write(reply.encode())
        replies.flush()
