"""Moves between lanes, and between registers by an index."""

from softwarp.gcn3.chips import LANES
from softwarp.gcn3.instructions.context import Operation
from softwarp.gcn3.instructions.patterns import swizzle_sources
from softwarp.gcn3.instructions.registry import handles
from softwarp.gcn3.instructions.vector import Vector
from softwarp.gcn3.operands import M0
from softwarp.ir import I32, Const, Op, Query, Value
from softwarp.ir.library import bits, lanes


def _scalar(op: Vector, field: str) -> Value:
    if op.operands[field].is_vector:
        raise op.refusal(f"its operand `{field}` must be a scalar")
    return op.read(field)


@handles("v_read(first|)lane_b32")
def read_lane(op: Vector, is_first: str) -> None:
    b = op.b
    lane = b.max_s(bits.trailing_zeros(b, op.wave.exec), 0) if is_first else _scalar(op, "src1")
    value = lanes.from_lane(b, op.wave.in_all_lanes(op.register("src0")), b.and_(lane, LANES - 1))
    op.wave.write(op.register("sdst"), value)


@handles("v_writelane_b32")
def write_lane(op: Vector) -> None:
    b, register = op.b, op.register("vdst")
    is_meant = b.compare(b.query(Query.LANE), "eq", b.and_(_scalar(op, "src1"), LANES - 1))
    op.wave.write_in_all_lanes(
        register, b.select(is_meant, _scalar(op, "src0"), op.wave.in_all_lanes(register))
    )


@handles("v_mbcnt_(..)_u32_b32")
def count_below(op: Vector, half: str) -> None:
    b, (mask, start) = op.b, op.sources()
    below = lanes.per_lane(
        b, ((1 << lane) - 1 >> 32 * (half == "hi") & I32.ones for lane in range(LANES))
    )
    op.write(b.add(b.apply(Op.POPCOUNT, b.and_(mask, below)), start))


@handles("v_movrel(s?)(d?)_b32")
def move_relative(op: Vector, of_source: str, of_destination: str) -> None:
    wave, index = op.wave, op.wave.word(M0)
    value = wave.read_relative(op.register("src0"), index) if of_source else op.read("src0")
    wave.write_relative(op.register("vdst"), index if of_destination else Const(I32, 0), value)


def _from_active_lane(op: Operation, value: Value, lane: Value) -> Value:
    return op.b.select(lanes.is_in(op.b, op.wave.exec, lane), lanes.from_lane(op.b, value, lane), 0)


def ds_offset(op: Operation) -> int:
    return op.fields["offset0"] | op.fields["offset1"] << 8


@handles("ds_swizzle_b32")
def swizzle(op: Operation) -> None:
    op.write(
        _from_active_lane(op, op.read("addr"), lanes.per_lane(op.b, swizzle_sources(ds_offset(op))))
    )


@handles("ds_(b?)permute_b32")
def permute(op: Operation, is_backward: str) -> None:
    """Forward, the highest lane that sends to a lane wins."""
    b, value = op.b, op.read("data0")
    other = b.and_(b.lshr(b.add(op.read("addr"), ds_offset(op)), 2), LANES - 1)
    if is_backward:
        op.write(_from_active_lane(op, value, other))
        return
    senders, own = op.wave.exec, b.query(Query.LANE)
    for bit in (1 << i for i in range(LANES.bit_length() - 1)):
        have_it = b.ballot(b.compare(b.and_(other, bit), "ne", 0), senders.type)
        senders = b.and_(
            senders, b.select(b.compare(b.and_(own, bit), "ne", 0), have_it, b.not_(have_it))
        )
    last = b.and_(b.sub(LANES - 1, bits.leading_zeros(b, senders)), LANES - 1)
    op.write(b.select(b.compare(senders, "ne", 0), lanes.from_lane(b, value, last), 0))
