"""The native pool of threads that runs launches."""

import codecs
import ctypes
import itertools
from collections.abc import Callable, Iterator
from ctypes import c_bool, c_char_p, c_size_t, c_uint64, c_void_p

from softwarp.abi.kernels import TRACE_DEPTH, Fault, Outcome
from softwarp.devices.faults import Failure
from softwarp.errors import OutOfMemory
from softwarp.host import libc
from softwarp.loading.binary import native_runtime

_WAIT_SLICE = 50_000_000  # ns: how soon Python gets to handle Ctrl-C
_OUTPUT_CHUNK, _CHUNKS_PER_SLICE = 1 << 18, 64


class Pool:
    def __init__(self, threads: int) -> None:
        library = self._library = libc.load_library(native_runtime())
        self._submit, self._wait = library.softwarp_submit, library.softwarp_wait
        self._release = library.softwarp_release
        self._submit.argtypes, self._submit.restype = (c_char_p,), c_void_p
        self._wait.argtypes, self._wait.restype = (c_void_p, c_uint64), ctypes.POINTER(c_uint64)
        self._release.argtypes, self._release.restype = (c_void_p,), None
        library.softwarp_initialise.restype = library.softwarp_set_heap.restype = c_bool
        if not library.softwarp_initialise(threads):
            raise OutOfMemory("cannot set up the device's threads")

    def submit(self, description: bytes) -> int:
        """Queue a launch, given as the words of `Launch` and then its arguments."""
        launch: int | None = self._submit(description)
        if not launch:
            raise OutOfMemory("cannot start the device's threads")
        return launch

    def has_finished(self, launch: int, patience: float = 0) -> bool:
        return bool(self._wait(launch, int(patience * 1e9)))

    def set_heap(self, address: int, size: int) -> None:
        if not self._library.softwarp_set_heap(c_uint64(address), c_uint64(size)):
            raise OutOfMemory("cannot set up the device's heap")

    def heap_objects(self) -> Iterator[tuple[int, int]]:
        """Each one's address and size."""
        find, address, size = self._library.softwarp_next_on_heap, 0, c_uint64()
        find.restype = c_uint64
        while address := find(c_uint64(address + size.value), ctypes.byref(size)):
            yield address, size.value

    def finish(
        self, launch: int, write: Callable[[str], None] | None, meanwhile: Callable[[], None] | None
    ) -> Failure | int:
        """Wait for the launch, and pass on what it prints. Gives its nanoseconds, unless
        it failed. An exception stops the kernel."""
        try:
            printer = _Printer(self._library, launch, write) if write else None
            outcome = None
            while not outcome:
                outcome = self._wait(launch, _WAIT_SLICE)
                if meanwhile and not outcome:
                    meanwhile()
                if printer:
                    printer.drain(final=bool(outcome))
            if outcome[Outcome.FAULT] == Fault.NONE:
                return int(outcome[Outcome.DURATION])
            fault, block, address, message = outcome[: Outcome.DURATION]
            text = ctypes.string_at(message).decode(errors="replace") if message else ""
            return Failure(
                Fault(fault),
                block,
                address,
                text,
                outcome[Outcome.TRACE : Outcome.TRACE + TRACE_DEPTH],
            )
        finally:
            self._release(launch)


class _Printer:
    def __init__(self, library: ctypes.CDLL, launch: int, write: Callable[[str], None]) -> None:
        self._write = write
        self._take, self._launch = library.softwarp_take_output, launch
        self._take.argtypes, self._take.restype = (c_void_p, c_char_p, c_size_t), c_size_t
        self._buffer = ctypes.create_string_buffer(_OUTPUT_CHUNK)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def drain(self, final: bool) -> None:
        """While the kernel runs it may never stop printing, so only so much is taken."""
        for _ in itertools.count() if final else range(_CHUNKS_PER_SLICE):
            size = self._take(self._launch, self._buffer, _OUTPUT_CHUNK)
            text = self._decoder.decode(self._buffer[:size], final and not size)  # type: ignore[arg-type]
            self._write(text)
            if not size:
                return
