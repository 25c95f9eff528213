"""Compares an index with a bound by scalar code, which gives the mask sooner than vectors do."""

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

    def outcome(distance: int) -> int:
        """The lowest lane stands at 1, so that a bound below it is no negative number."""
        votes = (evaluate(Op.ICMP, relation, I64, I1, (step + 1, distance + 1)) for step in steps)
        return sum(vote << lane for lane, vote in enumerate(votes))

    b, mask_type = forms.b, forms.layout.mask_type
    table = [outcome(distance) for distance in range(beyond + 1)]

    def mask_of(base: Value, bound: Value, lanes: Const) -> Value:
        lowest = b.add(base, least)
        distance = b.resize(b.min_u(b.sub(bound, lowest), beyond), I32)
        mask = b.table(distance, table, mask_type)
        if relation not in (Compare.EQ, Compare.NE):
            below = b.compare(bound, f"{relation[0]}lt", lowest)
            mask = b.select(below, Const(mask_type, outcome(-1)), mask)
        return b.and_(mask, lanes)

    bases = forms.bases(x, per_row)
    return Lanes.predicate(
        reduce(b.or_, map(mask_of, bases, forms.bases(y, per_row), forms.shares(len(bases))))
    )
