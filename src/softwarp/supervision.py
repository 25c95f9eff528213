"""How the processes under `softwarp run` tell the command what has happened.

Facts are single bytes that are set through a mapping, which cannot fail.
"""

import mmap
import os
from enum import IntEnum
from functools import cache

from softwarp import settings
from softwarp.host.shared_files import SharedFile, reach


class Fact(IntEnum):
    LAUNCHED = 0  # a kernel ran
    REFUSED = 1  # one could not
    LOST_ENTRIES = 2  # the journal is incomplete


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
