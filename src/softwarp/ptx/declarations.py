"""Parses variables and the signatures of functions."""

import math
from dataclasses import replace

from softwarp._text import quoted
from softwarp.ptx.expressions import parse_count, parse_integer
from softwarp.ptx.initialisers import initial_values, parse_scalar
from softwarp.ptx.lexer import Tokens
from softwarp.ptx.outline import skip_braces
from softwarp.ptx.source import MAX_NESTING, MAX_REGISTERS, MAX_VARIABLE_BYTES
from softwarp.ptx.syntax import Signature, Variable
from softwarp.ptx.types import OPAQUE, TYPES, U64

SPACES = frozenset({".reg", ".global", ".const", ".shared", ".local", ".param", ".tex"})
LINKAGES = frozenset({".visible", ".extern", ".weak", ".common"})
_DECLARABLE = TYPES | OPAQUE
_TUNING = frozenset(
    {
        ".maxnreg", ".maxntid", ".reqntid", ".minnctapersm", ".maxnctapersm", ".noreturn",
        ".abi_preserve", ".abi_preserve_control", ".reqnctapercluster", ".explicitcluster",
        ".maxclusterrank", ".blocksareclusters", ".local_maxnreg",
    }
)  # fmt: skip


def parse_variables(tokens: Tokens) -> list[Variable]:
    """One declaration, through its semicolon."""
    common = _qualifiers(tokens)
    variables = [_declarator(tokens, common)]
    while tokens.accept(","):
        variables.append(_declarator(tokens, common))
    tokens.expect(";")
    return variables


def parse_signature(tokens: Tokens) -> Signature:
    """`(results) name (parameters) directives`, where only the name is required."""
    results = _parameters(tokens)
    tokens.name()
    signature = Signature(results, _parameters(tokens))
    while tokens.current not in ("", ";"):
        if tokens.current == ".pragma":
            skip_pragma(tokens)
            continue
        if tokens.current not in _TUNING:
            raise tokens.expected("a function's body or a tuning directive")
        directive = tokens.take()[1:]
        values = [parse_count(tokens)] if tokens.current[:1].isdigit() else []
        while tokens.accept(","):
            values.append(parse_count(tokens))
        signature.tuning[directive] = tuple(values)
    return signature


def skip_pragma(tokens: Tokens) -> None:
    while tokens.current in (".pragma", ","):
        tokens.take()
        if len(tokens.current) < 2 or tokens.current[0] != '"':
            raise tokens.expected("a string")
        tokens.take()
    tokens.expect(";")


def _parameters(tokens: Tokens) -> list[Variable]:
    params: list[Variable] = []
    if tokens.accept("("):
        while not tokens.accept(")"):
            if params:
                tokens.expect(",")
            params.append(_declarator(tokens, _qualifiers(tokens)))
            if params[-1].space not in ("param", "reg") or params[-1].count is not None:
                raise tokens.error("a parameter must be one `.param` or `.reg` variable")
    return params


def _qualifiers(tokens: Tokens) -> Variable:
    common = Variable(tokens.at, "", "", U64)
    typed = False
    while tokens.current.startswith("."):
        word = tokens.current
        if word in SPACES and common.space and not common.is_pointer:
            break
        tokens.take()
        if word in SPACES:
            common.space = common.space or word[1:]
        elif word in LINKAGES:
            common.linkage = word[1:]
        elif word in (".v2", ".v4", ".v8"):
            common.vector = int(word[2:])
        elif word == ".ptr":
            common.is_pointer = True
        elif word == ".align":
            align = _alignment(tokens)
            common.align = common.align if common.is_pointer else align  # else it is the target's
        elif word == ".attribute":
            _attributes(tokens, common)
        elif word[1:] in _DECLARABLE and not typed:
            common.type, typed = _DECLARABLE[word[1:]], True
        else:
            raise tokens.error(f"{quoted(word)} has no meaning in a declaration")
    if not (typed and common.space):
        raise tokens.expected("a state space and a type")
    if common.is_managed and common.space != "global":
        raise tokens.error("only a `.global` variable can be managed")
    common.align = max(common.align, common.element_size)
    return common


def _alignment(tokens: Tokens) -> int:
    align = parse_count(tokens)
    if align.bit_count() != 1 or align > 1 << 23:
        raise tokens.error(f"the alignment {align} is not a power of two up to 2**23")
    return align


def _attributes(tokens: Tokens, variable: Variable) -> None:
    """All addresses are unified, so only `.managed` changes anything."""
    while tokens.current in ("(", ","):
        tokens.take()
        if tokens.accept(".unified"):
            for mark in "(,":
                tokens.expect(mark)
                parse_count(tokens)
            tokens.expect(")")
        else:
            tokens.expect(".managed")
            variable.is_managed = True
    tokens.expect(")")


def _declarator(tokens: Tokens, common: Variable) -> Variable:
    variable = replace(common, at=tokens.at, name=tokens.name())
    if tokens.accept("<"):
        variable.count = parse_count(tokens)
        if variable.count > MAX_REGISTERS:
            raise tokens.error(
                f"{variable.count:,} registers exceed the limit of {MAX_REGISTERS:,}"
            )
        tokens.expect(">")
    while tokens.accept("["):
        extent = 0 if tokens.current == "]" else parse_integer(tokens)
        if extent < 0 or len(variable.dims) >= MAX_NESTING or (variable.dims and not extent):
            raise tokens.error(f"{quoted(variable.name)} has impossible dimensions")
        variable.dims += (extent,)
        tokens.expect("]")
    if tokens.accept("="):
        _note_initialiser(tokens, variable)
    if variable.size > MAX_VARIABLE_BYTES:
        raise tokens.error(f"{quoted(variable.name)} is larger than the limit of 2**40 bytes")
    return variable


def _note_initialiser(tokens: Tokens, variable: Variable) -> None:
    if variable.space not in ("global", "const"):
        raise tokens.error(f"a `.{variable.space}` variable cannot have an initialiser")
    start = tokens.at
    if tokens.current == "{":
        tokens.skip_to(skip_braces(tokens.source, start))
    else:
        parse_scalar(tokens)
    variable.initialiser = (start, tokens.previous_end)
    if variable.dims[:1] == (0,):
        scalars = max(
            (index + 1 for index, _ in initial_values(tokens.source, variable)), default=0
        )
        row = math.prod(variable.dims[1:]) * variable.vector
        variable.dims = (-(-scalars // row), *variable.dims[1:])
