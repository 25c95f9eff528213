"""The video instructions, which work on selected bytes and halves of words."""

import re
from functools import reduce

from softwarp.ir import I32, I64, Builder, Op, Value
from softwarp.ir.library import bits
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.syntax import Name, Operand
from softwarp.ptx.types import B32

_PARTS = {"": (0, 32), **{f"b{i}": (8 * i, 8) for i in range(4)}, "h0": (0, 16), "h1": (16, 16)}
_SIGNED_OPS = {"add": Op.ADD, "sub": Op.SUB, "min": Op.MIN_S, "max": Op.MAX_S}
_RELATIONS = {"eq": "eq", "ne": "ne", "lt": "slt", "le": "sle", "gt": "sgt", "ge": "sge"}


def _is_signed(ins: Operands) -> bool:
    return ins.type("u32 s32").signed


def _without_selector(operand: Operand) -> tuple[Operand, str]:
    if isinstance(operand, Name):
        return operand._replace(suffix=""), operand.suffix
    return operand, ""


def _part(ins: Operands, selector: str) -> tuple[int, int]:
    if selector not in _PARTS:
        raise ins.error(f"`.{selector}` selects no byte or half")
    return _PARTS[selector]


def _read_part(ins: Operands, operand: Operand, signed: bool) -> Value:
    """As an i64, which holds every intermediate result."""
    register, selector = _without_selector(operand)
    word = bits.field(ins.b, ins.read(register, B32), *_part(ins, selector), signed=signed)
    return ins.b.resize(word, I64, signed=signed)


def _operate(b: Builder, name: str, x: Value, y: Value) -> Value:
    if name in _RELATIONS:
        return b.resize(b.compare(x, _RELATIONS[name], y), x.type)
    if name == "absdiff":
        return bits.absolute(b, b.sub(x, y))
    if name == "avrg":  # a half is rounded away from zero
        total = b.add(x, y)
        return b.ashr(b.add(total, b.resize(b.compare(total, "sge", 0), x.type)), 1)
    return b.apply(_SIGNED_OPS[name], x, y)


@handles("vadd vsub vabsdiff vmin vmax vshl vshr vset")
def scalar_video(ins: Operands) -> None:
    b, name = ins.b, ins.opcode[1:]
    signed = name != "set" and _is_signed(ins)
    dest, selector = _without_selector(ins.take(3, 4)[0])
    second = "" if selector else ins.option("add min max")
    _, first, other, *third = ins.take(4 if selector or second else 3)
    x = _read_part(ins, first, _is_signed(ins))
    if name in ("shl", "shr"):
        y = _read_part(ins, other, ins.type("u32").signed)
        amount = b.min_u(y, 32) if ins.choice("clamp wrap") == "clamp" else b.and_(y, 31)
        # The specification's intermediate result has 34 bits.
        value = (
            bits.field(b, b.shl(x, amount), 0, 34, signed=True)
            if name == "shl"
            else b.ashr(x, amount)
        )
    else:
        y = _read_part(ins, other, _is_signed(ins))
        value = _operate(b, ins.choice(" ".join(_RELATIONS)) if name == "set" else name, x, y)
    position, width = _part(ins, selector)
    if name != "set" and ins.flag("sat"):
        value = bits.clamp(b, value, width, signed=True, to_signed=signed)
    if third:
        z = b.resize(ins.read(third[0], B32), I64, signed=signed)
        value = (
            _operate(b, second, value, z)
            if second
            else bits.replace_field(b, z, value, position, width)
        )
    ins.write(dest, b.resize(value, I32), B32)


@handles("vmad")
def video_multiply_add(ins: Operands) -> None:
    b, (_, x_signed, y_signed) = ins.b, (_is_signed(ins) for _ in range(3))
    dest, *sources = ins.take(4)
    negated = [isinstance(operand, Name) and operand.sign == "-" for operand in sources]
    first, other, third = (
        s._replace(sign="") if isinstance(s, Name) and s.sign == "-" else s for s in sources
    )
    negate_product, negate_addend, plus_one = negated[0] != negated[1], negated[2], ins.flag("po")
    if negate_product + negate_addend + plus_one > 1:
        raise ins.error(
            "only one of the product and the addend can be negated, and none with `.po`"
        )
    signed = x_signed or y_signed or negate_product or negate_addend
    x = _read_part(ins, first, x_signed)
    y = _read_part(ins, other, y_signed)
    z = ins.read(third, B32)
    addend = b.add(
        b.resize(b.not_(z) if negate_addend else z, I64, signed=signed),
        int(negate_addend or plus_one),
    )
    x = b.neg(x) if negate_product else x
    shift = int(ins.option("shr7 shr15")[3:] or 0)
    # The sum needs more than 64 bits, so it is kept as high * 2**16 + low.
    low = b.add(b.mul(x, b.and_(y, 0xFFFF)), addend)
    high = b.add(b.mul(x, b.ashr(y, 16)), b.ashr(low, 16))
    saturate = ins.flag("sat")
    if saturate:
        high = bits.clamp(b, high, 40, signed=True, to_signed=True)
    value = b.ashr(b.or_(b.shl(high, 16), b.and_(low, 0xFFFF)), shift)
    if saturate:
        value = bits.clamp(b, value, 32, signed=True, to_signed=signed)
    ins.write(dest, b.resize(value, I32), B32)


@handles(
    " ".join(
        f"v{name}{n}"
        for name in ("add", "sub", "avrg", "absdiff", "min", "max", "set")
        for n in "24"
    )
)
def packed_video(ins: Operands) -> None:
    b, name, count = ins.b, ins.opcode[1:-1], int(ins.opcode[-1])
    width, compares = 32 // count, name == "set"
    signed = not compares and _is_signed(ins)
    signs = _is_signed(ins), _is_signed(ins)
    (dest, mask), *sources = map(_without_selector, ins.take(4))
    *words, third = (ins.read(register, B32) for register, _ in sources)
    letter, digits = ("h", "0-3") if count == 2 else ("b", "0-7")
    masks = "h1?0?" if count == 2 else "b3?2?1?0?"
    if sources[2][1] or (mask and not (len(mask) > 1 and re.fullmatch(masks, mask))):
        raise ins.error("the destination's mask or the last operand's selector is not allowed")

    def parts(which: int) -> list[Value]:
        selector = sources[which][1]
        if selector and not re.fullmatch(f"{letter}[{digits}]{{{count}}}", selector):
            raise ins.error(f"`.{selector}` does not select {count} parts")
        picks = map(int, selector[:0:-1]) if selector else range(which * count, (which + 1) * count)
        return [
            bits.field(b, words[i // count], i % count * width, width, signed=signs[which])
            for i in picks
        ]

    operation = ins.choice(" ".join(_RELATIONS)) if compares else name
    results = [_operate(b, operation, x, y) for x, y in zip(parts(0), parts(1), strict=True)]
    kept = list(map(int, mask[1:])) or list(range(count))
    if ins.flag("add"):
        third = reduce(b.add, (results[i] for i in kept), third)
    else:
        if not compares and ins.flag("sat"):
            results = [bits.clamp(b, r, width, signed=True, to_signed=signed) for r in results]
        for i in kept:
            third = bits.replace_field(b, third, results[i], i * width, width)
    ins.write(dest, third, B32)
