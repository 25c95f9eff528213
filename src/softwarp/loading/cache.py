"""The worker's answers, on disk. Any number of processes may share it, and it may fail at will."""

import hashlib
import io
import json
import os
import platform
import re
import tempfile
from contextlib import suppress
from enum import Enum, auto
from functools import cache
from itertools import takewhile
from pathlib import Path

from softwarp.abi.protocol import Message

_OURS = re.compile(r"[0-9a-f]{64}(\.\w+\.tmp)?")
_DIGEST_SIZE = 32


class Depends(Enum):
    """What an answer depends on, besides softwarp. It serves on all machines that share that."""

    ON_NOTHING = auto()
    ON_SYSTEM = auto()  # the instruction set and the C library
    ON_CPU = auto()  # and its model too


@cache
def _own_code() -> bytes:
    digest = hashlib.sha256()
    for folder, subfolders, names in os.walk(Path(__file__).parent.parent):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        for name in sorted(names):
            with open(os.path.join(folder, name), "rb") as file:
                digest.update(file.read())
    return digest.digest()


def _system() -> bytes:
    return f"{platform.machine()} {os.confstr('CS_GNU_LIBC_VERSION')}".encode()


@cache
def _cpu() -> bytes:
    with suppress(OSError), open("/proc/cpuinfo", "rb") as cpus:
        first = takewhile(bytes.strip, cpus)
        return b"".join(
            e for e in first if e.startswith((b"flags", b"Features", b"model", b"CPU part"))
        )
    return b""


def key_of(request: object, depends: Depends = Depends.ON_SYSTEM) -> str:
    machine = b"" if depends is Depends.ON_NOTHING else _system()
    machine += _cpu() if depends is Depends.ON_CPU else b""
    return hashlib.sha256(
        _own_code() + machine + json.dumps(request, sort_keys=True).encode()
    ).hexdigest()


class Cache:
    """Each entry is a file that starts with its checksum. The least recently used go first."""

    def __init__(self, folder: Path, bound: int) -> None:
        self.folder = folder / "compiled"
        self.bound = bound
        self._room = 0  # what may be written before the folder is measured again

    def get(self, key: str) -> Message | None:
        path = self.folder / key
        try:
            content = path.read_bytes() if path.is_file() else b""
        except OSError:
            return None
        checksum, body = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
        if checksum != _checksum(key, body):
            return None
        with suppress(OSError):
            os.utime(path)
        return Message.read(io.BytesIO(body))

    def put(self, key: str, message: Message) -> None:
        body = message.encode()
        if _DIGEST_SIZE + len(body) > self.bound:
            return
        with suppress(OSError):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self._write(key, _checksum(key, body) + body)
            self._room -= _DIGEST_SIZE + len(body)
            if self._room < 0:
                self._trim()

    def _write(self, key: str, content: bytes) -> None:
        descriptor, temporary = tempfile.mkstemp(".tmp", f"{key}.", self.folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
            os.replace(temporary, self.folder / key)
        except BaseException:
            os.unlink(temporary)
            raise

    def entries(self) -> list[tuple[int, int, str]]:
        """The time of last use, the size and the path of each, oldest first."""
        found = []
        with suppress(OSError), os.scandir(self.folder) as listing:
            for entry in listing:
                with suppress(OSError):  # another process may have removed it
                    if _OURS.fullmatch(entry.name):
                        found.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
        return sorted(found)

    def _trim(self) -> None:
        entries = self.entries()
        total = sum(size for _, size, _ in entries)
        for _, size, path in entries:
            if total <= self.bound:
                break
            with suppress(OSError):
                os.unlink(path)
            total -= size
        self._room = (self.bound - total) // 16  # others may be writing too


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).digest()
