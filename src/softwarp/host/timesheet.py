"""Where the time goes, in all the processes under `softwarp run --summary`.

Each row is a `Usage`, the length of a name, and the name. Rows are counted in place through a
mapping, so that a launch costs no call and a crash loses nothing.
"""

import os
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from softwarp import settings
from softwarp.host import libc
from softwarp.host.shared_files import SharedFile, reach

_HEAD = struct.Struct("<4Q")
_LARGEST = 1 << 28  # bytes
_ACTIVITY = "*"  # begins a name that is no kernel's


class Row(NamedTuple):
    times: int = 0
    interpreted: int = 0
    nanoseconds: int = 0


class Timesheet(SharedFile):
    """The command's side."""

    def __init__(self) -> None:
        super().__init__(b"")

    def totals(self) -> tuple[dict[str, Row], dict[str, Row]]:
        """Of the kernels that ran, and of the other activities."""
        content, at, rows = Path(self.path).read_bytes(), 0, dict[str, Row]()
        while at + _HEAD.size <= len(content):
            *counts, size = _HEAD.unpack_from(content, at)
            at += _HEAD.size + size
            name = os.fsdecode(content[at - size : at].rstrip(b"\0"))
            rows[name] = Row(*map(int.__add__, rows.get(name, Row()), counts))
        kernels = {name: row for name, row in rows.items() if row.times and name[0] != _ACTIVITY}
        return kernels, {name[1:]: row for name, row in rows.items() if name[0] == _ACTIVITY}


def _path() -> str | None:
    return reach(os.environ.get(settings.TIMESHEET))


def _append(path: str, name: str, row: Row) -> int:
    """Gives its offset."""
    padded = os.fsencode(name)
    padded += bytes(-len(padded) % 8)
    with open(path, "ab", buffering=0) as file:
        size = file.write(_HEAD.pack(*row, len(padded)) + padded)
        return file.tell() - size


@cache
def _mapping(path: str) -> int:
    with open(path, "r+b") as file:
        return libc.map_growing_file(_LARGEST, file.fileno())


def open_row(name: Callable[[], str]) -> int:
    """The address of a `Usage` for a kernel, or 0 if none is wanted."""
    if path := _path():
        with suppress(OSError):
            if (offset := _append(path, name(), Row())) + _HEAD.size <= _LARGEST:
                return _mapping(path) + offset
    return 0


@contextmanager
def timed(activity: str) -> Iterator[None]:
    began = time.monotonic_ns()
    try:
        yield
    finally:
        if path := _path():
            with suppress(OSError):
                _append(path, _ACTIVITY + activity, Row(1, 0, time.monotonic_ns() - began))
