"""Vector arithmetic on integers."""

from functools import reduce

from softwarp.gcn3.instructions.carries import with_carry
from softwarp.gcn3.instructions.registry import computes, handles
from softwarp.gcn3.instructions.scalar import SHIFTS, bit_mask
from softwarp.gcn3.instructions.vector import Vector
from softwarp.gcn3.operands import width_of
from softwarp.ir import I32, I64, Const, Op, Value
from softwarp.ir.library import bits, extremes, media


@handles("v_(add|sub)(c|b|)(rev|)_u32")
def add_with_carry(op: Vector, name: str, takes_carry: str, reversed_: str) -> None:
    fields = ("src1", "src0") if reversed_ else ("src0", "src1")
    operands = [(op.read(field), op.operands[field].register) for field in fields]
    total, carry = with_carry(
        op, Op[name.upper()], operands, op.read("src2") if takes_carry else None
    )
    op.write(op.b.select(carry, -(name == "add"), total) if op.clamps else total)
    op.write_mask(carry)


@handles("v_(add|sub)(rev|)_u16")
def add_short(op: Vector, name: str, reversed_: str) -> None:
    total = op.b.apply(Op[name.upper()], *op.sources()[:: -1 if reversed_ else 1])
    op.write(bits.clamp(op.b, total, 16, signed=True, to_signed=False) if op.clamps else total)


@handles("v_(?:mul|mad)_(?:(.)32_.24|(.)16)")
def multiply_narrow(op: Vector, sign: str, short_sign: str) -> None:
    b, signed, sources = op.b, "i" in (sign, short_sign), op.sources()
    x, y, *addend = (b.resize(s, I64, signed=signed) for s in sources) if op.clamps else sources
    total = reduce(b.add, addend, b.mul(x, y))
    if op.clamps:
        total = bits.clamp(b, total, width_of(op.type), signed=signed, to_signed=signed)
    op.write(b.resize(total, I32))


@handles("v_mad_(.)64_.32")
def multiply_wide(op: Vector, sign: str) -> None:
    """The carry is bit 64 of the exact result."""
    b, signed, (x, y, addend) = op.b, sign == "i", op.sources()
    product = bits.wide_product(b, x, y, signed=signed)
    total = b.add(product, addend)
    carry = overflows = b.compare(total, "ult", addend)
    limit: Value = Const.of(I64, -1)
    if signed:
        carry = b.xor(carry, b.compare(b.xor(product, addend), "slt", 0))
        overflows = b.xor(carry, b.compare(total, "slt", 0))
        limit = b.add(b.resize(carry, I64), I64.sign_bit - 1)
    op.write(b.select(overflows, limit, total) if op.clamps else total)
    op.write_mask(carry)


@handles("v_(lshl|lshr|ashr)rev_.(..)")
def shift(op: Vector, name: str, width: str) -> None:
    amount, x = op.sources()
    amount = op.b.and_(amount, 15) if width == "16" else op.b.resize(amount, x.type)
    op.write(op.b.apply(SHIFTS[name], x, amount))


@handles("v_(min|max|med)3?_([iu])..")
def extreme(op: Vector, name: str, sign: str) -> None:
    op.write(extremes.extreme(op.b, name, op.sources(), signed=sign == "i"))


def _accumulated(op: Vector, start: Value, more: Value) -> Value:
    return op.b.add(op.b.min_u(start, op.b.not_(more)) if op.clamps else start, more)


@handles(r"v_m?sad_(hi_|)u(\d+)")
def sum_of_differences(op: Vector, is_high: str, width: str) -> None:
    x, y, start = op.sources()
    total = media.differences(op.b, x, y, int(width), masked=op.name[2] == "m")
    op.write(_accumulated(op, start, op.b.shl(total, 16 * bool(is_high))))


@handles("v_m?qsad_(pk_u16|u32)_u8")
def four_sums_of_differences(op: Vector, form: str) -> None:
    b, window, reference = op.b, op.read("src0"), op.read("src1")
    sums = media.sliding_differences(b, window, reference, masked=op.name[2] == "m")
    if form == "u32":
        if not op.operands["src2"].is_vector:
            raise op.refusal("its last operand must be in vector registers")
        words = [_accumulated(op, *pair) for pair in zip(op.words("src2"), sums, strict=True)]
    else:
        starts = [
            part for word in op.wave.split(op.read("src2")) for part in media.parts(b, word, 16)
        ]
        totals = [
            b.min_u(total, 0xFFFF) if op.clamps else total for total in map(b.add, starts, sums)
        ]
        words = [media.packed(b, totals[:2], 16), media.packed(b, totals[2:], 16)]
    op.wave.write_words(op.register("vdst"), words)


def _permute_bytes(op: Vector, high: Value, low: Value, selectors: Value) -> Value:
    b, found = op.b, []
    for selector in media.parts(b, selectors, 8):
        sign = b.neg(b.lshr(bits.pick_byte(b, low, high, b.add(b.shl(selector, 1), 1)), 7))
        special = b.select(
            b.compare(selector, "ult", 12), sign, b.neg(b.min_u(b.sub(selector, 12), 1))
        )
        found.append(
            b.select(b.compare(selector, "ult", 8), bits.pick_byte(b, low, high, selector), special)
        )
    return media.packed(b, found, 8)


def _extract(op: Vector, x: Value, position: Value, width: Value) -> Value:
    return bits.extract(
        op.b, x, op.b.and_(position, 31), op.b.and_(width, 31), signed=op.type == "i32"
    )


computes(
    {
        "v_mov_b32": lambda op, x: x,
        "v_cndmask_b32": lambda op, x, y, condition: op.b.select(condition, y, x),
        "v_and_b32": lambda op, x, y: op.b.and_(x, y),
        "v_or_b32": lambda op, x, y: op.b.or_(x, y),
        "v_xor_b32": lambda op, x, y: op.b.xor(x, y),
        "v_not_b32": lambda op, x: op.b.not_(x),
        "v_mul_lo_u..": lambda op, x, y: op.b.mul(x, y),
        "v_mul_hi_u32(_u24)?": lambda op, x, y: op.b.apply(Op.MULHI_U, x, y),
        "v_mul_hi_i32(_i24)?": lambda op, x, y: op.b.apply(Op.MULHI_S, x, y),
        "v_bfrev_b32": lambda op, x: op.b.apply(Op.BIT_REVERSE, x),
        "v_ffbh_u32": lambda op, x: bits.leading_zeros(op.b, x),
        "v_ffbh_i32": lambda op, x: bits.leading_signs(op.b, x),
        "v_ffbl_b32": lambda op, x: bits.trailing_zeros(op.b, x),
        "v_bcnt_u32_b32": lambda op, x, y: op.b.add(op.b.apply(Op.POPCOUNT, x), y),
        "v_bfm_b32": bit_mask,
        "v_bfe_.32": _extract,
        "v_bfi_b32": lambda op, *sources: bits.blend(op.b, *sources),
        "v_align(bit|byte)_b32": lambda op, high, low, amount: bits.align(
            op.b, low, high, amount, in_bytes="byte" in op.name
        ),
        "v_perm_b32": _permute_bytes,
        "v_lerp_u8": lambda op, *sources: media.average_bytes(op.b, *sources),
    }
)
