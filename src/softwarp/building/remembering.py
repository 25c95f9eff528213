"""Caches what is built, for as long as the files that went into it stay the same."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable
from typing import NamedTuple

from softwarp.abi.protocol import Message
from softwarp.loading.binary import current_cache
from softwarp.loading.cache import key_of
from softwarp.toolchain import zig

_COARSEST_CLOCK = 2 * 10**9  # ns: that of some file systems
_ABSENT, _FOLDER, _UNSTABLE = "-", "folder", "changed while it was read"
UNREPEATABLE = {"/": _UNSTABLE}  # the inputs of what must be built anew each time


class Product(NamedTuple):
    content: bytes
    inputs: dict[str, str]  # each file's signature
    warnings: str = ""


def _by_content(path: str) -> str:
    with open(path, "rb") as file:
        return "=" + hashlib.file_digest(file, "sha256").hexdigest()


def _by_status(status: os.stat_result) -> str:
    if stat.S_ISDIR(status.st_mode):
        return _FOLDER
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def signatures(paths: Iterable[str], began: int) -> dict[str, str]:
    """Of files that were read since `began`. Only a recent one could change without showing it.

    Paths stay as they are spelt, since `link/..` is not the folder that holds `link`.
    """

    def signature(path: str) -> str:
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                return _FOLDER if stat.S_ISDIR(status.st_mode) else _UNSTABLE
            if status.st_ctime_ns >= began:
                return _UNSTABLE
            is_recent = status.st_ctime_ns > began - _COARSEST_CLOCK
            return _by_content(path) if is_recent else _by_status(status)
        except OSError:
            return _ABSENT

    return {path: signature(path) for path in paths}


def _holds(path: str, signature: str) -> bool:
    if signature == _ABSENT:  # as most are, and this way raises no exception
        return not os.access(path, os.F_OK)
    try:
        return signature == (
            _by_content(path) if signature[0] == "=" else _by_status(os.stat(path))
        )
    except OSError:
        return False


def remembered(request: object, make: Callable[[], Product]) -> Product:
    """Warnings come only when `make` runs. If inputs may be relative, the request names the
    current folder."""
    search = [os.environ.get(name) for name in ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")]
    key = key_of([request, search, _by_status(os.stat(zig.home() / "zig"))])
    found = current_cache().get(key)
    if found and all(_holds(path, signature) for path, signature in found.fields.items()):
        return Product(found.blob, found.fields)
    product = make()
    current_cache().put(key, Message(product.inputs, product.content))
    return product
