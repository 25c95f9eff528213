"""Memory and events that other processes can open."""

import ctypes
import os
import struct

from softwarp.abi.core import Kind
from softwarp.host import libc
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Opaque64, UInt, entry
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda.allocations import adopt, containing, disown
from softwarp.standins.cuda.core import call
from softwarp.standins.cuda.machine import Owned, current, finish_all, machine
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import Event

_HANDLE = struct.Struct("8s5Q16x")  # a mark, the process, its file and inode, an offset and a size
_MEMORY, _EVENT = b"sw:mem", b"sw:event"


_imports: dict[int, "_Import"] = {}  # by address


class _Import(Owned):
    def __init__(self, file: int, offset: int, size: int) -> None:
        self._length = os.fstat(file).st_size
        require(offset + size <= self._length, Status.INVALID_HANDLE)
        self._start = machine().backend.core.reserve(self._length)
        require(self._start, Status.OUT_OF_MEMORY)
        libc.map_file(self._start, self._length, file, 0)
        self.address = machine().backend.arena.closed(self._start + offset)
        self._region = adopt(self.address, size, Kind.IMPORTED)
        super().__init__()
        _imports[self.address] = self

    def destroy(self) -> None:
        super().destroy()
        disown(_imports.pop(self.address)._region)
        machine().backend.core.unreserve(self._start, self._length)


def _open(handle: int, expected: bytes) -> list[int]:
    current()
    mark, *words = _HANDLE.unpack(raw.get_bytes(handle, _HANDLE.size))
    require(mark.rstrip(b"\0") == expected, Status.INVALID_HANDLE)
    require(words[0] != os.getpid(), Status.INVALID_CONTEXT)
    return words


@entry("cuIpcGetMemHandle cudaIpcGetMemHandle")
def share_memory(out: int, address: int) -> None:
    current()
    found = containing(address)
    if found is None or found.kind != Kind.DEVICE or found.pool:
        raise Refusal(Status.INVALID_VALUE)
    finish_all()
    machine().backend.expose(found.address)
    place = (ctypes.c_uint64 * 2)()
    require(machine().backend.core.share(ctypes.byref(found), place), Status.OUT_OF_MEMORY)
    file, offset = place
    identity = (os.getpid(), file, os.fstat(file).st_ino)
    raw.put_bytes(out, _HANDLE.pack(_MEMORY, *identity, offset, found.size))


@entry("cuIpcOpenMemHandle cuIpcOpenMemHandle_v2 cudaIpcOpenMemHandle")
def open_memory(out: int, handle: Opaque64, flags: UInt) -> None:
    process, descriptor, inode, offset, size = _open(handle, _MEMORY)
    path = f"/proc/{process}/fd/{descriptor}"
    try:
        require(os.stat(path).st_ino == inode, Status.INVALID_HANDLE)
        with open(path, "r+b") as file:
            raw.put(out, "P", _Import(file.fileno(), offset, size).address)
    except OSError:
        raise Refusal(Status.INVALID_HANDLE) from None


@entry("cuIpcCloseMemHandle cudaIpcCloseMemHandle")
def close_memory(address: int) -> None:
    finish_all()
    require(address in _imports)
    _imports[address].destroy()


@entry("cuIpcGetEventHandle cudaIpcGetEventHandle")
def share_event(out: int, event: Event) -> None:
    require(event.record.flags & Event.INTERPROCESS, Status.INVALID_HANDLE)
    raw.put_bytes(out, _HANDLE.pack(_EVENT, os.getpid(), 0, 0, 0, 0))


@entry("cuIpcOpenEventHandle cudaIpcOpenEventHandle")
def open_event(out: int, handle: Opaque64) -> None:
    """Recording such an event waits for its stream, so the two sides need share nothing."""
    _open(handle, _EVENT)
    call("cuEventCreate", out, Event.INTERPROCESS | Event.DISABLE_TIMING)
