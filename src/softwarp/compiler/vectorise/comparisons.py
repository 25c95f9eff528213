"""Compares an index with a bound by scalar code, which gives the mask sooner than vectors do."""

from collections.abc import Iterator
from functools import reduce

from softwarp.compiler.analysis.shapes import Affine, Shapes
from softwarp.compiler.vectorise.values import Forms, Lanes
from softwarp.ir import I1, I32, I64, Compare, Const, Op, Value
from softwarp.ir.evaluate import evaluate

_LONGEST_TABLE = 256


def compare_by_table(
    forms: Forms, shapes: Shapes, relation: Compare, x: Lanes, y: Lanes
) -> Lanes | None:
    """The mask depends only on how far the bound is from the lowest lane."""
    if not (isinstance(x.shape, Affine) and isinstance(y.shape, Affine)):
        return None
    if y.shape.offsets:
        return None if x.shape.offsets else compare_by_table(forms, shapes, relation.swapped, y, x)
    per_row = x.shape.per_row or y.shape.per_row
    shape = shapes.by_rows(x.shape, x.type) if per_row else x.shape
    if not shape.offsets or not shape.small_parts(min(shape.known, x.type.bits - 1)):
        return None  # the lanes might wrap around
    least = min(shape.offsets)
    steps = [offset - least for offset in shape.offsets]
    beyond = max(steps) + 1
    if beyond > min(_LONGEST_TABLE, x.type.ones):
        return None

    b, mask_type = forms.b, forms.layout.mask_type
    when_below, *table = _outcomes(relation, steps)

    def mask_of(base: Value, bound: Value, lanes: Const) -> Value:
        lowest = b.add(base, least)
        distance = b.resize(b.min_u(b.sub(bound, lowest), beyond), I32)
        mask = b.table(distance, table, mask_type)
        if relation not in (Compare.EQ, Compare.NE):
            below = b.compare(bound, f"{relation[0]}lt", lowest)
            mask = b.select(below, Const(mask_type, when_below), mask)
        return b.and_(mask, lanes)

    bases = forms.bases(x, per_row)
    return Lanes.predicate(
        reduce(b.or_, map(mask_of, bases, forms.bases(y, per_row), forms.shares(len(bases))))
    )


def _outcomes(relation: Compare, steps: list[int]) -> Iterator[int]:
    """The mask for each bound, from one below the lowest lane to one above the highest."""
    if_less, if_equal, if_greater = (evaluate(Op.ICMP, relation, I64, I1, (x, 1)) for x in range(3))
    lanes_at = dict.fromkeys(range(-1, max(steps) + 2), 0)
    for lane, step in enumerate(steps):
        lanes_at[step] |= 1 << lane
    less, greater = 0, (1 << len(steps)) - 1
    for equal in lanes_at.values():
        greater ^= equal
        yield less * if_less | equal * if_equal | greater * if_greater
        less |= equal
