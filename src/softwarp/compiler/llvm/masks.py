"""From a predicate for each lane to the bits of an integer, and back."""

from collections.abc import Sequence

from softwarp.compiler.llvm.code import INT, Code, Term, Ty, constant, constants
from softwarp.compiler.options import Target


def to_bits(c: Code, pieces: Sequence[Term], bits: int) -> Term:
    width = pieces[0].ty.lanes
    total, *others = (c.resize(c.cast("bitcast", p, Ty(f"i{width}")), bits) for p in pieces)
    for i, part in enumerate(others, 1):
        total = c.binary("or", total, c.binary("shl", part, i * width))
    return total


def to_lanes(c: Code, target: Target, mask: Term, bits: Sequence[int | None]) -> Term:
    """Each lane gets the bit at its place in the mask, or with None, false."""
    first = min(bit for bit in bits if bit is not None)
    span = max(bit for bit in bits if bit is not None) + 1 - first
    if span <= 32 and not target.is_wide:
        base = 0 if first + span <= 32 else min(first, 32)
        words = c.splat(c.resize(c.binary("lshr", mask, base), 32), len(bits))
        tested = constants(INT, [0 if bit is None else 1 << bit - base for bit in bits])
        if None in bits:
            return c.compare(c.binary("and", words, tested), "ne", 0)
        return c.compare(c.binary("and", words, tested), "eq", tested)
    mask = c.binary("lshr", mask, first) if first else mask
    lanes = c.cast("bitcast", c.resize(mask, span), Ty("i1", span))
    places = [span if bit is None else bit - first for bit in bits]
    if places == list(range(span)):
        return lanes
    return c.shuffle(lanes, places, constant(lanes.ty, 0))
