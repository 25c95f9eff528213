"""Fixed exchanges of values between the lanes of a warp."""

from collections.abc import Iterable, Sequence

from softwarp.ir import I32, Builder, Const, Op, Value


def per_lane(b: Builder, numbers: Iterable[int]) -> Value:
    """An i32 that is a different constant in each lane."""
    values = tuple(numbers)
    if len(set(values)) == 1:
        return Const.of(I32, values[0])
    return b.result(Op.LANE_CONSTANT, I32, attr=values)


def from_lane(b: Builder, value: Value, lane: Value) -> Value:
    return b.result(Op.SHUFFLE, value.type, (value, lane))


def choose(b: Builder, options: Sequence[Value], choices: Sequence[int]) -> Value:
    """Each lane takes the option that is listed for it."""
    first, *others = sorted(set(choices))
    chosen = options[first]
    for option in others:
        wanted = b.compare(per_lane(b, choices), "eq", option)
        chosen = b.select(wanted, options[option], chosen)
    return chosen


def permute(b: Builder, values: Sequence[Value], sources: Sequence[tuple[int, int]]) -> Value:
    """Each lane takes what its source, a lane and an index into `values`, holds."""
    lanes, indices = zip(*sources, strict=True)
    order = per_lane(b, lanes)
    moved = [from_lane(b, v, order) if i in indices else v for i, v in enumerate(values)]
    return choose(b, moved, indices)


def among(b: Builder, chosen: Iterable[bool]) -> Value:
    """Whether the lane is one of the chosen."""
    return b.compare(per_lane(b, map(int, chosen)), "ne", 0)


def is_in(b: Builder, mask: Value, lane: Value) -> Value:
    """Whether a mask has the bit of any given lane."""
    return b.compare(b.and_(b.lshr(mask, b.resize(lane, mask.type)), 1), "ne", 0)
