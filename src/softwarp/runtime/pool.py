"""The native pool of threads that runs launches."""

import ctypes
from ctypes import c_bool, c_char_p, c_uint64, c_void_p

from softwarp._abi import Fault, Outcome
from softwarp.errors import OutOfMemory
from softwarp.runtime import libc
from softwarp.runtime.binary import native_runtime

_WAIT_SLICE = 50_000_000  # ns: how soon Python gets to handle Ctrl-C


class Pool:
    def __init__(self, threads: int) -> None:
        library = libc.load_library(native_runtime())
        self._submit, self._wait = library.softwarp_submit, library.softwarp_wait
        self._release = library.softwarp_release
        self._submit.argtypes, self._submit.restype = (c_char_p,), c_void_p
        self._wait.argtypes, self._wait.restype = (c_void_p, c_uint64), ctypes.POINTER(c_uint64)
        self._release.argtypes, self._release.restype = (c_void_p,), None
        library.softwarp_initialise.restype = c_bool
        if not library.softwarp_initialise(threads):
            raise OutOfMemory("cannot set up the device's threads")

    def submit(self, description: bytes) -> int:
        """Queue a launch, given as the words of `Launch` and then its arguments."""
        launch: int | None = self._submit(description)
        if not launch:
            raise OutOfMemory("cannot start the device's threads")
        return launch

    def finish(self, launch: int) -> list[int] | None:
        """Wait, and give the words of `Outcome` if it failed. An exception stops the kernel."""
        try:
            while not (outcome := self._wait(launch, _WAIT_SLICE)):
                pass
            return None if outcome[Outcome.FAULT] == Fault.NONE else list(outcome[: len(Outcome)])
        finally:
            self._release(launch)
