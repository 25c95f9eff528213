"""Splits a line of printed IR into tokens, and reports what is wrong with one."""

import json
import re
from collections.abc import Callable
from typing import TypeVar

from softwarp.errors import LoadError

T = TypeVar("T")

WORD = re.compile(r"[A-Za-z_$.][\w$.]*", re.ASCII)
_TOKEN = re.compile(
    r""";.*|"(?:[^"\\]|\\.)*"|->|-?\d[\w.]*(?:[-+]\d+)?|[-%]?[\w$.]+|\S""", re.ASCII
)


class UnreadableIR(LoadError):
    """Text that is not IR. The message begins with the line's number."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.line = line


def quoted(text: str) -> str:
    """The text as one token, which `Line.string` reads. A plain word needs no quotes."""
    return text if WORD.fullmatch(text) else json.dumps(text)


class Line:
    """The tokens of one line, which are taken from the left. A comment runs from `;` to the end."""

    def __init__(self, number: int, text: str) -> None:
        self.number = number
        self._tokens: list[str] = _TOKEN.findall(text)[::-1]
        has_comment = bool(self._tokens) and self._tokens[0].startswith(";")
        self.comment = self._tokens.pop(0)[1:].strip() if has_comment else ""

    def error(self, cause: str) -> UnreadableIR:
        return UnreadableIR(self.number, cause)

    def unexpected(self, wanted: str) -> UnreadableIR:
        found = f"`{self.peek()}`" if self.peek() else "the end of the line"
        return self.error(f"expected {wanted}, but found {found}")

    def peek(self, ahead: int = 0) -> str:
        """An empty string if the line ends before that token."""
        return self._tokens[-1 - ahead] if ahead < len(self._tokens) else ""

    def take(self) -> str:
        return self._tokens.pop()

    def accept(self, token: str) -> bool:
        """Takes the next token if it is this one."""
        found = self.peek() == token
        if found:
            self.take()
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"`{token}`")

    def finish(self) -> None:
        if self.peek():
            raise self.unexpected("the end of the line")

    def list_of(self, item: Callable[[], T], closing: str = "") -> list[T]:
        """Items with commas between them. The list may be empty only if it has a closing token."""
        if closing and self.accept(closing):
            return []
        items = [item()]
        while self.accept(","):
            items.append(item())
        if closing:
            self.expect(closing)
        return items

    def word(self, wanted: str) -> str:
        if not WORD.fullmatch(self.peek()):
            raise self.unexpected(wanted)
        return self.take()

    def integer(self) -> int:
        try:
            number = int(self.peek(), 0)
        except ValueError:
            raise self.unexpected("an integer") from None
        self.take()
        return number

    def string(self) -> str:
        return self.unquoted(self.take()) if self.peek().startswith('"') else self.word("a name")

    def unquoted(self, token: str) -> str:
        try:
            return str(json.loads(token))
        except ValueError:
            raise self.error(f"the string {token} is malformed") from None
