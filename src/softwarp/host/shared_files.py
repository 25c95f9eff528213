"""Files that a command holds in memory, and that the processes under it open through /proc.

So no disk can fill, and nothing is left behind.
"""

import os
import secrets
from contextlib import suppress

from softwarp.host.memory_files import memory_file, path_of


class SharedFile:
    """The command's side."""

    def __init__(self, content: bytes) -> None:
        name = f"softwarp-{secrets.token_hex(8)}"
        self._descriptor = memory_file(name)
        os.write(self._descriptor, content)
        self.path = path_of(self._descriptor)
        self.address = f"{self.path} {name}"

    def close(self) -> None:
        os.close(self._descriptor)


def reach(address: str | None) -> str | None:
    """The path of a `SharedFile`. A daemon can outlive the command, whose number is then reused."""
    path, _, name = (address or "").partition(" ")
    with suppress(OSError):
        if name in os.readlink(path):
            return path
    return None
