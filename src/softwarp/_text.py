"""Text from files, and excerpts of it for messages."""

import codecs
import re

_HSAIL = re.compile(
    r"(?:\s|//.*|/\*(?s:.*?)\*/)*+(?:module\b|loc\s|pragma\b|version\s+\d)", re.ASCII
)
_LONGEST_PREAMBLE = 1 << 20
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode_text(data: bytes) -> str:
    """GPU code is ASCII, so bytes that do not decode matter only outside comments and strings."""
    encoding = next((e for mark, e in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8-sig")
    if len(data) >= 4 and encoding == "utf-8-sig":
        zeros = tuple(byte == 0 for byte in data[:4])
        unmarked: dict[object, str] = {
            (False, True) * 2: "utf-16-le",
            (True, False) * 2: "utf-16-be",
        }
        encoding = unmarked.get(zeros, encoding)
    text = data.decode(encoding, errors="replace")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\0\x1a \t\n") + "\n"


def is_hsail(data: bytes) -> bool:
    """By the first word of the text."""
    return bool(_HSAIL.match(decode_text(data[:_LONGEST_PREAMBLE])))


def quoted(text: str) -> str:
    """A short, printable excerpt for a message."""
    shown = "".join(c if c.isprintable() else "?" for c in text[:60])
    return f"`{shown}{'...' if len(text) > 60 else ''}`"
