"""Writes a file whole or not at all."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from softwarp.errors import WriteError

_ACCESS_LIST = "system.posix_acl_access"


def write_whole(name: str, content: bytes, executable: bool = False) -> None:
    """The name `-` stands for standard output."""
    try:
        path = Path(name).resolve()
        if name == "-" or (Path(name).exists() and not path.is_file()):
            with open(1 if name == "-" else name, "wb", closefd=name != "-") as stream:
                stream.write(content)
            return
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(0o777 if executable else 0o666)
            draft.write_bytes(content)
            if path.exists():
                keep_access(path, draft, executable)
            os.replace(draft, path)
    except (OSError, ValueError) as error:
        raise WriteError(f"cannot write {name}: {getattr(error, 'strerror', error)}") from None


def keep_access(old: Path, new: Path, executable: bool = False) -> None:
    """Whoever could not read a file cannot read what replaces it."""
    status = old.stat()
    mode = status.st_mode & 0o777
    try:
        os.chown(new, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
    except PermissionError:
        mode &= ~0o070  # these rights were meant for another group
    with suppress(OSError):  # most files have no such list
        os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))
    new.chmod(mode | (mode & 0o444) >> 2 if executable else mode)


def require_writable(name: str) -> None:
    """Before a long run, whose results would else be lost."""
    path = Path(name)
    if name != "-" and (
        path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK)
    ):
        raise WriteError(
            f"cannot write {name}: it is a folder, or its folder is missing or read-only"
        )
