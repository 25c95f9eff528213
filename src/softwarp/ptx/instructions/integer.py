"""Integer arithmetic, with the carry chains."""

from collections.abc import Callable

from softwarp.ir import I1, I16, Const, Op, Value
from softwarp.ir.library import bits
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.types import B32, INTEGERS, S32, SIGNED, TYPES, PtxType

_WORDS, _PAIRS = "u32 s32 u64 s64", "u16x2 s16x2"


def signed_op(name: str, type_: PtxType) -> Op:
    return Op[f"{name.upper()}_{'S' if type_.signed else 'U'}"]


@handles("add sub addc subc")
def add_or_subtract(ins: Operands) -> None:
    if ins.opcode == "add" and ins.option(_PAIRS):
        _on_pairs(ins, ins.b.add)
        return
    op = Op.ADD if ins.opcode.startswith("add") else Op.SUB
    chained = ins.opcode.endswith("c") or "cc" in ins.modifiers
    type_ = ins.type(_WORDS if chained else INTEGERS)
    x, y = ins.sources(type_, type_)
    if chained:
        ins.result(_chain(ins, x, y, subtract=op is Op.SUB), type_)
    elif type_ is S32 and ins.flag("sat"):
        ins.result(bits.saturating(ins.b, op, x, y), type_)
    else:
        ins.result(ins.b.apply(op, x, y), type_)


def _chain(ins: Operands, x: Value, y: Value, *, subtract: bool = False) -> Value:
    """There is one flag, and a subtraction adds the complement, so a borrow is stored inverted."""
    b, flag = ins.b, ins.env.carry
    carry_in = flag if ins.opcode.endswith("c") else Const(I1, int(subtract))
    total, carry_out = bits.add_with_carry(b, x, b.not_(y) if subtract else y, carry_in)
    if ins.flag("cc"):
        total = b.copy(total)
        b.assign(flag, carry_out)
    return total


@handles("mul mad madc")
def multiply(ins: Operands) -> None:
    b, mode = ins.b, ins.choice("lo hi wide")
    chained = ins.opcode == "madc" or (ins.opcode == "mad" and "cc" in ins.modifiers)
    type_ = ins.type("u16 s16 u32 s32" if mode == "wide" else _WORDS if chained else INTEGERS)
    result = TYPES[f"{type_.name[0]}{type_.size * 16}"] if mode == "wide" else type_
    x, y, *addend = ins.sources(type_, type_, *[result] * (ins.opcode != "mul"))
    x, y = (b.resize(v, result.storage, signed=type_.signed) for v in (x, y))
    value = b.apply(signed_op("mulhi", type_) if mode == "hi" else Op.MUL, x, y)
    if chained and mode != "wide":
        value = _chain(ins, value, addend[0])
    elif addend:
        value = _accumulate(ins, value, addend[0], may_saturate=(mode, type_) == ("hi", S32))
    ins.result(value, result)


@handles("mul24 mad24")
def multiply_24_bits(ins: Operands) -> None:
    b, mode, type_ = ins.b, ins.choice("lo hi"), ins.type("u32 s32")
    x, y, *addend = ins.sources(*[type_] * (2 if ins.opcode == "mul24" else 3))
    x, y = (bits.field(b, v, 0, 24, signed=type_.signed) for v in (x, y))
    if mode == "hi":
        product = bits.wide_product(b, x, y, signed=type_.signed)
        value = b.resize(b.lshr(product, 16), type_.storage)
    else:
        value = b.mul(x, y)
    if addend:
        value = _accumulate(ins, value, addend[0], may_saturate=(mode, type_) == ("hi", S32))
    ins.result(value, type_)


def _accumulate(ins: Operands, product: Value, addend: Value, *, may_saturate: bool) -> Value:
    if may_saturate and ins.flag("sat"):
        return bits.saturating(ins.b, Op.ADD, product, addend)
    return ins.b.add(product, addend)


@handles("div rem min max")
def signed_or_unsigned(ins: Operands) -> None:
    b, pairs = ins.b, ins.opcode in ("min", "max") and ins.option(_PAIRS)
    type_ = TYPES[pairs[:3]] if pairs else ins.type(INTEGERS)
    may_rectify = ins.opcode in ("min", "max") and (pairs or type_.name) in ("s16x2", "s32")
    rectifies = may_rectify and ins.flag("relu")

    def compute(x: Value, y: Value) -> Value:
        value = b.apply(signed_op(ins.opcode, type_), x, y)
        return b.max_s(value, 0) if rectifies else value

    if pairs:
        _on_pairs(ins, compute)
    else:
        ins.result(compute(*ins.sources(type_, type_)), type_)


def _on_pairs(ins: Operands, compute: Callable[[Value, Value], Value]) -> None:
    halves = (bits.split(ins.b, each, I16) for each in ins.sources(B32, B32))
    ins.result(bits.join(ins.b, [*map(compute, *halves)]), B32)


@handles("abs neg")
def change_sign(ins: Operands) -> None:
    type_ = ins.type(SIGNED)
    (x,) = ins.sources(type_)
    ins.result(bits.absolute(ins.b, x) if ins.opcode == "abs" else ins.b.neg(x), type_)


@handles("sad")
def sum_of_absolute_difference(ins: Operands) -> None:
    b, type_ = ins.b, ins.type(INTEGERS)
    x, y, addend = ins.sources(type_, type_, type_)
    high, low = (b.apply(signed_op(name, type_), x, y) for name in ("max", "min"))
    ins.result(b.add(b.sub(high, low), addend), type_)


@handles("dp2a dp4a")
def dot_product(ins: Operands) -> None:
    b, count = ins.b, int(ins.opcode[2])
    first_byte = 2 if count == 2 and ins.choice("lo hi") == "hi" else 0
    x_type, y_type = ins.type("u32 s32"), ins.type("u32 s32")
    x, y, total = ins.sources(x_type, y_type, B32)
    for i in range(count):
        left = bits.field(b, x, i * 32 // count, 32 // count, signed=x_type.signed)
        right = bits.field(b, y, (first_byte + i) * 8, 8, signed=y_type.signed)
        total = b.add(total, b.mul(left, right))
    ins.result(total, B32)
