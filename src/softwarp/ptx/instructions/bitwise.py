"""Logic, shifts, bit fields and byte permutations."""

from functools import reduce

from softwarp.ir import I32, Const, Op, Value
from softwarp.ir.library import bits
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.types import B32, BITS, INTEGERS, PRED, S32, U32

# For each mode of `prmt`, the generic selector that each value of the low two bits stands for.
_PERMUTATIONS = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


@handles("and or xor")
def logic(ins: Operands) -> None:
    type_ = ins.type(BITS + "pred")
    ins.result(ins.b.apply(Op[ins.opcode.upper()], *ins.sources(type_, type_)), type_)


@handles("not")
def complement(ins: Operands) -> None:
    type_ = ins.type(BITS + "pred")
    ins.result(ins.b.not_(*ins.sources(type_)), type_)


@handles("cnot")
def logical_not(ins: Operands) -> None:
    type_ = ins.type(BITS)
    (x,) = ins.sources(type_)
    ins.result(ins.b.resize(ins.b.compare(x, "eq", 0), x.type), type_)


@handles("lop3")
def three_input_logic(ins: Operands) -> None:
    b, type_, combine = ins.b, ins.type("b32"), ins.option("and or")
    x, y, z, _, *other = ins.sources(B32, B32, B32, B32, *[PRED] * bool(combine))
    table = ins.literal(ins.all[4])
    if not 0 <= table <= 0xFF:
        raise ins.error("the truth table must be from 0 to 255")
    value = bits.truth_table(b, table, (x, y, z))
    if combine:
        predicate = b.apply(Op[combine.upper()], b.compare(value, "ne", 0), other[0])
        ins.result_and_predicate(value, type_, predicate)
    else:
        ins.result(value, type_)


@handles("shl shr")
def shift(ins: Operands) -> None:
    type_ = ins.type(BITS if ins.opcode == "shl" else BITS + INTEGERS)
    op = Op.SHL if ins.opcode == "shl" else Op.ASHR if type_.signed else Op.LSHR
    ins.result(bits.shift(ins.b, op, *ins.sources(type_, U32)), type_)


def _limited(ins: Operands, *amounts: Value) -> list[Value]:
    clamp = ins.choice("clamp wrap") == "clamp"
    return [ins.b.min_u(n, 32) if clamp else ins.b.and_(n, 31) for n in amounts]


@handles("shf")
def funnel_shift(ins: Operands) -> None:
    funnel = bits.funnel_left if ins.choice("l r") == "l" else bits.funnel_right
    low, high, amount = ins.sources(ins.type("b32"), B32, U32)
    ins.result(funnel(ins.b, low, high, *_limited(ins, amount)), B32)


@handles("popc clz brev")
def count_or_reverse(ins: Operands) -> None:
    type_ = ins.type("b32 b64")
    op = {"popc": Op.POPCOUNT, "clz": Op.CLZ, "brev": Op.BIT_REVERSE}[ins.opcode]
    result = type_ if op is Op.BIT_REVERSE else U32
    ins.result(ins.b.resize(ins.b.apply(op, *ins.sources(type_)), result.storage), result)


@handles("bfind")
def find_leading_bit(ins: Operands) -> None:
    b, type_ = ins.b, ins.type("u32 s32 u64 s64")
    (x,) = ins.sources(type_)
    found = (bits.leading_signs if type_.signed else bits.leading_zeros)(b, x)
    if not ins.flag("shiftamt"):
        found = b.select(b.compare(found, "eq", -1), -1, b.sub(x.type.bits - 1, found))
    ins.result(found, U32)


@handles("fns")
def find_nth_set_bit(ins: Operands) -> None:
    b = ins.b
    mask, base, offset = ins.sources(ins.type("b32"), B32, S32)
    downward = b.compare(offset, "slt", 0)
    mask = b.select(downward, b.apply(Op.BIT_REVERSE, mask), mask)
    start = b.shl(1, b.select(downward, b.sub(31, base), base))
    mask = b.and_(mask, b.select(b.compare(offset, "eq", 0), start, b.neg(start)))
    wanted = b.max_u(bits.absolute(b, offset), 1)
    position: Value = Const(I32, 0)
    for step in (16, 8, 4, 2, 1):
        further = b.add(position, step)
        below = b.apply(Op.POPCOUNT, b.and_(mask, b.sub(b.shl(1, further), 1)))
        position = b.select(b.compare(below, "ult", wanted), further, position)
    position = b.select(downward, b.sub(31, position), position)
    ins.result(b.select(b.compare(b.apply(Op.POPCOUNT, mask), "ult", wanted), -1, position), B32)


@handles("bfe")
def extract_field(ins: Operands) -> None:
    type_ = ins.type("u32 s32 u64 s64")
    x, *place = ins.sources(type_, U32, U32)
    position, width = (ins.b.and_(n, 0xFF) for n in place)
    ins.result(bits.extract(ins.b, x, position, width, signed=type_.signed), type_)


@handles("bfi")
def insert_field(ins: Operands) -> None:
    type_ = ins.type("b32 b64")
    x, base, *place = ins.sources(type_, type_, U32, U32)
    position, width = (ins.b.and_(n, 0xFF) for n in place)
    ins.result(bits.insert(ins.b, base, x, position, width), type_)


@handles("szext")
def extend(ins: Operands) -> None:
    type_ = ins.type("u32 s32")
    x, width = ins.sources(type_, U32)
    extended = bits.extract(ins.b, x, Const(I32, 0), *_limited(ins, width), signed=type_.signed)
    ins.result(extended, type_)


@handles("bmsk")
def bit_mask(ins: Operands) -> None:
    position, width = _limited(ins, *ins.sources(ins.type("b32"), B32))
    ins.result(bits.shift(ins.b, Op.SHL, bits.low_mask(ins.b, I32, width), position), B32)


@handles("prmt")
def permute(ins: Operands) -> None:
    b = ins.b
    low, high, selector = ins.sources(ins.type("b32"), B32, B32)
    if mode := ins.option(" ".join(_PERMUTATIONS)):
        selector = b.table(b.and_(selector, 3), _PERMUTATIONS[mode], I32)
    chosen = []
    for i in range(4):
        nibble = b.lshr(selector, 4 * i)
        byte = bits.pick_byte(b, low, high, nibble)
        sign = b.and_(b.neg(b.lshr(byte, 7)), 0xFF)
        chosen.append(b.shl(b.select(b.compare(b.and_(nibble, 8), "ne", 0), sign, byte), 8 * i))
    ins.result(reduce(b.or_, chosen), B32)
