"""Text from files, and excerpts of it for messages."""

import io
import json
import re

_HSAIL = re.compile(
    r"(?:\s|//.*|/\*(?s:.*?)\*/)*+(?:module\b|loc\s|pragma\b|version\s+\d)", re.ASCII
)
_LONGEST_PREAMBLE = 1 << 20


def decode_text(data: bytes) -> str:
    """GPU code is ASCII, so bytes that do not decode matter only outside comments and strings."""
    text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "replace").read()
    return text.rstrip("\0\x1a \t\n") + "\n"


def is_hsail(data: bytes) -> bool:
    """By the first word of the text."""
    return bool(_HSAIL.match(decode_text(data[:_LONGEST_PREAMBLE])))


def quoted(text: str) -> str:
    """A short, printable excerpt for a message."""
    shown = "".join(c if c.isprintable() else "?" for c in text[:60])
    return f"`{shown}{'...' if len(text) > 60 else ''}`"
