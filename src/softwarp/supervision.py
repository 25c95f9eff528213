"""How the processes under `softwarp run` tell the command what has happened.

The command holds files in memory, which they open through /proc. So no disk can fill, and nothing
is left behind. Facts are single bytes that are set through a mapping, which cannot fail.
"""

import mmap
import os
import secrets
from contextlib import suppress
from enum import IntEnum
from functools import cache

from softwarp import settings
from softwarp.host.memory_files import memory_file, path_of


class Fact(IntEnum):
    LAUNCHED = 0  # a kernel ran
    REFUSED = 1  # one could not
    LOST_ENTRIES = 2  # the journal is incomplete


class SharedFile:
    """The command's side."""

    def __init__(self, content: bytes) -> None:
        name = f"softwarp-{secrets.token_hex(8)}"
        self._descriptor = memory_file(name)
        os.write(self._descriptor, content)
        self.path = path_of(self._descriptor)
        self.address = f"{self.path} {name}"


def reach(address: str | None) -> str | None:
    """The path of a `SharedFile`. A daemon can outlive the command, whose number is then reused."""
    path, _, name = (address or "").partition(" ")
    with suppress(OSError):
        if name in os.readlink(path):
            return path
    return None


class Facts(SharedFile):
    def __init__(self) -> None:
        super().__init__(bytes(len(Fact)))

    def noted(self) -> set[Fact]:
        return {fact for fact in Fact if os.pread(self._descriptor, 1, fact) != b"\0"}


@cache
def facts() -> mmap.mmap | bytearray:
    """Those of the command that this process runs under, if there is one."""
    if path := reach(os.environ.get(settings.FACTS)):
        with open(path, "r+b") as file:
            return mmap.mmap(file.fileno(), len(Fact))
    return bytearray(len(Fact))


def note(fact: Fact) -> None:
    facts()[fact] = 1
