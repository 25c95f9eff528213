"""Pure operations, each done in the cheapest form that its result's shape allows."""

from collections.abc import Sequence

from softwarp.compiler.analysis.shapes import Affine, Shape, Widened
from softwarp.compiler.vectorise.values import Forms, Lanes
from softwarp.ir import I1, I32, I64, Attribute, Op, Type


def compute(
    forms: Forms, op: Op, attr: Attribute, type_: Type, shape: Shape, args: Sequence[Lanes]
) -> Lanes:
    b = forms.b
    if op is Op.MOV:
        return args[0]
    if isinstance(shape, Affine):
        if shape.known == type_.bits:
            return forms.known(shape, type_)
        rows = zip(*(forms.bases(arg, shape.per_row) for arg in args), strict=True)
        return Lanes(type_, shape, tuple(b.compute(op, type_, row, attr) for row in rows))
    if isinstance(shape, Widened):
        return _widened(forms, op, shape, args)
    if op in (Op.AND, Op.OR, Op.XOR) and any(arg.is_mask for arg in args):
        return Lanes.predicate(b.apply(op, *map(forms.mask, args)))
    if op is Op.TRUNC and isinstance(args[0].shape, Widened) and type_ is not I1:
        return _truncated(forms, args[0], type_)
    return Lanes.varying(
        b.result(op, type_, [forms.vector(arg) for arg in args], attr, vector=True)
    )


def _widened(forms: Forms, op: Op, shape: Widened, args: Sequence[Lanes]) -> Lanes:
    if op in (Op.ZEXT, Op.SEXT):
        narrow = args[0]
        if narrow.type is not I32:
            narrow = compute(forms, op, None, I32, None, args)
        return Lanes(I64, shape, forms.known(shape.rest, I64).parts, narrow)
    rests = [arg.rest if arg.narrow else arg for arg in args]
    rest = compute(forms, op, None, I64, shape.rest, rests)
    return Lanes(I64, shape, rest.parts, args[0].narrow or args[1].narrow)


def _truncated(forms: Forms, x: Lanes, type_: Type) -> Lanes:
    """The upper halves are never computed."""
    assert isinstance(x.shape, Widened) and x.narrow
    b = forms.b
    scaled = b.mul(b.resize(forms.vector(x.narrow), type_), x.shape.scale)
    rest = b.resize(forms.vector(x.rest), type_)
    return Lanes.varying(b.result(Op.ADD, type_, (scaled, rest), vector=True))
