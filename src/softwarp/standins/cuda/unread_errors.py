"""The failed calls of a native program, until it shows that it knows of them."""

import threading
from collections import Counter, defaultdict

from softwarp.host.origins import here
from softwarp.loading.binary import is_result_read
from softwarp.standins.bridge import refusals
from softwarp.standins.cuda.status import description_of
from softwarp.tools.watching import Checker

_WINDOW, _FRAMES = 1024, 6  # bytes of code around each return address, and how many of those
_unread: defaultdict[int, Counter[tuple[str, str, tuple[int, ...]]]] = defaultdict(
    Counter
)  # by thread


def note_failure(function: str, status: int) -> None:
    cause = refusals.take_cause() or description_of(status) or f"error {status}"
    if isinstance(origin := here(native=True), list):
        _unread[threading.get_ident()][function, cause, tuple(origin)] += 1


def note_read() -> None:
    _unread.pop(threading.get_ident(), None)


def _uses_result(origin: tuple[int, ...]) -> bool:
    """A program that tests what a call returns need never ask for the last error."""
    from softwarp.tools.reports.sources import callers_of_stand_ins  # few programs need reports

    windows = []
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        for address, _ in callers_of_stand_ins(origin)[:_FRAMES]:
            try:
                memory.seek(address - _WINDOW // 2)
                windows.append(memory.read(_WINDOW))
            except OSError:  # its library has been unloaded
                return True
    return is_result_read(windows, _WINDOW // 2)


def report(checker: Checker) -> None:
    for (function, cause, origin), count in sum(_unread.values(), Counter()).items():
        is_chevrons = function.startswith("__cudaLaunchKernel")
        if is_chevrons or not _uses_result(origin):
            what = "a launch" if "LaunchKernel" in function else f"`{function}`"
            message = f"{what} failed, and the program never read its error: {cause}"
            checker.left_unread([*origin], message, count)
