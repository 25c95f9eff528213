"""Text for the terminal, and files. Standard output is the user's, so our own words avoid it."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from softwarp.errors import CompileError


def printable(text: str) -> str:
    """Names from users' files must not steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    print(f"softwarp: {printable(message)}", file=sys.stderr)


def write_file(name: str, content: bytes, inputs: Sequence[str], executable: bool = False) -> None:
    """Whole or not at all."""
    path = Path(name).resolve()
    if path in (Path(word).resolve() for word in inputs):
        raise CompileError(f"{name} is both an input and the output")
    try:
        if name == "-" or (path.exists() and not path.is_file()):
            with open(1 if name == "-" else name, "wb", closefd=name != "-") as stream:
                stream.write(content)
            return
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(0o777 if executable else 0o666)
            draft.write_bytes(content)
            os.replace(draft, path)
    except OSError as error:
        raise CompileError(f"cannot write {name}: {error.strerror}") from None
