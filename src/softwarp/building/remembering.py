"""Caches what is built, for as long as the files that went into it stay the same."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from softwarp._protocol import Message
from softwarp.runtime.binary import current_cache
from softwarp.runtime.cache import key_of
from softwarp.toolchain import zig

_COARSEST_CLOCK = 2 * 10**9  # ns: that of some file systems
_ABSENT, _UNSTABLE = "absent", "changed while it was read"


class Product(NamedTuple):
    content: bytes
    inputs: dict[str, str]  # each file's signature
    warnings: str = ""


def _by_content(path: str) -> str:
    with open(path, "rb") as file:
        return "=" + hashlib.file_digest(file, "sha256").hexdigest()


def _by_status(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def signatures(paths: Iterable[str], began: int) -> dict[str, str]:
    """Of files that were read since `began`. Only a recent one could change without showing it."""

    def signature(path: str) -> str:
        try:
            status = os.stat(path)
            if status.st_ctime_ns >= began:
                return _UNSTABLE
            is_recent = status.st_ctime_ns > began - _COARSEST_CLOCK and os.path.isfile(path)
            return _by_content(path) if is_recent else _by_status(status)
        except OSError:
            return _ABSENT

    return {path: signature(path) for path in map(os.path.abspath, paths)}


def _holds(path: str, signature: str) -> bool:
    try:
        return signature == (
            _by_content(path) if signature[0] == "=" else _by_status(os.stat(path))
        )
    except OSError:
        return signature == _ABSENT


def remembered(request: object, make: Callable[[int], Product]) -> Product:
    """`make` is told when it began. Warnings come only when it runs."""
    search = [os.environ.get(name) for name in ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")]
    key = key_of([request, search, _by_status(os.stat(zig.home() / "zig"))])
    found = current_cache().get(key)
    if found and all(_holds(path, signature) for path, signature in found.fields.items()):
        return Product(found.blob, found.fields)
    product = make(time.time_ns())
    current_cache().put(key, Message(product.inputs, product.content))
    return product
