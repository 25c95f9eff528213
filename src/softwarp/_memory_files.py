"""Files that exist only in memory. Conda's Python lacks `os.memfd_create`."""

import ctypes
import os

_CLOSE_ON_EXEC = 1
_libc = ctypes.CDLL(None, use_errno=True)


def memory_file() -> int:
    descriptor: int = _libc.memfd_create(b"softwarp", _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
