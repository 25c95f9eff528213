"""Splits a span of the source into tokens, and walks over them."""

import re

from softwarp._text import quoted
from softwarp.errors import LoadError
from softwarp.ptx.source import MAX_NAME_LENGTH, Source

NAME = r"[A-Za-z_$%][\w$]*+"
STRING = r'"(?:[^"\\\n]++|\\.)*+"'
COMMENT = r"//[^\n]*+|/\*[\s\S]*?\*/"
GAP = rf"(?:\s++|{COMMENT}|\#[ \t]*+(?:line\b|\d)[^\n]*+)*+"

_MODIFIER = r"\.\w++(?:::\w++)*+"
_NUMBER = r"(?:\d++\.\d*+|\.\d++|\d++(?=[eE]))(?:[eE][-+]?\d++)?+(?!\w)|\d\w*+"
_TOKEN = re.compile(
    rf"{GAP}({NAME}(?:{_MODIFIER})*+|{_NUMBER}|{_MODIFIER}|{STRING}"
    r"|<<|>>|<=|>=|==|!=|&&|\|\||/\*|.|\Z)",
    re.ASCII,
)
_NAME_START = re.compile(r"[A-Za-z_$]|%[\w$]", re.ASCII)


def is_name(token: str) -> bool:
    return _NAME_START.match(token) is not None


class Tokens:
    """A cursor that reads one token ahead. `current` is empty at the end of the span."""

    def __init__(self, source: Source, start: int, end: int) -> None:
        self.source = source
        self._end = end
        self.current = ""
        self.at = self.previous_end = start
        self.skip_to(start)

    def skip_to(self, offset: int) -> None:
        self._matches = _TOKEN.finditer(self.source.text, offset, self._end)
        self.current, self.at = "", offset
        self.take()

    def take(self) -> str:
        token = self.current
        self.previous_end = self.at + len(token)
        match = next(self._matches, None)
        if match:
            self.current, self.at = match[1], match.start(1)
        return token

    def accept(self, token: str) -> bool:
        if self.current != token:
            return False
        self.take()
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.expected(f"`{token}`")

    def word(self, what: str = "a name") -> str:
        """A name, with any `.suffix` that it has."""
        if not is_name(self.current):
            raise self.expected(what)
        if len(self.current) > MAX_NAME_LENGTH:
            raise self.error(f"a name is longer than the limit of {MAX_NAME_LENGTH:,} characters")
        return self.take()

    def name(self) -> str:
        if "." in self.current:
            raise self.expected("a name")
        return self.word()

    def expected(self, what: str) -> LoadError:
        found = quoted(self.current) if self.current else "nothing more"
        return self.error(f"expected {what}, found {found}")

    def error(self, cause: str) -> LoadError:
        return self.source.error(self.at, cause)
