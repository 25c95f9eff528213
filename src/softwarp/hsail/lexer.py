"""HSAIL's tokens."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from softwarp._text import quoted
from softwarp.errors import LoadError
from softwarp.hsail.entries import Comment, Module
from softwarp.hsail.spelling import integer

T = TypeVar("T")

IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_.]*"
_TOKEN = re.compile(
    rf"""\s*+(?:
      (?P<comment> //[^\n]* | /\*(?s:.*?)\*/ )
    | (?P<word> [A-Za-z]\w* (?: (?<=_width|_align|_equiv) [ \t]* \( [\w \t]* \) \w* )* )
    | (?P<register> \$[csdq]\d+\b )
    | (?P<name> [&%@]{IDENTIFIER} )
    | (?P<number> \.?\d (?: [eEpP][+-] | [\w.] )* )
    | (?P<string> "(?: [^"\\\n] | \\. )*+" )
    | (?P<mark> \$\w+ | [][(){{}},;:=+-] )
    | (?P<stray> /\* | \S )
    )""",
    re.VERBOSE | re.ASCII,
)
ESCAPES = dict(zip(b"\\'\"?abfnrtv", b"\\'\"?\a\b\f\n\r\t\v", strict=True))


class Token(NamedTuple):
    kind: str
    text: str
    line: int
    comments: tuple[Comment, ...]  # before it


class Tokens:
    def __init__(self, text: str, module: Module) -> None:
        self.module, self._rest = module, []
        line, at, comments = 1, 0, []
        while found := _TOKEN.match(text, at):
            kind, word = str(found.lastgroup), found[str(found.lastgroup)]
            line += text.count("\n", at, found.start(kind))
            at = found.end()
            if kind == "stray":
                unclosed = {"/*": "a comment is not closed", '"': "a string is not closed"}
                raise module.error(line, unclosed.get(word, f"{quoted(word)} is no part of HSAIL"))
            if kind == "comment":
                lines = (word[2:] if word[1] == "/" else word[2:-2]).split("\n")
                comments += [Comment(f"//{each}", place=line) for each in lines if word != "/**/"]
                line += len(lines) - 1
            else:
                self._rest.append(Token(kind, word, line, tuple(comments)))
                comments = []
        self._rest.append(Token("end", "", line, tuple(comments)))
        self._rest.reverse()
        self.line = 1  # of the token that was taken last

    @property
    def next(self) -> Token:
        return self._rest[-1]

    def error(self, cause: str) -> LoadError:
        return self.module.error(self.line, cause)

    def unexpected(self, wanted: str) -> LoadError:
        found = quoted(self.next.text) if self.next.text else "the end of the file"
        return self.module.error(self.next.line, f"expected {wanted}, but found {found}")

    def take(self, kind: str, wanted: str = "") -> str:
        if self.next.kind != kind:
            raise self.unexpected(wanted or f"a {kind}")
        self.line = self.next.line
        return self._rest.pop().text

    def accept(self, text: str) -> bool:
        return self.next.text == text and bool(self.take(self.next.kind))

    def expect(self, *texts: str) -> None:
        for text in texts:
            if not self.accept(text):
                raise self.unexpected(f"`{text}`")

    def choice(self, words: Mapping[str, T], wanted: str) -> T:
        if self.next.text not in words:
            raise self.unexpected(wanted)
        return words[self.take(self.next.kind)]

    def integer(self, bits: int = 64) -> int:
        number = integer(self.next.text)
        if number is None:
            raise self.unexpected("an integer")
        text = self.take("number")
        if number >> bits:
            raise self.error(f"{quoted(text)} does not fit in {bits} bits")
        return number

    def string(self) -> str:
        def unescape(found: re.Match[bytes]) -> bytes:
            octal, hexadecimal, letter = found.groups()
            if letter and letter[0] not in ESCAPES:
                raise self.error("a string has an unknown escape")
            number = ESCAPES[letter[0]] if letter else int(octal or hexadecimal, 8 if octal else 16)
            return bytes([number & 255])

        raw = self.take("string")[1:-1].encode(errors="replace")
        plain = re.sub(rb"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]+)|(.))", unescape, raw)
        return plain.decode(errors="surrogateescape")

    def separated(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def enclosed(self, marks: str, item: Callable[[], T], *, optional: bool = False) -> list[T]:
        self.expect(marks[0])
        items = [] if optional and self.next.text == marks[1] else self.separated(item)
        self.expect(marks[1])
        return items
