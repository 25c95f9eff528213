"""Where in the user's program something was asked for."""

import ctypes
import os
import sys
import sysconfig
from pathlib import Path
from types import FrameType

# A file and a line of Python, or else the return addresses of a native program's calls.
Origin = tuple[str, int] | list[int] | None

_NOT_THE_USERS = (str(Path(__file__).parents[1]) + os.sep, sysconfig.get_path("stdlib"), "<frozen")
_DEPTH = 48
_libc = ctypes.CDLL(None)


def here(*, native: bool) -> Origin:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        file = frame.f_code.co_filename
        if not (file.startswith(_NOT_THE_USERS) or "-packages/" in file):
            return file, frame.f_lineno
        frame = frame.f_back
    if not native:
        return None
    addresses = (ctypes.c_uint64 * _DEPTH)()
    return addresses[: _libc.backtrace(addresses, _DEPTH)]
