"""The few calls of the C library that Python's own modules do not offer at fixed addresses."""

import ctypes
import fcntl
import itertools
import mmap
import os
import weakref
from ctypes import c_int, c_long, c_size_t, c_void_p
from functools import cache

from softwarp.errors import Error
from softwarp.host.memory_files import memory_file, path_of

_MAP_FIXED, _MAP_NORESERVE = 0x10, 0x4000
_RTLD_DI_LINKMAP = 2
_RESERVED = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.argtypes = (c_void_p, c_size_t, c_int, c_int, c_int, c_long)
_libc.mmap.restype = c_long
_libc.calloc.argtypes, _libc.calloc.restype = (c_size_t, c_size_t), c_void_p
_libc.mprotect.argtypes = (c_void_p, c_size_t, c_int)
_libc.dlclose.argtypes = _libc.free.argtypes = (c_void_p,)
_loaded = itertools.count()


def _checked(result: int) -> int:
    if result == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def allocate(size: int) -> int:
    """The address of zeros, which last until `free`."""
    address: int | None = _libc.calloc(1, size)
    if not address:
        raise MemoryError
    return address


def free(address: int) -> None:
    _libc.free(address)


def protect(start: int, size: int, access: int) -> None:
    _checked(_libc.mprotect(start, size, access))


def decommit(start: int, size: int) -> None:
    """The pages are zero when they are committed again."""
    _checked(_libc.mmap(start, size, 0, _RESERVED | _MAP_FIXED, -1, 0))


def map_file(start: int, size: int, descriptor: int, offset: int) -> None:
    access = mmap.PROT_READ | mmap.PROT_WRITE
    _checked(_libc.mmap(start, size, access, mmap.MAP_SHARED | _MAP_FIXED, descriptor, offset))


def map_growing_file(size: int, descriptor: int) -> int:
    """Unlike Python's `mmap`, it may reach past the file's end."""
    access = mmap.PROT_READ | mmap.PROT_WRITE
    return _checked(_libc.mmap(None, size, access, mmap.MAP_SHARED, descriptor, 0))


def load_library(content: bytes) -> ctypes.CDLL:
    """From memory, so that the cache may be read-only, `noexec` or gone."""
    # The loader takes a path that it has seen for the same library, so each is spelled anew.
    detour = "".join("./" if bit == "1" else "/" for bit in f"{next(_loaded):b}")
    # A debugger that attaches later opens the path too, so its number is one that few files get.
    rarely_used = min(os.sysconf("SC_OPEN_MAX"), 1024) * 7 // 8
    try:
        with open(memory_file(), "wb") as file:
            file.write(content)
            file.flush()
            with open(fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, rarely_used), "rb") as moved:
                return ctypes.CDLL(path_of(moved.fileno()).replace("/fd/", f"/fd/{detour}"))
    except OSError as error:
        raise Error(f"cannot load compiled code: {error}") from None


def unload_library(library: ctypes.CDLL) -> None:
    _libc.dlclose(library._handle)


class _LinkMap(ctypes.Structure):
    _fields_ = (("address", ctypes.c_void_p), ("path", ctypes.c_char_p))


@cache
def library_path(name: str) -> str:
    """Where the dynamic loader finds it."""
    entry = ctypes.POINTER(_LinkMap)()
    handle = ctypes.c_void_p(ctypes.CDLL(name)._handle)
    ctypes.CDLL(None).dlinfo(handle, _RTLD_DI_LINKMAP, ctypes.byref(entry))
    return str(entry.contents.path.decode())


def lasting_zeros(owner: object, size: int) -> int:
    """It is not Python's memory, since a kernel can still be running when Python ends."""
    address = allocate(size)
    weakref.finalize(owner, free, address).atexit = False
    return address
