"""A PTX file's text, the limits on it, and errors that point into it."""

import codecs
from dataclasses import dataclass

from softwarp.errors import LoadError

# Each is far above what compilers emit, and is documented in docs/ptx.md.
MAX_FUNCTION_BYTES = 64 << 20
MAX_NESTING = 100
MAX_REGISTERS = 1 << 24
MAX_LITERAL_LENGTH = 1024
MAX_NAME_LENGTH = 1 << 16
MAX_VARIABLE_BYTES = 1 << 40

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@dataclass(eq=False)
class Source:
    name: str
    text: str

    def line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def error(self, offset: int, cause: str) -> LoadError:
        return LoadError(f"{self.name}, line {self.line(offset)}: {cause}")


def decode(name: str, data: bytes) -> Source:
    """PTX is ASCII, so bytes that do not decode can only matter outside comments and strings."""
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
    return Source(name, text.rstrip("\0\x1a \t\n") + "\n")


def quoted(text: str) -> str:
    """A short, printable excerpt for a message."""
    shown = "".join(c if c.isprintable() else "?" for c in text[:60])
    return f"`{shown}{'...' if len(text) > 60 else ''}`"
