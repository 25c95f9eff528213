"""Tells the debugger of each launch, and hands the launch's socket to the C that can stop it."""

import _thread
import os
import socket
import weakref
from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any

from softwarp.abi.protocol import Message
from softwarp.abi.requests import DEBUGGER
from softwarp.devices.backend import Configuration
from softwarp.devices.code import Code
from softwarp.errors import OutOfMemory
from softwarp.host.word_functions import WordFunctions
from softwarp.loading.binary import own_library
from softwarp.tools.watching import Watch

_DEBUG_SECTION = ".debug_info"


@cache
def _library() -> WordFunctions:
    return WordFunctions(own_library(DEBUGGER))


class Agent:
    """Its own connection describes each kernel and module once, and takes requests for findings."""

    def __init__(self, address: str, collect_findings: Callable[[], None]) -> None:
        self._address, self._collect_findings = address, collect_findings
        self._start_afresh()
        os.register_at_fork(after_in_child=self._start_afresh)

    def _start_afresh(self) -> None:
        self._numbers: weakref.WeakKeyDictionary[object, int] = weakref.WeakKeyDictionary()
        self._counter, self._lock, self._is_serving = count(), _thread.allocate_lock(), False

    def _connect(self, fields: dict[str, Any]) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(self._address)
        connection.sendall(Message(fields | {"process": os.getpid()}).encode())
        return connection

    def _serve(self, connection: socket.socket) -> None:
        while connection.recv(1):
            self._collect_findings()
            connection.sendall(b"!")

    def _known_as(self, subject: object, describe: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        if subject in self._numbers:
            return {"number": self._numbers[subject]}
        return describe() | {"number": self._numbers.setdefault(subject, next(self._counter))}

    def follow(
        self, code: Code, configuration: Configuration, checked: Watch | None
    ) -> "DebuggedLaunch":
        binary = code.module.binary
        with self._lock:
            if not self._is_serving:
                self._is_serving = True
                _thread.start_new_thread(self._serve, (self._connect({}),))
            connection = self._connect(
                {
                    "module": self._known_as(binary, lambda: _describe_module(code)),
                    "kernel": self._known_as(code, lambda: _describe_kernel(code)),
                    "grid": configuration.grid,
                    "block": configuration.block,
                }
            )
        return DebuggedLaunch(connection, checked)


def _describe_module(code: Code) -> dict[str, Any]:
    binary, source = code.module.binary, code.module.binary.source
    texts = binary.ptx() if binary.is_for_nvidia else []
    return {
        "name": binary.name,
        "texts": [text for text in texts if _DEBUG_SECTION in text],
        "source": source if isinstance(source, str) else source.decode(errors="replace"),
    }


def _describe_kernel(code: Code) -> dict[str, Any]:
    module = code.module
    places = {name: module.variable(name) for name in module.binary.variables}
    return {
        "functions": code.manifest["points"],
        "lanes": code.manifest["lanes"],
        "parameters": module.binary.kernel(code.name)["parameters"],
        "variables": {name: memory.address + offset for name, (memory, offset) in places.items()},
    }


class DebuggedLaunch:
    """It stands in front of the checks' watch, if there is one."""

    def __init__(self, connection: socket.socket, checked: Watch | None) -> None:
        self._connection, self._checked, self._halts = connection, checked, 0
        self.handle = checked.handle if checked else 0
        self.debugger: int = _library().open_session(connection.fileno())
        if not self.debugger:
            raise OutOfMemory("the debugger has no memory left")

    @property
    def reported_stuck(self) -> bool:
        return bool(self._checked and self._checked.reported_stuck)

    def was_paused(self) -> bool:
        before, self._halts = self._halts, _library().halts(self.debugger)
        return bool(self._halts % 2) or self._halts != before

    def collect(self) -> None:
        if self._checked:
            self._checked.collect()

    def close(self) -> None:
        if self._checked:
            self._checked.close()
        _library().close_session(self.debugger)
        self._connection.close()
