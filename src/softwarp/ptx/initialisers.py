"""Parses the initial values of variables."""

import math
from collections.abc import Iterator

from softwarp.ptx.expressions import parse_expression, parse_integer
from softwarp.ptx.lexer import Tokens, is_name
from softwarp.ptx.source import Source
from softwarp.ptx.syntax import Integer, Number, SymbolValue, Variable
from softwarp.ptx.types import OPAQUE

_BYTE_MASKS = {0xFF << 8 * byte: byte for byte in range(8)}


def initial_values(
    source: Source, variable: Variable
) -> Iterator[tuple[int, Number | SymbolValue]]:
    """Each scalar of the initialiser, with its index in the flattened variable."""
    if variable.initialiser and variable.type.name not in OPAQUE:
        tokens = Tokens(source, *variable.initialiser)
        dims = variable.dims + (variable.vector,) * (variable.vector > 1)
        yield from _nested_values(tokens, dims, 0)
        if tokens.current:
            raise tokens.expected("the end of the initialiser")


def _nested_values(
    tokens: Tokens, dims: tuple[int, ...], start: int
) -> Iterator[tuple[int, Number | SymbolValue]]:
    if not dims:
        braced = tokens.accept("{")
        yield start, parse_scalar(tokens)
        if braced:
            tokens.expect("}")
        return
    tokens.expect("{")
    if tokens.current != "{" and len(dims) > 1:
        dims = (math.prod(dims),)
    stride, index = math.prod(dims[1:]), 0
    while not tokens.accept("}"):
        if index:
            tokens.expect(",")
        if 0 < dims[0] <= index:
            raise tokens.error(f"more than {dims[0]} values in an initialiser")
        yield from _nested_values(tokens, dims[1:], start + index * stride)
        index += 1


def parse_scalar(tokens: Tokens) -> Number | SymbolValue:
    if is_name(tokens.current) and tokens.current != "WARP_SZ":
        return _symbol(tokens)
    number = parse_expression(tokens)
    if not tokens.accept("("):
        return number
    byte = _BYTE_MASKS.get(int(number.value)) if isinstance(number, Integer) else None
    if byte is None:
        raise tokens.error("a mask must select one whole byte")
    inner: Number | SymbolValue
    if is_name(tokens.current):
        inner = _symbol(tokens)._replace(byte=byte)
    else:
        inner = Integer(parse_integer(tokens) >> 8 * byte & 0xFF)
    tokens.expect(")")
    return inner


def _symbol(tokens: Tokens) -> SymbolValue:
    name = tokens.name()
    generic = name == "generic" and tokens.accept("(")
    if generic:
        name = tokens.name()
        tokens.expect(")")
    return SymbolValue(name, parse_integer(tokens) if tokens.current in ("+", "-") else 0, generic)
