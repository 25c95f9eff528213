"""Text for the terminal, and files. Standard output is the user's, so our own words avoid it."""

import sys
from collections.abc import Sequence
from pathlib import Path

from softwarp.errors import CompileError
from softwarp.host.writing import write_whole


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
    write_whole(name, content, executable)
