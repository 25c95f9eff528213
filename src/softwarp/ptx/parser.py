"""Parses a function's body. It knows the grammar of statements, and no instruction by name."""

import re
from functools import lru_cache

from softwarp.errors import LoadError
from softwarp.ptx.declarations import (
    LINKAGES,
    SPACES,
    parse_signature,
    parse_variables,
    skip_pragma,
)
from softwarp.ptx.expressions import parse_count, parse_expression, parse_integer
from softwarp.ptx.lexer import Tokens, is_name
from softwarp.ptx.source import MAX_FUNCTION_BYTES, MAX_NESTING, Source
from softwarp.ptx.syntax import (
    Address,
    Element,
    Group,
    Instruction,
    Label,
    Location,
    Name,
    Operand,
    Scope,
    Signature,
)

_MAX_TARGETS = 1 << 16

_CALL_IN_COMMENT = re.compile(r"@\[ ([^@\n]{1,4096}?):([0-9]{1,9})(?::[0-9]+)?(?= [@\]])")
_OPERAND = re.compile(r"\{[\w%$, ]++\}|[\w%$\[-][\w%$.+\]-]*+", re.ASCII)
_USUAL = re.compile(
    r"(?:@(?P<sign>!?)(?P<guard>%\w{1,64}+) )?"
    r"(?P<opcode>[a-z]\w{0,32}+(?:\.\w{1,32}+){0,16}+)[ \t]++"
    rf"(?P<operands>(?:{_OPERAND.pattern})(?:, *+(?:{_OPERAND.pattern}))*+);",
    re.ASCII,
)


def parse_body(source: Source, start: int, end: int) -> Scope:
    if end - start > MAX_FUNCTION_BYTES:
        limit = MAX_FUNCTION_BYTES >> 20
        raise source.error(start, f"a function's text is longer than the limit of {limit} MiB")
    return _scope(Tokens(source, start, end))


def _scope(tokens: Tokens) -> Scope:
    tokens.expect("{")
    statements = (scope := Scope([])).statements
    while not tokens.accept("}"):
        first = tokens.current
        if first == "{":
            statements.append(_scope(tokens))
        elif first in SPACES or first in LINKAGES or first == ".align":
            statements += parse_variables(tokens)
        elif first == ".loc":
            statements.append(_location(tokens))
        elif first == ".pragma":
            skip_pragma(tokens)
        elif not tokens.accept(";"):
            statements.append(_usual_instruction(tokens) or _statement(tokens))
    return scope


def _location(tokens: Tokens) -> Location:
    def place() -> tuple[int, int, int]:
        tokens.take()
        return parse_count(tokens), parse_count(tokens), parse_count(tokens)

    start = tokens.at
    here, inlined_at = place(), None
    while tokens.accept(","):
        if tokens.current == "inlined_at":
            inlined_at = place()
        else:
            tokens.expect("function_name")
            tokens.take()
            if tokens.accept("+"):
                parse_count(tokens)
    calls = _CALL_IN_COMMENT.findall(tokens.source.text, start, tokens.at)
    return Location(here, inlined_at, [(file, int(line)) for file, line in calls])


@lru_cache(1 << 14)
def _operand_spelt(text: str) -> Operand | None:
    """None if it is not just one operand."""
    tokens = Tokens(Source("", text), 0, len(text))
    try:
        operand = _operand(tokens, 0)
    except LoadError:
        return None
    return None if tokens.current else operand


def _usual_instruction(tokens: Tokens) -> Instruction | None:
    """Compilers write nearly all in one way, and with operands that recur. Any other gives None."""
    if not (match := _USUAL.match(tokens.source.text, tokens.at)):
        return None
    operands = [*map(_operand_spelt, _OPERAND.findall(match["operands"]))]
    if None in operands:
        return None
    opcode, *modifiers = match["opcode"].split(".")
    guard = Name(match["guard"], sign=match["sign"]) if match["guard"] else None
    tokens.skip_to(match.end())
    return Instruction(*match.span(), opcode, modifiers, operands, guard)  # type: ignore[arg-type]


def _statement(tokens: Tokens) -> Instruction | Label:
    at, guard = tokens.at, None
    if tokens.accept("@"):
        sign = "!" if tokens.accept("!") else ""
        guard = Name(tokens.name(), sign=sign)
    opcode, *modifiers = tokens.word("an instruction, a label or a declaration").split(".")
    if not (guard or modifiers) and tokens.accept(":"):
        return Label(at, opcode, _labelled(tokens))
    while tokens.current.startswith(".") and not tokens.current[1:2].isdigit():
        modifiers.append(tokens.take()[1:])
    operands = _operands(tokens, ";", 0, lists=opcode == "call")
    return Instruction(at, tokens.previous_end, opcode, modifiers, operands, guard)


def _labelled(tokens: Tokens) -> Signature | list[str] | None:
    if tokens.accept(".callprototype"):
        signature = parse_signature(tokens)
        tokens.expect(";")
        return signature
    if tokens.current not in (".branchtargets", ".calltargets"):
        return None
    names: list[str] = []
    while not names or tokens.current == ",":
        tokens.take()
        names.append(tokens.name())
        if tokens.accept("<"):
            prefix, count = names.pop(), parse_count(tokens)
            if not 0 < count <= _MAX_TARGETS:
                raise tokens.error(f"a list must have 1 to {_MAX_TARGETS:,} targets")
            names += (f"{prefix}{i}" for i in range(count))
            tokens.expect(">")
    tokens.expect(";")
    return names


def _operands(tokens: Tokens, closer: str, depth: int, lists: bool = False) -> list[Operand]:
    operands: list[Operand] = []
    while not tokens.accept(closer):
        if operands and not tokens.accept(","):
            raise tokens.expected(f"`,` or `{closer}`")
        if lists and tokens.accept("("):
            operands.append(Group("(", tuple(_operands(tokens, ")", depth + 1))))
            continue
        operand = _operand(tokens, depth)
        if tokens.accept("|"):
            operand = Group("|", (operand, _operand(tokens, depth)))
        operands.append(operand)
    return operands


def _operand(tokens: Tokens, depth: int) -> Operand:
    if depth > MAX_NESTING:
        raise tokens.error(f"an operand is nested deeper than the limit of {MAX_NESTING}")
    if tokens.accept("{"):
        return Group("{", tuple(_operands(tokens, "}", depth + 1)))
    if tokens.current == "[":
        return _address(tokens, depth)
    start = tokens.at
    sign = tokens.take() if tokens.current in ("!", "-") else ""
    if not _at_name(tokens):
        if sign:
            tokens.skip_to(start)
        return parse_expression(tokens)
    text, _, suffix = tokens.word().partition(".")
    if tokens.current == "[":
        return Element(Name(text), _address(tokens, depth))
    return Name(text, suffix, sign, _offset(tokens))


def _address(tokens: Tokens, depth: int) -> Address:
    tokens.expect("[")
    base = None
    if _at_name(tokens):
        text, _, suffix = tokens.word().partition(".")
        base = Name(text, suffix)
    offset = _offset(tokens) if base else parse_integer(tokens)
    extra: list[Operand] = []
    if tokens.accept(","):
        extra = _operands(tokens, "]", depth + 1)
    else:
        tokens.expect("]")
    tokens.accept(".unified")
    return Address(base, offset, tuple(extra))


def _offset(tokens: Tokens) -> int:
    return parse_integer(tokens) if tokens.current in ("+", "-") else 0


def _at_name(tokens: Tokens) -> bool:
    return is_name(tokens.current) and tokens.current != "WARP_SZ"
