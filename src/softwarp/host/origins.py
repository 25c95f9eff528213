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
    return _return_addresses() if native else None


def _return_addresses() -> list[int]:
    addresses = (ctypes.c_uint64 * _DEPTH)()
    return addresses[: _libc.backtrace(addresses, _DEPTH)]


def calling_files() -> list[str]:
    """The programs and libraries whose code is on this thread's stack, innermost first."""
    rows = [line.split(maxsplit=5) for line in Path("/proc/self/maps").read_bytes().splitlines()]
    mapped = {
        range(*(int(end, 16) for end in row[0].split(b"-"))): os.fsdecode(row[5])
        for row in rows
        if row[5:] and b"x" in row[1]
    }
    return [file for at in _return_addresses() for span, file in mapped.items() if at in span]
