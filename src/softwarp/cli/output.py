"""Text for the terminal. Standard output is the user's, so softwarp's own words avoid it."""

import sys


def printable(text: str) -> str:
    """Names from users' files must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    print(f"softwarp: {printable(message)}", file=sys.stderr)
