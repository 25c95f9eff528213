"""`cmp`, `cvt`, and the conversions of bytes."""

from softwarp.hsail.enumerations import CompareOperation, Exceptions
from softwarp.hsail.instructions.operation import Operation, carrier
from softwarp.hsail.instructions.registry import computes, handles
from softwarp.hsail.instructions.rounding import direction, entered, format_of, narrowed, rounded
from softwarp.ir import F32, F64, I8, I16, I32, Const, Op, Rounding, Value
from softwarp.ir.library import formats, reals
from softwarp.ir.types import INTEGERS


def _truth(op: Operation, holds: Value) -> Value:
    """1.0 in a float, and all ones in an integer."""
    to = carrier(op.type)
    one = format_of(to).bias << format_of(to).fraction_bits if op.type.family == "f" else -1
    return holds if to.bits == 1 else op.b.select(holds, Const.of(INTEGERS[to.bits], one), 0)


def _compare(op: Operation, x: Value, y: Value) -> Value:
    b, family, compare = op.b, op.given.source_type.family, op.given.compare
    assert compare is not None
    name = compare.name.lower().removeprefix("s")
    if family == "f":
        x, y = entered(op, x), entered(op, y)
        if compare >= CompareOperation.SEQ and op.policy.is_watching:
            op.raised.append((Exceptions.INVALID_OPERATION, b.compare(x, "uno", y)))
        name = {"num": "ord", "nan": "uno"}.get(name, (name[2:] or "o") + name[:2])
    elif name not in ("eq", "ne"):
        name = family + name
    return _truth(op, b.compare(x, name, y))


def _to_integer(op: Operation, x: Value, rounding: Rounding | None, width: int) -> Value:
    """What is out of range saturates, which the forms without `_sat` leave undefined."""
    b, signed, mode = op.b, op.signed, op.given.round.name
    whole = b.apply(Op.FROUND, x, rounding=rounding)
    if op.policy.is_watching and op.given.round:
        low, beyond = -(2.0 ** (width - 1)) * signed, 2.0 ** (width - signed)
        fits = b.and_(b.compare(whole, "oge", low), b.compare(whole, "olt", beyond))
        if "SAT" not in mode:
            op.raised.append((Exceptions.INVALID_OPERATION, b.not_(fits)))
        if "SIGNALING" in mode:
            op.raised.append((Exceptions.INEXACT, b.and_(fits, b.compare(whole, "one", x))))
    result = reals.to_integer(b, x if rounding is Rounding.ZERO else whole, width, signed=signed)
    return b.resize(result, INTEGERS[width])


def _from_integer(op: Operation, x: Value, signed: bool) -> Value:
    b, to = op.b, carrier(op.type)
    x = b.resize(x, I32, signed=signed) if x.type.bits < 32 else x
    if to is I16 or (to is F32 and (direction(op) or op.policy.is_watching)):
        odd = formats.integer_rounded_to_odd(b, x, signed=signed)
        return rounded(op, to, lambda _, value: value, [odd], (0,))
    how, is_exact = Op.S_TO_FLOAT if signed else Op.U_TO_FLOAT, (x.type, to) == (I32, F64)
    return rounded(op, to, lambda way, n: b.convert(how, n, to, None if is_exact else way), [x])


def _convert(op: Operation, x: Value) -> Value:
    b, to, source = op.b, carrier(op.type), op.given.source_type
    if source.family == "f":
        x = entered(op, x)
    if op.type.family == "b":
        return b.compare(x, "une" if source.family == "f" else "ne", 0)
    if source.family == "b":
        fills = op.type.family == "f" or (op.signed and to.bits >= 32)
        return _truth(op, x) if fills else b.resize(x, to)
    if op.type.family != "f":
        if source.family == "f":
            return _to_integer(op, x, direction(op), to.bits)
        return b.resize(x, to, signed=source.family == "s")
    if source.family != "f":
        return _from_integer(op, x, source.family == "s")
    return (
        rounded(op, to, lambda _, value: value, [x], (0,)) if op.given.round else narrowed(b, x, to)
    )


computes({"cmp": _compare, "cvt": _convert})


@handles("packcvt")
def pack_floats(op: Operation) -> None:
    op.write(*(_to_integer(op, x, None, I8.bits) for x in op.sources()))


@handles("unpackcvt")
def unpack_float(op: Operation) -> None:
    op.write(op.b.convert(Op.U_TO_FLOAT, op.b.resize(op.read(1)[op.number(2)], I32), F32))
