"""Moves between registers, and conversions between address spaces."""

from softwarp.abi.kernels import RANK_AT
from softwarp.ir import I32, I64, Op, Query, Space, Value
from softwarp.ir.library import bits
from softwarp.ptx.instructions.memory import SPACES
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.storage import Register
from softwarp.ptx.syntax import Element, Name, Operand
from softwarp.ptx.types import B64, BITS, FLOATS, INTEGERS, PRED, TYPES, U64, PtxType

ORIGINS = {Space.CONSTANT: Query.MODULE_DATA, Space.ARGUMENT: Query.ARGUMENTS}
_WINDOWED = (Space.SHARED, Space.LOCAL)


@handles("mov")
def move(ins: Operands) -> None:
    vector, type_ = ins.option("v2 v4 v8"), ins.type(BITS + INTEGERS + FLOATS + "pred b128")
    dest, source = ins.take(2)
    if vector:
        ins.write_vector(dest, ins.read_vector(source, int(vector[1]), type_), type_)
    elif type_.is_untyped:
        _repack(ins, dest, source, type_)
    else:
        ins.write_vector(dest, ins.read_vector(source, 1, type_), type_)


def _repack(ins: Operands, dest: Operand, source: Operand, type_: PtxType) -> None:
    """Either side may be a vector of narrower parts."""
    counts = [n for n in (1, 2, 4) if 1 <= type_.size // n <= 8]
    had, wanted = (len(ins.elements(side, *counts)) for side in (source, dest))
    had_type, wanted_type = (TYPES[f"b{type_.size * 8 // n}"] for n in (had, wanted))
    parts = ins.read_vector(source, had, had_type)
    if had > wanted:
        each = had // wanted
        parts = [bits.join(ins.b, parts[i : i + each]) for i in range(0, had, each)]
    elif had < wanted:
        parts = [piece for part in parts for piece in bits.split(ins.b, part, wanted_type.storage)]
    ins.write_vector(dest, parts, wanted_type)


@handles("cvta")
def convert_address(ins: Operands) -> None:
    b, to_space = ins.b, ins.flag("to")
    space, type_ = SPACES[ins.choice(" ".join(SPACES))], ins.type("u64")
    source = ins.take(2)[1]
    if space is Space.ARGUMENT and not ins.env.is_kernel and _is_variable(ins, source):
        space = Space.LOCAL
    address = ins.read(source, B64)
    if space in _WINDOWED and to_space:
        address = b.resize(b.compute(Op.FROM_GENERIC, I32, (address,), space), I64)
    elif space in _WINDOWED:
        address = b.compute(Op.TO_GENERIC, I64, (b.resize(address, I32),), space)
    elif space in ORIGINS:
        address = b.apply(Op.SUB if to_space else Op.ADD, address, b.query(ORIGINS[space], I64))
    ins.result(address, type_)


def _is_variable(ins: Operands, operand: Operand) -> bool:
    if isinstance(operand, Name):
        return not isinstance(ins.lookup(operand), Register)
    return isinstance(operand, Element)


@handles("isspacep")
def is_in_space(ins: Operands) -> None:
    b, name = ins.b, ins.choice(" ".join(SPACES))
    space = SPACES[name]
    (address,) = ins.sources(U64)

    def within(space: Space) -> Value:
        if space in _WINDOWED:
            return b.compute(Op.IN_SPACE, PRED.storage, (address,), space)
        gathering = ins.env.gathering
        size = (
            gathering.module.data.constant_size
            if space is Space.CONSTANT
            else gathering.argument_size
        )
        return b.compare(b.sub(address, b.query(ORIGINS[space], I64)), "ult", size)

    if space is Space.GLOBAL:
        elsewhere = b.or_(within(Space.SHARED), within(Space.LOCAL))
        if ins.env.gathering.module.data.constant_size:
            elsewhere = b.or_(elsewhere, within(Space.CONSTANT))
        ins.result(b.not_(elsewhere), PRED)
    elif name in ("shared", "shared::cta") and ins.env.gathering.has_ranks:
        rank = b.lshr(b.resize(address, I32), RANK_AT)
        ins.result(b.and_(within(space), b.compare(rank, "eq", b.query(Query.CLUSTER_RANK))), PRED)
    else:
        ins.result(within(space), PRED)
