"""Literals and constant expressions, evaluated by PTX's rules as they are parsed."""

import operator
import re
from collections.abc import Callable
from typing import Any

from softwarp._text import quoted
from softwarp.ir import F32, F64, I64, Const
from softwarp.ptx.lexer import Tokens
from softwarp.ptx.source import MAX_LITERAL_LENGTH, MAX_NESTING
from softwarp.ptx.syntax import Integer, Number, Real
from softwarp.ptx.types import PtxType

WARP_SIZE = 32

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: i + 1 for i, level in enumerate(_LEVELS) for symbol in level.split()}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt,
    "<=": operator.le, ">=": operator.ge,
}  # fmt: skip
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
}  # fmt: skip
_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}

_INTEGER = re.compile(r"(?:0[xX]([\da-fA-F]+)|0[bB]([01]+)|0([0-7]*)|([1-9]\d*))(U?)")
_HEX_REAL = re.compile(r"0[fF][\da-fA-F]{8}|0[dD][\da-fA-F]{16}")
_REAL = re.compile(r"(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?")


def parse_integer(tokens: Tokens) -> int:
    return _integral(tokens, parse_expression(tokens)).value


def parse_count(tokens: Tokens) -> int:
    """A plain literal, where an operator that follows is not part of it."""
    return _integral(tokens, _literal(tokens)).value


def parse_expression(tokens: Tokens, depth: int = 0) -> Number:
    condition = _binary(tokens, 1, depth)
    if not tokens.accept("?"):
        return condition
    then = parse_expression(tokens, depth + 1)
    tokens.expect(":")
    otherwise = parse_expression(tokens, depth + 1)
    chosen = then if _integral(tokens, condition).value else otherwise
    if isinstance(then, Integer) and isinstance(otherwise, Integer):
        return _wrap(int(chosen.value), then.unsigned or otherwise.unsigned)
    return chosen


def constant(number: Number, type_: PtxType) -> Const | None:
    """The number as an operand of this type, or None if it cannot be one."""
    storage = type_.storage
    if isinstance(number, Integer):
        if type_.name == "pred":
            return Const(storage, int(number.value != 0))
        return None if type_.format else Const.of(storage, number.value)
    if not (storage.is_float or (type_.is_untyped and storage.bits >= 32)):
        return None
    if number.exact and number.exact[0] == storage.bits:
        return Const(storage, number.exact[1])
    return Const(storage, Const.of(F32 if storage.bits == 32 else F64, number.value).bits)


def _binary(tokens: Tokens, lowest: int, depth: int) -> Number:
    left = _unary(tokens, depth)
    while (precedence := _PRECEDENCE.get(tokens.current, 0)) >= lowest:
        symbol = tokens.take()
        right = _binary(tokens, precedence + 1, depth + 1)
        if symbol in ("/", "%") and right.value == 0:
            raise tokens.error("division by zero in a constant expression")
        if isinstance(left, Integer) and isinstance(right, Integer):
            left = _combine(symbol, left, right)
        elif symbol in _COMPARISONS:
            left = Integer(int(_COMPARISONS[symbol](left.value, right.value)))
        elif symbol in _ARITHMETIC:
            left = Real(_ARITHMETIC[symbol](left.value, right.value))
        else:
            raise tokens.error(f"`{symbol}` needs integers")
    return left


def _combine(symbol: str, left: Integer, right: Integer) -> Integer:
    if symbol in ("&&", "||"):
        truths = (left.value != 0, right.value != 0)
        return Integer(int(all(truths) if symbol == "&&" else any(truths)))
    if symbol in ("<<", ">>"):
        amount = min(right.value & I64.ones, 64)
        return _wrap(
            left.value << amount if symbol == "<<" else left.value >> amount, left.unsigned
        )
    unsigned = left.unsigned or right.unsigned or symbol == "%"
    a, b = _wrap(left.value, unsigned).value, _wrap(right.value, unsigned).value
    if symbol in _COMPARISONS:
        return Integer(int(_COMPARISONS[symbol](a, b)))
    if symbol == "%":
        return _wrap(a % b, False)
    if symbol == "/":
        return _wrap(abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1), unsigned)
    return _wrap((_BITWISE | _ARITHMETIC)[symbol](a, b), unsigned)


def _unary(tokens: Tokens, depth: int) -> Number:
    if depth > MAX_NESTING:
        raise tokens.error(f"an expression is nested deeper than the limit of {MAX_NESTING}")
    if tokens.current not in ("(", "+", "-", "!", "~"):
        return _literal(tokens)
    symbol = tokens.take()
    if symbol == "(":
        if tokens.current in (".s64", ".u64"):
            unsigned = tokens.take() == ".u64"
            tokens.expect(")")
            return _wrap(_integral(tokens, _unary(tokens, depth + 1)).value, unsigned)
        inner = parse_expression(tokens, depth + 1)
        tokens.expect(")")
        return inner
    return apply_unary(tokens, symbol, _unary(tokens, depth + 1))


def apply_unary(tokens: Tokens, symbol: str, number: Number) -> Number:
    if symbol == "+":
        return number
    if symbol == "-" and isinstance(number, Real):
        exact = number.exact and (number.exact[0], number.exact[1] ^ 1 << number.exact[0] - 1)
        return Real(-number.value, exact)
    value, unsigned = _integral(tokens, number)
    if symbol == "-":
        return _wrap(-value, unsigned)
    return Integer(int(not value)) if symbol == "!" else _wrap(~value, True)


def _literal(tokens: Tokens) -> Number:
    text = tokens.current
    if len(text) > MAX_LITERAL_LENGTH:
        raise tokens.error(f"a literal is longer than the limit of {MAX_LITERAL_LENGTH} characters")
    number: Number
    if match := _INTEGER.fullmatch(text):
        *forms, suffix = match.groups()
        digits, base = next(p for p in zip(forms, (16, 2, 8, 10), strict=True) if p[0] is not None)
        value = int(digits or "0", base)
        if value > I64.ones:
            raise tokens.error(f"the literal {quoted(text)} does not fit in 64 bits")
        number = Integer(value, bool(suffix) or value >= I64.sign_bit)
    elif _HEX_REAL.fullmatch(text):
        exact = Const(F32 if len(text) == 10 else F64, int(text[2:], 16))
        number = Real(exact.real, (exact.type.bits, exact.bits))
    elif _REAL.fullmatch(text):
        number = Real(float(text))
    elif text == "WARP_SZ":
        number = Integer(WARP_SIZE)
    else:
        raise tokens.expected("a number")
    tokens.take()
    return number


def _integral(tokens: Tokens, number: Number) -> Integer:
    if isinstance(number, Real):
        raise tokens.error("expected an integer, found a floating-point number")
    return number


def _wrap(value: int, unsigned: bool) -> Integer:
    return Integer(value & I64.ones if unsigned else I64.signed(value), unsigned)
