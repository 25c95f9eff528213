"""Files that exist only in memory. Conda's Python lacks `os.memfd_create`."""

import ctypes
import os

_CLOSE_ON_EXEC = 1
_libc = ctypes.CDLL(None, use_errno=True)


def memory_file(name: str = "softwarp") -> int:
    descriptor: int = _libc.memfd_create(name.encode(), _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def path_of(descriptor: int) -> str:
    """It means the same file in other processes, such as a debugger, which /proc/self does not."""
    return f"/proc/{os.readlink('/proc/self')}/fd/{descriptor}"
