"""Scalar arithmetic."""

from collections.abc import Callable

from softwarp.gcn3.instructions.carries import with_carry
from softwarp.gcn3.instructions.context import Operation
from softwarp.gcn3.instructions.registry import computes, handles
from softwarp.gcn3.operands import EXEC, M0
from softwarp.gcn3.twins import Combined, Within
from softwarp.gcn3.wave import SPARE_PAIR, UNKNOWN
from softwarp.ir import I16, I32, Builder, Const, Op, Value
from softwarp.ir.library import bits

_LOGIC: dict[str, Callable[[Builder, Value, Value], Value]] = {
    "and": lambda b, x, y: b.and_(x, y),
    "or": lambda b, x, y: b.or_(x, y),
    "xor": lambda b, x, y: b.xor(x, y),
    "andn2": lambda b, x, y: b.and_(x, b.not_(y)),
    "orn2": lambda b, x, y: b.or_(x, b.not_(y)),
    "nand": lambda b, x, y: b.not_(b.and_(x, y)),
    "nor": lambda b, x, y: b.not_(b.or_(x, y)),
    "xnor": lambda b, x, y: b.not_(b.xor(x, y)),
}
_ANY_LOGIC = "|".join(_LOGIC)
SHIFTS = {"lshl": Op.SHL, "lshr": Op.LSHR, "ashr": Op.ASHR}


def relation(name: str, sign: str) -> str:
    return {"eq": "eq", "lg": "ne", "ne": "ne"}.get(name) or ("s" if sign == "i" else "u") + name


def _tested(op: Operation, value: Value) -> Value:
    op.wave.scc = op.b.compare(value, "ne", 0)
    return value


def _within(logic: str, first: int | None, second: int | None) -> Within:
    both = (first, second)
    known = {"and": Within(both), "andn2": Within((first,))}
    return Within(both, of_union=True) if logic in ("or", "xor") else known.get(logic, UNKNOWN)


def _constant(op: Operation, signed: bool = True) -> Const:
    return Const.of(I32, I16.signed(op.fields["simm16"]) if signed else op.fields["simm16"])


def _pairs(op: Operation) -> list[int | None]:
    return [operand.register for operand in op.ins.operands[1:]]


@handles(f"s_({_ANY_LOGIC})_b..")
def logic(op: Operation, name: str) -> None:
    op.write(_tested(op, _LOGIC[name](op.b, *op.sources())), _within(name, *_pairs(op)))


@handles(f"s_({_ANY_LOGIC})_saveexec_b64")
def save_exec(op: Operation, name: str) -> None:
    wave, old = op.wave, op.wave.exec
    new = _tested(op, _LOGIC[name](op.b, op.read("ssrc0"), old))
    wave.events.append(Combined(SPARE_PAIR, _within(name, op.operands["ssrc0"].register, EXEC)))
    op.write(old, Within((EXEC,)))
    wave.write(EXEC, new, Within((SPARE_PAIR,), is_else=name == "andn2"))


@handles("s_mov_b..")
def move(op: Operation) -> None:
    source = op.operands["ssrc0"]
    is_empty = source.register is None and source.value == 0
    op.write(op.read("ssrc0"), Within(() if is_empty else (source.register,), of_union=True))


@handles("s_(add|sub)(c|b|)_u32")
def add_with_carry(op: Operation, name: str, takes_carry: str) -> None:
    operands = list(zip(op.sources(), _pairs(op), strict=True))
    total, op.wave.scc = with_carry(
        op, Op[name.upper()], operands, op.wave.scc if takes_carry else None
    )
    op.write(total)


@handles("s_(add|sub)(k?)_i32")
def add_with_overflow(op: Operation, name: str, of_constant: str) -> None:
    b, (x, y) = op.b, (op.read("sdst"), _constant(op)) if of_constant else op.sources()
    total = b.apply(Op[name.upper()], x, y)
    signs_differ = b.xor(x, y)
    at_risk = b.not_(signs_differ) if name == "add" else signs_differ
    op.wave.scc = b.compare(b.and_(at_risk, b.xor(x, total)), "slt", 0)
    op.write(total)


@handles("s_(min|max)_(.)32")
def extreme(op: Operation, name: str, sign: str) -> None:
    x, y = op.sources()
    op.wave.scc = op.b.compare(x, relation("lt" if name == "min" else "gt", sign), y)
    op.write(op.b.select(op.wave.scc, x, y))


@handles("s_cmp(k?)_(..)_(.)..")
def compare(op: Operation, of_constant: str, name: str, sign: str) -> None:
    x, y = (op.read("sdst"), _constant(op, sign == "i")) if of_constant else op.sources()
    op.wave.scc = op.b.compare(x, relation(name, sign), y)


