"""Finds a file's top-level declarations without reading what is inside them.

Regular expressions skip the bodies and initialisers, so a large module costs little more than
reading it.
"""

import re
from dataclasses import dataclass, field

from softwarp._text import quoted
from softwarp.ptx.lexer import COMMENT, GAP, NAME, STRING
from softwarp.ptx.source import MAX_NESTING, Source
from softwarp.targets.flags import number_of

NEWEST_VERSION = 9

_PLAIN = rf'[^{{}}/"]++|{COMMENT}|{STRING}|/(?!\*)'
_FLAT = rf"(?:{_PLAIN})*+"
_UP_TO_BRACE = re.compile(rf"(?:{_PLAIN}|\{{{_FLAT}\}})*+")
_UP_TO_END = re.compile(rf'(?:\.pragma\b[^;]*+;|[^{{}};/".]++|\.|{COMMENT}|{STRING}|/(?!\*))*+')
_GAP = re.compile(GAP, re.ASCII)

_PARENTHESES = rf"\((?:[^()/]++|{COMMENT}|\([^()]*+\))*+\)"
_LINKAGE = rf"(?:\.(?P<linkage>visible|extern|weak|common)\b{GAP})*+"
_TOP_LEVEL = re.compile(
    rf"""
      {_LINKAGE}
      (?: \.(?P<kind>entry|func)\b{GAP} (?:\.attribute{GAP}{_PARENTHESES}{GAP})?
          (?P<signature>(?:{_PARENTHESES}{GAP})?(?P<name>{NAME}))
        | (?=\.(?P<space>global|const|shared|local|tex|reg|align)\b) )
    | \.target\b{GAP}(?P<target>\w++(?:{GAP},{GAP}\w++)*+)
    | \.address_size\b{GAP}(?P<address_size>\d{{1,9}})\b
    | \.file\b{GAP}(?P<file>\d{{1,9}}){GAP}(?P<path>{STRING}(?:[ \t]*+{STRING})?)
      (?:{GAP},{GAP}\w++)*+
    | \.alias\b{GAP}(?P<alias>{NAME}){GAP},{GAP}(?P<aliasee>{NAME}){GAP};
    | \.section\b{GAP}[.\w]++{GAP}(?P<section>)(?=\{{)
    | \.pragma\b{GAP}{STRING}(?:{GAP},{GAP}{STRING})*+{GAP};
    | (?:@@DWARF|\.loc)\b[^\n]*+
    | ;
    """,
    re.ASCII | re.VERBOSE,
)
_VERSION = re.compile(rf"{GAP}\.version\b{GAP}(\d{{1,4}})\.(\d{{1,4}})\b", re.ASCII)


@dataclass(eq=False, slots=True)
class FunctionText:
    name: str
    is_kernel: bool
    linkage: str
    signature: tuple[int, int]
    body: tuple[int, int] | None


@dataclass(eq=False)
class Outline:
    source: Source
    version: tuple[int, int] = (0, 0)
    targets: list[str] = field(default_factory=list)
    functions: dict[str, FunctionText] = field(default_factory=dict)
    variables: list[tuple[int, int]] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    files: dict[int, str] = field(default_factory=dict)
    address_size: int = 0

    @property
    def architecture(self) -> int:
        return number_of(self.gpu)

    @property
    def gpu(self) -> str:
        """The architecture with its suffix, such as "90a"."""
        names = re.findall(r"(?:sm|compute)_(\d{1,4}[af]?)", " ".join(self.targets))
        return max(names, key=number_of, default="0")


def scan(source: Source) -> Outline:
    outline = Outline(source)
    at = _read_version(outline)
    while (at := _skip(_GAP, source, at)) < len(source.text):
        match = _TOP_LEVEL.match(source.text, at)
        if not match:
            found = quoted(source.text[at : at + 80].partition("\n")[0])
            raise source.error(at, f"expected a directive or a declaration, found {found}")
        at = _record(outline, match)
    if not outline.targets:
        raise source.error(at - 1, "there is no `.target` directive; is the file cut short?")
    return outline


