"""Memory and events that other processes can open."""

import os
import struct
import weakref

from softwarp.host import libc
from softwarp.standins.cuda import raw
from softwarp.standins.cuda.allocations import Allocation, Kind, containing, starting_at
from softwarp.standins.cuda.api import Opaque64, UInt, entry
from softwarp.standins.cuda.events import Event
from softwarp.standins.cuda.machine import current, machine
from softwarp.standins.cuda.status import Refusal, Status, require
from softwarp.standins.cuda.streams import finish_all

_HANDLE = struct.Struct("8s5Q16x")  # a mark, the process, its file and inode, an offset and a size
_MEMORY, _EVENT = b"sw:mem", b"sw:event"


class _Mapping:
    def __init__(self, file: int) -> None:
        arena, size = machine().backend.arena, os.fstat(file).st_size
        self.address = arena.reserve(size)
        weakref.finalize(self, arena.unreserve, self.address).atexit = False
        libc.map_file(self.address, size, file, 0)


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
    if found is None or found.kind is not Kind.DEVICE:
        raise Refusal(Status.INVALID_VALUE)
    finish_all()
    machine().backend.expose(found.address)
    file, offset = machine().backend.arena.share(found.address, found.size)
    identity = (os.getpid(), file, os.fstat(file).st_ino)
    raw.put_bytes(out, _HANDLE.pack(_MEMORY, *identity, offset, found.size))


@entry("cuIpcOpenMemHandle cuIpcOpenMemHandle_v2 cudaIpcOpenMemHandle")
def open_memory(out: int, handle: Opaque64, flags: UInt) -> None:
    process, descriptor, inode, offset, size = _open(handle, _MEMORY)
    path = f"/proc/{process}/fd/{descriptor}"
    try:
        require(os.stat(path).st_ino == inode, Status.INVALID_HANDLE)
        with open(path, "r+b") as file:
            require(offset + size <= os.fstat(file.fileno()).st_size, Status.INVALID_HANDLE)
            mapping = _Mapping(file.fileno())
    except OSError:
        raise Refusal(Status.INVALID_HANDLE) from None
    raw.put(out, "P", Allocation(Kind.IMPORTED, mapping.address + offset, size, mapping).address)


@entry("cuIpcCloseMemHandle cudaIpcCloseMemHandle")
def close_memory(address: int) -> None:
    finish_all()
    starting_at(address, Kind.IMPORTED).destroy()


@entry("cuIpcGetEventHandle cudaIpcGetEventHandle")
def share_event(out: int, event: Event) -> None:
    require(event.flags & Event.INTERPROCESS, Status.INVALID_HANDLE)
    raw.put_bytes(out, _HANDLE.pack(_EVENT, os.getpid(), 0, 0, 0, 0))


@entry("cuIpcOpenEventHandle cudaIpcOpenEventHandle")
def open_event(out: int, handle: Opaque64) -> None:
    """Recording such an event waits for its stream, so the two sides need share nothing."""
    _open(handle, _EVENT)
    raw.put(out, "P", Event(Event.INTERPROCESS | Event.DISABLE_TIMING).handle)