def _bit(op: Operation, like: Value, number: Value) -> Value:
    return op.b.shl(1, op.b.resize(number, like.type))


@handles("s_bitcmp(.)_b..")
def compare_bit(op: Operation, wanted: str) -> None:
    x, number = op.sources()
    op.wave.scc = op.b.compare(
        op.b.and_(x, _bit(op, x, number)), "ne" if wanted == "1" else "eq", 0
    )


@handles("s_bitset(.)_b..")
def set_bit(op: Operation, value: str) -> None:
    old = op.read("sdst")
    op.write(_LOGIC["or" if value == "1" else "andn2"](op.b, old, _bit(op, old, op.read("ssrc0"))))


@handles("s_(lshl|lshr|ashr)_...")
def shift(op: Operation, name: str) -> None:
    x, amount = op.sources()
    op.write(_tested(op, op.b.apply(SHIFTS[name], x, op.b.resize(amount, x.type))))


@handles("s_bfe_(.)..")
def extract(op: Operation, sign: str) -> None:
    b, (x, field) = op.b, op.sources()
    position, width = b.and_(field, x.type.bits - 1), b.and_(b.lshr(field, 16), 0x7F)
    op.write(_tested(op, bits.extract(b, x, position, width, signed=sign == "i")))


@handles("s_(bcnt|ff)(.)_i32_b..")
def count_bits(op: Operation, name: str, bit: str) -> None:
    b, x = op.b, op.read("ssrc0")
    x = x if bit == "1" else b.not_(x)
    op.write(
        bits.trailing_zeros(b, x)
        if name == "ff"
        else _tested(op, b.resize(b.apply(Op.POPCOUNT, x), I32))
    )


@handles("s_movrel(.)_b..")
def move_relative(op: Operation, side: str) -> None:
    wave, index = op.wave, op.wave.word(M0)
    if side == "d":
        wave.write_relative(op.register("sdst"), index, op.read("ssrc0"))
    else:
        first, count = op.register("ssrc0"), op.operands["ssrc0"].words
        wave.write_words(
            op.register("sdst"), [wave.read_relative(first + i, index) for i in range(count)]
        )


def _quads(b: Builder, x: Value) -> Value:
    """The lowest bit of each four says whether any of them is set."""
    pairs = b.or_(x, b.lshr(x, 1))
    return b.and_(b.or_(pairs, b.lshr(pairs, 2)), x.type.ones // 15)


def _quad_mask(b: Builder, x: Value) -> Value:
    quads, found = _quads(b, x), b.and_(x, 0)
    for i in range(x.type.bits // 4):
        found = b.or_(found, b.and_(b.lshr(quads, 3 * i), 1 << i))
    return found


def bit_mask(op: Operation, width: Value, position: Value) -> Value:
    b, like = op.b, op.read(op.ins.operands[0].field)
    return b.shl(b.sub(_bit(op, like, width), 1), b.resize(position, like.type))


computes(
    {
        "s_movk_i32": _constant,
        "s_cmovk_i32": lambda op: op.b.select(op.wave.scc, _constant(op), op.read("sdst")),
        "s_cmov_b..": lambda op, x: op.b.select(op.wave.scc, x, op.read("sdst")),
        "s_cselect_b..": lambda op, x, y: op.b.select(op.wave.scc, x, y),
        "s_mul_i32": lambda op, x, y: op.b.mul(x, y),
        "s_mulk_i32": lambda op: op.b.mul(op.read("sdst"), _constant(op)),
        "s_abs_i32": lambda op, x: _tested(op, bits.absolute(op.b, x)),
        "s_absdiff_i32": lambda op, x, y: _tested(op, bits.absolute(op.b, op.b.sub(x, y))),
        "s_not_b..": lambda op, x: _tested(op, op.b.not_(x)),
        "s_wqm_b..": lambda op, x: _tested(op, op.b.mul(_quads(op.b, x), 15)),
        "s_quadmask_b..": lambda op, x: _tested(op, _quad_mask(op.b, x)),
        "s_brev_b..": lambda op, x: op.b.apply(Op.BIT_REVERSE, x),
        "s_bfm_b..": bit_mask,
        "s_flbit_i32_b..": lambda op, x: bits.leading_zeros(op.b, x),
        "s_flbit_i32(_i64)?": lambda op, x: bits.leading_signs(op.b, x),
        "s_sext_i32_i8": lambda op, x: bits.field(op.b, x, 0, 8, signed=True),
        "s_sext_i32_i16": lambda op, x: bits.field(op.b, x, 0, 16, signed=True),
    }
)
