"""Tests at run time whether a value has a shape that the analysis could not prove."""

from functools import reduce

from softwarp.compiler.analysis.shapes import Affine, Shape, Widened
from softwarp.compiler.vectorise.values import Forms, Lanes
from softwarp.ir import I1, I32, I64, Const, Op, Type, Value


def recover(forms: Forms, x: Lanes, shape: Shape) -> tuple[Lanes, Value]:
    """The value in that shape, and whether every lane of it is indeed the same."""
    b = forms.b
    if shape is None or shape == x.shape:
        return x, Const(I1, 1)
    if isinstance(shape, Widened) and x.narrow:
        rest, has_rest = recover(forms, x.rest, shape.rest)
        narrow, has_narrow = recover(forms, x.narrow, shape.narrow)
        return Lanes(I64, shape, rest.parts, narrow), b.and_(has_rest, has_narrow)
    vector = forms.vector(x)
    guess = (
        _affine(forms, vector, shape)
        if isinstance(shape, Affine)
        else _widened(forms, vector, shape)
    )
    differs = b.compare(b.bits(vector), "ne", b.bits(forms.vector(guess)))
    if differs.vector:
        lanes = b.and_(b.ballot(differs, forms.layout.mask_type), forms.layout.full_mask)
        differs = b.compare(lanes, "ne", 0)
    return guess, b.not_(differs)


def recover_all(forms: Forms, wanted: list[tuple[Lanes, Shape]]) -> tuple[list[Lanes], Value]:
    found = [recover(forms, x, shape) for x, shape in wanted]
    return [x for x, _ in found], reduce(forms.b.and_, (holds for _, holds in found))


def _first_lanes(forms: Forms, vector: Value, shape: Affine) -> list[Value]:
    """The warp's, or each row's."""
    starts = range(0, forms.layout.lanes, forms.layout.lanes // forms.base_count(shape))
    if not vector.vector:
        return [vector] * len(starts)
    return [forms.b.result(Op.EXTRACT, vector.type, (vector, Const(I32, at))) for at in starts]


def _with_known_bits(forms: Forms, bases: list[Value], shape: Affine, type_: Type) -> Lanes:
    b = forms.b
    if shape.known == type_.bits:
        return forms.known(shape, type_)
    if shape.known:
        words = (b.or_(b.and_(b.bits(base), -1 << shape.known), shape.low) for base in bases)
        bases = [b.bitcast(word, type_) for word in words]
    return Lanes(type_, shape, tuple(bases))


def _affine(forms: Forms, vector: Value, shape: Affine) -> Lanes:
    return _with_known_bits(forms, _first_lanes(forms, vector, shape), shape, vector.type)


def _widened(forms: Forms, vector: Value, shape: Widened) -> Lanes:
    """The rest takes all that it can, so the narrow part starts near zero."""
    b = forms.b
    rest = _affine(forms, vector, shape.rest)
    scaled = b.sub(vector, forms.vector(rest))
    if shape.scale.bit_count() == 1:
        index = b.resize(b.lshr(scaled, shape.scale.bit_length() - 1), I32)
    else:
        index = b.resize(b.apply(Op.DIV_S, scaled, shape.scale), I32)
    narrow = Lanes.varying(index) if shape.narrow is None else _affine(forms, index, shape.narrow)
    return Lanes(I64, shape, rest.parts, narrow)
