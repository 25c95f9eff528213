"""What the shape of an address says about its lanes."""

from softwarp.abi.kernels import MAX_DISPLACEMENT
from softwarp.compiler.analysis.shapes import Affine, Shapes, Widened
from softwarp.compiler.vectorise.values import Forms, Lanes
from softwarp.ir import I1, I32, I64, Const, Op, Value
from softwarp.ir.library import bits


def lane_offsets(shapes: Shapes, address: Lanes) -> tuple[bool, list[int]] | None:
    """Whether each row has a base, and each lane's distance from its own, unless an index wraps."""
    shape = address.shape
    if isinstance(shape, Widened) and shape.narrow is not None:
        terms = [(shape.rest, I64, 1), (shape.narrow, I32, shape.scale)]
    elif isinstance(shape, Affine):
        terms = [(shape, address.type, 1)]
    else:
        return None
    per_row, offsets = any(term.per_row for term, _, _ in terms), [0] * shapes.layout.lanes
    for term, type_, scale in terms:
        for lane, offset in enumerate((shapes.by_rows(term, type_) if per_row else term).offsets):
            offsets[lane] += scale * offset
    return (per_row, offsets) if max(map(abs, offsets)) <= MAX_DISPLACEMENT else None


def never_wraps(forms: Forms, shapes: Shapes, address: Lanes, per_row: bool) -> Value:
    b, narrow = forms.b, address.narrow
    holds: Value = Const(I1, 1)
    if narrow is None:
        return holds
    assert isinstance(address.shape, Widened) and isinstance(narrow.shape, Affine)
    shape = shapes.by_rows(narrow.shape, I32) if per_row else narrow.shape
    below, above = -min(shape.offsets, default=0), max(shape.offsets, default=0)
    for base in forms.bases(narrow, per_row) if shape.offsets else ():
        from_lowest = b.sub(base, below + I32.sign_bit * address.shape.signed)
        holds = b.and_(b.compare(from_lowest, "ule", I32.ones - below - above), holds)
    return holds


def first_run(forms: Forms, address: Lanes, stride: int, among: Value) -> tuple[Lanes, Value]:
    """Addresses with this stride that agree with the first of some lanes.

    With them comes the mask of those lanes that agree too, up to the first that does not.
    """
    b, shape = forms.b, address.shape
    if isinstance(shape, Widened) and address.rest.is_uniform and stride % shape.scale == 0:
        assert address.narrow
        narrow, run = first_run(forms, address.narrow, stride // shape.scale, among)
        assert isinstance(narrow.shape, Affine)
        return Lanes(I64, shape._replace(narrow=narrow.shape), address.parts, narrow), run
    first, vector = b.resize(bits.trailing_zeros(b, among), I32), forms.vector(address)
    own = b.result(Op.EXTRACT, vector.type, (vector, first)) if vector.vector else vector
    base = b.sub(own, b.mul(b.resize(first, vector.type), stride))
    offsets = tuple(range(0, stride * forms.layout.lanes, stride))
    regular = Lanes(vector.type, Affine(offsets), (base,))
    others = b.and_(b.ballot(b.compare(vector, "ne", forms.vector(regular)), among.type), among)
    return regular, b.and_(b.and_(b.sub(others, 1), b.not_(others)), among)
