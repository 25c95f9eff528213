"""Answers the requests that come through the socket on standard input, until that closes."""

import gc
import os
import select
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from typing import assert_never

from softwarp.abi import requests
from softwarp.abi.protocol import Message
from softwarp.abi.requests import ModuleFile, Question, Request
from softwarp.errors import CompileError, Error
from softwarp.worker.formats import open_module
from softwarp.worker.modules import OpenModule
from softwarp.worker.native import build_library

_KEPT_MODULES = 16


class Server:
    def __init__(self) -> None:
        self._modules: dict[object, OpenModule] = {}  # least recently used first

    def answer(self, request: Request, blob: bytes) -> Message:
        match request:
            case requests.BuildLibrary(folder, cpu):
                return Message({}, build_library(folder, cpu))
            case requests.FindHostLines(path, base, addresses):
                from softwarp.worker.dwarf import host_lines  # importing pyelftools is slow

                return Message({"lines": host_lines(path, base, addresses)})
            case requests.FollowResult(windows, start):
                from softwarp.worker.host_code import is_result_read  # nor is Capstone often needed

                return Message({"is_read": is_result_read([*map(bytes.fromhex, windows)], start)})
            case requests.AskModule(files, architecture, question, attached):
                module = self._module(tuple(files), architecture, blob if attached else None)
                return _ask_module(module, question) if module else Message({"needs_files": True})
            case _:
                assert_never(request)

    def _module(
        self, files: tuple[ModuleFile, ...], architecture: int, contents: bytes | None
    ) -> OpenModule | None:
        """None if the module is not open, and the request came without its contents."""
        module = self._modules.pop((files, architecture), None)
        if module is None:
            if contents is None:
                return None
            module = open_module(_split(files, contents), architecture)
        self._modules[files, architecture] = module
        if len(self._modules) > _KEPT_MODULES:
            del self._modules[next(iter(self._modules))]
        return module


def _ask_module(module: OpenModule, question: Question) -> Message:
    match question:
        case requests.Describe():
            return module.describe()
        case requests.Demangle():
            return module.demangle()
        case requests.ExtractPtx():
            return module.ptx()
        case requests.Disassemble():
            return module.disassemble()
        case requests.DescribeData():
            return module.describe_data()
        case requests.DescribeKernel(name):
            return module.describe_kernel(name)
        case requests.CountRegisters():
            return module.count_registers(question)
        case requests.Compile():
            return module.compile(question)
        case requests.Encode():
            return module.encode(question)
        case requests.LocateInBytecode():
            return module.locate_in_bytecode(question)
        case requests.Locate():
            return module.locate(question)
        case _:
            assert_never(question)


def _split(files: Sequence[ModuleFile], blob: bytes) -> list[tuple[str, bytes]]:
    found, start = [], 0
    for file in files:
        found.append((file.name, blob[start : start + file.size]))
        start += file.size
    return found


def _end_with_the_program() -> None:
    """Kills this process and its tools when the socket closes, even during a long compilation."""
    hang_up = select.poll()
    hang_up.register(0, select.POLLHUP)
    hang_up.poll()
    os.killpg(0, signal.SIGKILL)


def serve() -> None:
    incoming, replies = sys.stdin.buffer, open(0, "wb", closefd=False)  # noqa: SIM115
    signal.pthread_sigmask(signal.SIG_SETMASK, [])  # the program's blocked signals are inherited
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    threading.Thread(target=_end_with_the_program, daemon=True).start()
    gc.freeze()
    gc.set_threshold(300_000)  # the IR is many small objects that all stay alive
    server = Server()
    while True:
        try:
            message = Message.read(incoming)
        except EOFError:
            os._exit(0)  # LLVM's destructors only take time
        try:
            reply = server.answer(requests.request_in(message), message.blob)
        except Error as error:
            reply = Message({"error": type(error).__name__, "message": str(error)})
        except Exception:
            cause = f"a bug in softwarp's compiler:\n{traceback.format_exc()}"
            reply = Message({"error": CompileError.__name__, "message": cause})
        replies.write(reply.encode())
        replies.flush()