def skip_braces(source: Source, start: int) -> int:
    """The offset after the brace that closes the one at `start`."""
    depth, at = 1, start + 1
    while depth:
        at = _skip(_UP_TO_BRACE, source, at)
        found = source.text[at : at + 1]
        if not found:
            cause = f"the file ends inside the `{{` of line {source.line(start)}; is it cut short?"
            raise source.error(at - 1, cause)
        if found not in "{}":
            raise source.error(at, f"a {'comment' if found == '/' else 'string'} is never closed")
        depth += 1 if found == "{" else -1
        if depth >= MAX_NESTING:
            raise source.error(at, f"braces are nested deeper than the limit of {MAX_NESTING}")
        at += 1
    return at


def _skip(pattern: re.Pattern[str], source: Source, at: int) -> int:
    match = pattern.match(source.text, at)
    return match.end() if match else at


def _read_version(outline: Outline) -> int:
    source = outline.source
    match = _VERSION.match(source.text)
    if not match:
        at = min(_skip(_GAP, source, 0), len(source.text) - 1)
        found = source.text[at : at + 80].partition("\n")[0]
        cause = f"found {quoted(found)}" if found else "this file has none"
        raise source.error(at, f"not PTX, which begins with a `.version` directive: {cause}")
    outline.version = int(match[1]), int(match[2])
    if int(match[1]) > NEWEST_VERSION:
        cause = f"PTX {match[1]}.{match[2]} is newer than {NEWEST_VERSION}.x, the newest supported"
        raise source.error(match.start(1), cause)
    return match.end()


def _record(outline: Outline, match: re.Match[str]) -> int:
    """Note one top-level item, and return the offset after it."""
    if match["kind"]:
        return _record_function(outline, match)
    if match["space"]:
        return _record_variable(outline, match)
    if match["section"] is not None:
        return skip_braces(outline.source, match.end())
    if match["target"]:
        outline.targets += re.findall(r"\w+", match["target"])
    elif match["address_size"]:
        outline.address_size = int(match["address_size"])
    elif match["file"]:
        parts = re.findall(STRING, match["path"])
        outline.files[int(match["file"])] = "/".join(map(_unquoted, parts))
    elif match["alias"]:
        outline.aliases[match["alias"]] = match["aliasee"]
    return match.end()


def _unquoted(string: str) -> str:
    """LLVM writes each byte beyond ASCII in octal."""

    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], 8)]) if escape[1] else escape[2]

    content = string[1:-1].encode(errors="replace")
    return re.sub(rb'\\(?:([0-3][0-7]{2})|([\\"]))', byte, content).decode(errors="replace")


def _record_function(outline: Outline, match: re.Match[str]) -> int:
    source, name = outline.source, match["name"]
    stop = _skip(_UP_TO_END, source, match.end())
    found = source.text[stop : stop + 1]
    if found not in ("{", ";"):
        cause = f"the declaration of {quoted(name)} has no body or `;`; is the file cut short?"
        raise source.error(min(stop, len(source.text) - 1), cause)
    body = (stop, skip_braces(source, stop)) if found == "{" else None
    earlier = outline.functions.get(name)
    if earlier and earlier.body and body:
        raise source.error(match.start(), f"{quoted(name)} is defined twice")
    if body or not earlier:
        signature = (match.start("signature"), stop)
        is_kernel, linkage = match["kind"] == "entry", match["linkage"] or ""
        outline.functions[name] = FunctionText(name, is_kernel, linkage, signature, body)
    return body[1] if body else stop + 1


def _record_variable(outline: Outline, match: re.Match[str]) -> int:
    source = outline.source
    at = _skip(_UP_TO_END, source, match.end())
    while source.text.startswith("{", at):
        at = _skip(_UP_TO_END, source, skip_braces(source, at))
    if not source.text.startswith(";", at):
        raise source.error(match.start(), "this declaration has no `;`; is the file cut short?")
    outline.variables.append((match.start(), at + 1))
    return at + 1
