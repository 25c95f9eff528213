"""Comparisons and selections."""

from softwarp.ir import F32, I16, Const, Op, Value
from softwarp.ir.library import bits, formats
from softwarp.ptx.instructions.floating import flushes, unpack
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.types import BITS, FLOATS, HALVES, INTEGERS, PRED, PtxType

_ORDERINGS = ("lt", "le", "gt", "ge")
_EQUALITY = {"eq": "eq", "ne": "ne"}
_SIGNED = _EQUALITY | {name: f"s{name}" for name in _ORDERINGS}
_UNSIGNED = _EQUALITY | {name: f"u{name}" for name in _ORDERINGS}
_UNSIGNED |= {"lo": "ult", "ls": "ule", "hi": "ugt", "hs": "uge"}
_FLOAT = {"num": "ord", "nan": "uno"}
_FLOAT |= {name: f"o{name}" for name in _SIGNED} | {f"{name}u": f"u{name}" for name in _SIGNED}


def _test(ins: Operands, type_: PtxType) -> tuple[Value, Value]:
    """The outcomes for a pair's two elements, or else the outcome and its complement."""
    b = ins.b
    integer = _EQUALITY if type_.is_untyped else _SIGNED if type_.signed else _UNSIGNED
    relations = _FLOAT if type_.is_float else integer
    relation, combine = relations[ins.choice(" ".join(relations))], ins.option("and or xor")
    x, y, *other = ins.sources(type_, type_, *[PRED] * bool(combine))
    flush = flushes(ins, type_)
    pairs = zip(unpack(b, x, type_, flush), unpack(b, y, type_, flush), strict=True)
    outcomes = [b.compare(left, relation, right) for left, right in pairs]
    if len(outcomes) == 1:
        outcomes.append(b.not_(outcomes[0]))
    if combine:
        outcomes = [b.apply(Op[combine.upper()], outcome, other[0]) for outcome in outcomes]
    return outcomes[0], outcomes[1]


@handles("setp")
def set_predicate(ins: Operands) -> None:
    type_ = ins.type(BITS + INTEGERS + FLOATS + HALVES)
    first, second = _test(ins, type_)
    if type_.format and type_.elements == 1:
        ins.result(first, PRED)
    else:
        ins.result_and_predicate(first, PRED, second)


@handles("set")
def set_value(ins: Operands) -> None:
    b, result = ins.b, ins.type("u16 s16 u32 s32 f32 " + HALVES)
    source = ins.type(BITS + INTEGERS + FLOATS + HALVES)
    paired = source.elements == 2
    if result.elements > source.elements or (
        paired and result.name not in (source.name, "u32", "s32")
    ):
        raise ins.error(f"{source} cannot be compared into {result}")
    if not (source.format or result.format or result.size == 4):
        raise ins.error(f"only halves can be compared into {result}")
    if result.format is formats.HALF and not source.is_float:
        ins.flag("ftz")  # allowed, with no subnormal to act on
    element = I16 if source.elements == 2 else result.storage
    true = Const.of(element, 1.0 if element is F32 else -1)
    if result.format:
        true = Const(element, result.format.bias << result.format.fraction_bits)
    values = [b.select(outcome, true, 0) for outcome in _test(ins, source)]
    ins.result(bits.join(b, values) if source.elements == 2 else values[0], result)


@handles("selp")
def select(ins: Operands) -> None:
    type_ = ins.type(BITS + INTEGERS + FLOATS)
    x, y, condition = ins.sources(type_, type_, PRED)
    ins.result(ins.b.select(condition, x, y), type_)


@handles("slct")
def select_by_sign(ins: Operands) -> None:
    b, type_, tested = ins.b, ins.type(BITS + INTEGERS + FLOATS), ins.type("s32 f32")
    x, y, z = ins.sources(type_, type_, tested)
    (z,) = unpack(b, z, tested, flushes(ins, tested))
    ins.result(b.select(b.compare(z, "oge" if tested.is_float else "sge", 0), x, y), type_)
