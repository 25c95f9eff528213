"""Writes a file whole or not at all."""

import os
import tempfile
from pathlib import Path

from softwarp.errors import WriteError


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
            os.replace(draft, path)
    except (OSError, ValueError) as error:
        raise WriteError(f"cannot write {name}: {getattr(error, 'strerror', error)}") from None


def require_writable(name: str) -> None:
    """Before a long run, whose results would else be lost."""
    path = Path(name)
    if name != "-" and (
        path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK)
    ):
        raise WriteError(
            f"cannot write {name}: it is a folder, or its folder is missing or read-only"
        )
