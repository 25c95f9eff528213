"""Tells someone at a terminal what a long wait is for."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

QUIET_SECONDS = 2.0
_REFRESH_SECONDS, _STDERR, _CLEAR = 0.5, 2, "\r\x1b[K"


@contextmanager
def progress(doing: str, is_awaited: Callable[[], object] = lambda: True) -> Iterator[None]:
    """One line with the seconds so far, which is gone afterwards."""
    if not os.isatty(_STDERR):
        yield
        return
    ended, began = threading.Event(), time.monotonic()
    label = "".join(filter(str.isprintable, doing))[:60]

    def show() -> None:
        pause, is_shown = QUIET_SECONDS, False
        with suppress(OSError):
            while not ended.wait(pause):
                pause = _REFRESH_SECONDS
                if is_awaited():
                    line = f"{_CLEAR}softwarp: {label}, {time.monotonic() - began:.0f} s"
                    is_shown = bool(os.write(_STDERR, line.encode()))
            os.write(_STDERR, _CLEAR.encode() * is_shown)

    shower = threading.Thread(target=show, daemon=True)
    shower.start()
    try:
        yield
    finally:
        ended.set()
        shower.join()
