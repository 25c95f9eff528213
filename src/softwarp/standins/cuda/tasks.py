"""Work that has been handed over and may not have finished."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Sequence

from softwarp.devices.launching import Running
from softwarp.errors import KernelFault
from softwarp.standins.cuda import raw
from softwarp.standins.cuda.machine import Context
from softwarp.standins.cuda.status import STATUS_OF_FAULT, Status
from softwarp.standins.cuda.work import Work

_MOST_OUTSTANDING = 1024
_LOCK_SECONDS, _LINGERING_SECONDS = 0.001, 0.5


def guarded(context: Context, action: Callable[..., None], *args: object) -> None:
    """A fault spoils the context until it is reset, and later work in it is dropped."""
    try:
        action(*args)
    except KernelFault as fault:
        if not context.error:
            raw.say(str(fault))
            context.error = STATUS_OF_FAULT.get(fault._fault, Status.LAUNCH_FAILED)
    except BaseException:
        context.error = context.error or Status.LAUNCH_FAILED
        raise


class NativeTask:
    """A launch in the pool's queue, which keeps such tasks in order by itself."""

    def __init__(self, context: Context, running: Running) -> None:
        self.context, self._running, self._ended = context, running, False
        _outstanding.append(self)
        if len(_outstanding) > _MOST_OUTSTANDING:
            _outstanding[0].wait()

    @property
    def may_be_running(self) -> bool:
        return not self._ended

    def is_done(self) -> bool:
        if not self._ended and _ending.acquire(blocking=False):
            try:
                while not self._ended and _outstanding[0]._running.has_finished():
                    _end_oldest()
            finally:
                _ending.release()
        return self._ended

    def linger(self) -> None:
        """Gives a watched launch time to end, so that a crash of the host loses nothing of it. One
        that takes longer may be waiting for the host."""
        if _ending.acquire(timeout=_LINGERING_SECONDS):
            try:
                if not self._ended and (watch := self._running.watch):
                    self._running.has_finished(_LINGERING_SECONDS)
                    watch.collect()
            finally:
                _ending.release()
        self.is_done()

    def wait(self) -> None:
        while not self._ended:
            # Whoever has the lock may go on to wait for a later launch.
            if _ending.acquire(timeout=_LOCK_SECONDS):
                try:
                    if not self._ended:
                        _end_oldest()
                finally:
                    _ending.release()


_outstanding: deque[NativeTask] = deque()
_ending = threading.Lock()  # launches end in order, for their output and their faults


def _end_oldest() -> None:
    task = _outstanding[0]
    try:
        guarded(task.context, task._running.wait, raw.print_as_c_does)
    finally:
        _outstanding.popleft()._ended = True
        del task._running


class DeferredTask:
    """Work that waits for other tasks, in a stream's own thread."""

    def __init__(self, context: Context, work: Work, after: Sequence["Task"]) -> None:
        self.context, self._work, self._after = context, work, after
        self._done = threading.Event()

    def run(self) -> None:
        try:
            for task in self._after:
                task.wait()
            if not self.context.error:
                guarded(self.context, self._work.run)
        finally:
            self._work, self._after = Work(), ()
            self._done.set()

    @property
    def may_be_running(self) -> bool:
        return not self.is_done()

    def is_done(self) -> bool:
        return self._done.is_set()

    def wait(self) -> None:
        self._done.wait()


Task = NativeTask | DeferredTask


class Deferrer:
    """A thread that runs tasks in order, and that exists only while there are any."""

    _IDLE_SECONDS = 0.5

    def __init__(self) -> None:
        self._tasks: queue.SimpleQueue[DeferredTask] = queue.SimpleQueue()
        self._lock, self._runs = threading.Lock(), False

    def submit(self, task: DeferredTask) -> None:
        with self._lock:
            self._tasks.put(task)
            if not self._runs:
                self._runs = True
                threading.Thread(target=self._serve, name="softwarp stream", daemon=True).start()

    def _serve(self) -> None:
        while True:
            try:
                self._tasks.get(timeout=self._IDLE_SECONDS).run()
            except queue.Empty:
                with self._lock:
                    if self._tasks.empty():
                        self._runs = False
                        return
            except Exception as error:  # the context now has an error, and later tasks must end
                raw.say(f"work in a stream failed: {error!r}")
