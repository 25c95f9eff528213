"""Collectives among the lanes of a warp."""

from functools import reduce

from softwarp.abi.kernels import Wait
from softwarp.ir import I32, Const, Op, Query, Reg, Value, Waiting
from softwarp.ir.library import bits, lanes
from softwarp.ptx.instructions.floating import canonical
from softwarp.ptx.instructions.integer import signed_op
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.types import B32, FLOAT, PRED, S32


def converge(ins: Operands, members: Value | None, tag: str, *values: Value) -> list[Value]:
    """Wait for the members. Gives those that took part, and then the values that they brought."""
    b = ins.b
    if members is None:  # the forms from before sm_70 take whichever lanes are here
        return [b.result(Op.ACTIVE_MASK, I32), *values]
    members = b.copy(members)
    arrived, *brought = (Reg(I32) for _ in range(1 + len(values)))
    waiting = Waiting(Wait.CONVERGE, tag, orders_memory=not values)
    b.emit(Op.WAIT, (arrived, *brought), (members, *values), waiting)
    return [b.and_(arrived, members), *brought]


def gather_whole_warp(ins: Operands) -> None:
    """`.sync.aligned`: all lanes are at this very instruction afterwards, with their registers."""
    ins.choice("sync")
    ins.flag("aligned")  # it was implicit before PTX 6.3
    converge(ins, Const.of(I32, -1), f"aligned at {ins.at}")


@handles("bar.warp.sync")
def synchronise_warp(ins: Operands) -> None:
    converge(ins, ins.read(ins.take(1)[0], B32), "sync")


@handles("activemask")
def active_mask(ins: Operands) -> None:
    ins.sources()
    ins.result(converge(ins, None, "")[0], ins.type("b32"))


@handles("elect.sync")
def elect(ins: Operands) -> None:
    b, (present,) = ins.b, converge(ins, ins.sources(B32)[0], "elect")
    leader = bits.trailing_zeros(b, present)
    ins.result_and_predicate(leader, B32, b.compare(leader, "eq", b.query(Query.LANE)))


@handles("shfl")
def shuffle(ins: Operands) -> None:
    b, mode, type_ = ins.b, ins.choice("up down bfly idx"), ins.type("b32")
    value, distance, limits, *members = ins.sources(*[type_] * (3 + ins.flag("sync")))
    arrived, value = converge(ins, members[0] if members else None, f"shfl.{mode}", value)
    lane, distance = b.query(Query.LANE), b.and_(distance, 31)
    segment_mask = bits.field(b, limits, 8, 5, signed=False)
    first, within = b.and_(lane, segment_mask), b.xor(segment_mask, 31)
    bound = b.or_(first, b.and_(limits, within))
    if mode == "idx":
        source = b.or_(first, b.and_(distance, within))
    else:
        source = b.apply({"up": Op.SUB, "down": Op.ADD, "bfly": Op.XOR}[mode], lane, distance)
    in_range = b.compare(source, "sge" if mode == "up" else "sle", bound)
    source = b.select(in_range, source, lane)
    # PTX leaves open what an absent lane gives. Programs that pass on GPUs count on zero.
    is_present = b.compare(b.and_(arrived, b.shl(Const.of(I32, 1), source)), "ne", 0)
    value = b.select(is_present, lanes.from_lane(b, value, source), Const.of(I32, 0))
    ins.result_and_predicate(value, B32, in_range)


@handles("vote")
def vote(ins: Operands) -> None:
    b, mode = ins.b, ins.choice("all any uni ballot")
    type_ = ins.type("b32" if mode == "ballot" else "pred")
    opinion, *members = ins.sources(PRED, *[B32] * ins.flag("sync"))
    tag = f"vote.{mode}"
    voters, opinion = converge(ins, members[0] if members else None, tag, b.resize(opinion, I32))
    ballot = b.result(Op.BALLOT, I32, (b.compare(opinion, "ne", 0),))
    in_favour = b.and_(ballot, voters)
    everyone, anyone = b.compare(in_favour, "eq", voters), b.compare(in_favour, "ne", 0)
    outcomes = {"all": everyone, "any": anyone, "uni": b.or_(everyone, b.not_(anyone))}
    ins.result(outcomes.get(mode, in_favour), type_)


@handles("match")
def match(ins: Operands) -> None:
    b, mode, type_ = ins.b, ins.choice("any all"), ins.type("b32 b64")
    ins.choice("sync")
    value, members = ins.sources(type_, B32)
    present, *words = converge(ins, members, f"match.{mode}{type_}", *bits.split(b, value, I32))
    alike = reduce(b.and_, (b.result(Op.MATCH, I32, (w,)) for w in words), present)
    if mode == "any":
        ins.result(alike, B32)
    else:
        unanimous = b.compare(alike, "eq", present)
        ins.result_and_predicate(b.select(unanimous, present, 0), B32, unanimous)


@handles("redux.sync")
def reduce_across_lanes(ins: Operands) -> None:
    name = ins.choice("add min max and or xor")
    if name in ("min", "max") and ins.flag("f32"):
        _float_extremum(ins, name)
        return
    type_ = ins.type("u32 s32" if name in ("add", "min", "max") else "b32")
    op = signed_op(name, type_) if name in ("min", "max") else Op[name.upper()]
    value, members = ins.sources(type_, B32)
    present, value = converge(ins, members, f"redux.{op}", value)
    ins.result(ins.b.result(Op.REDUCE, I32, (value, present), op), type_)


def _float_extremum(ins: Operands, name: str) -> None:
    """It reduces integers that are in the floats' order, with a NaN at one end."""
    b, op, keeps_nan = ins.b, signed_op(name, S32), ins.flag("NaN")

    def reordered(word: Value) -> Value:
        return b.xor(word, b.lshr(b.ashr(word, 31), 1))

    value, members = ins.sources(FLOAT, B32)
    value = b.fabs(value) if ins.flag("abs") else value
    of_nan = Const.of(I32, (1 << 31) - (keeps_nan == (name == "max")))
    key = b.select(b.is_nan(value), of_nan, reordered(b.bits(value)))
    present, key = converge(ins, members, f"redux.{op}.f32", key)
    extremum = reordered(b.result(Op.REDUCE, I32, (key, present), op))
    ins.result(canonical(b, b.bitcast(extremum, FLOAT.storage)), FLOAT)
