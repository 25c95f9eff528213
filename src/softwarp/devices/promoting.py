"""Compiles kernels in the background, when the core says that they are worth it."""

import _thread
import ctypes
import os
import signal
import sys
import threading
import weakref
from collections.abc import Callable

from softwarp.abi.core import PROMOTION_ROOM, Promotion
from softwarp.errors import Error
from softwarp.host.libc import lasting_zeros
from softwarp.host.progress import progress
from softwarp.host.word_functions import WordFunctions
from softwarp.loading.worker_process import WorkerProcess

_MOST_COMPILERS = 4  # each is a process with LLVM in it


class Candidate:
    """Code that may come to be compiled. `compile` is a method, and gives words for the core."""

    def __init__(
        self, name: str, compile_time: int, compile: Callable[[WorkerProcess], bytes]
    ) -> None:
        self.name, self.compile = name, weakref.WeakMethod(compile)
        self.address = lasting_zeros(self, ctypes.sizeof(Promotion) + PROMOTION_ROOM)
        self.promotion = Promotion.from_address(self.address)
        self.promotion.compile_time = compile_time


class Promoter:
    """Its compilers are not the program's own, so that no load waits behind LLVM."""

    def __init__(self, core: WordFunctions, threads: int) -> None:
        self._core, self._count = core, min(max(threads - 1, 1), _MOST_COMPILERS)
        self._candidates: list[weakref.ref[Candidate]] = []
        self._forget_threads()
        os.register_at_fork(after_in_child=self._forget_threads)

    def _forget_threads(self) -> None:
        self._lock, self._has_threads = threading.Lock(), False
        self._idle: list[WorkerProcess] = []
        self._taken: set[weakref.ref[Candidate]] = set()

    def consider(self, code: Candidate) -> None:
        with self._lock:
            self._candidates.append(weakref.ref(code))
        self.keep_running()

    def keep_running(self) -> None:
        """The threads are not the program's: they take none of its signals, and are not listed."""
        if self._has_threads or not self._candidates:
            return
        self._has_threads = True
        self._idle += (WorkerProcess() for _ in range(self._count))
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            for _ in range(self._count):
                _thread.start_new_thread(self._serve, ())
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _serve(self) -> None:
        while True:
            while self._compile_one():
                pass
            self._core.await_wanted()

    def _take_most_urgent(self) -> Candidate | None:
        with self._lock:
            waiting = [c for ref in self._candidates if (c := ref()) and not c.promotion.settled_at]
            self._candidates = [*map(weakref.ref, waiting)]
            self._taken &= {*self._candidates}
            wanted = (
                c for c in waiting if c.promotion.wanted_at and weakref.ref(c) not in self._taken
            )
            code = max(
                wanted, key=lambda c: (c.promotion.is_awaited, c.promotion.spent), default=None
            )
            if code:
                self._taken.add(weakref.ref(code))
            return code

    def _compile_one(self) -> bool:
        if not (code := self._take_most_urgent()):
            return False
        worker, words = self._idle.pop(), None
        try:
            with progress(f"compiling {code.name}", lambda: code.promotion.is_awaited):
                words = method(worker) if (method := code.compile()) else None
        except Error as error:
            if not worker.is_ending:
                cause = str(error).strip().splitlines()[-1]
                print(
                    f"softwarp: `{code.name}` stays interpreted, and so slow: {cause}",
                    file=sys.stderr,
                )
        finally:
            self._core.settle(code.address, words)
            self._idle.append(worker)
        return not worker.is_ending
