"""A per-thread value as a warp holds it, and the ways from one form to another."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from softwarp.compiler.analysis.shapes import UNIFORM, Affine, Shape, Widened, is_uniform
from softwarp.compiler.layout import Layout
from softwarp.ir import I1, I64, Builder, Const, Op, Type, Value


@dataclass(eq=False)
class Lanes:
    """`parts` are the bases if the shape is Affine, and those of `rest` if it is Widened.

    A varying value has one part: a vector, or for a predicate either a vector or a mask.
    """

    type: Type
    shape: Shape
    parts: tuple[Value, ...]
    narrow: "Lanes | None" = None

    @staticmethod
    def uniform(value: Value) -> "Lanes":
        return Lanes(value.type, UNIFORM, (value,))

    @staticmethod
    def varying(vector: Value) -> "Lanes":
        return Lanes(vector.type, None, (vector,))

    @staticmethod
    def predicate(mask: Value) -> "Lanes":
        return Lanes(I1, None, (mask,))

    @property
    def is_uniform(self) -> bool:
        return is_uniform(self.shape)

    @property
    def is_mask(self) -> bool:
        return self.type is I1 and self.parts[0].type is not I1

    @property
    def rest(self) -> "Lanes":
        assert isinstance(self.shape, Widened)
        return Lanes(I64, self.shape.rest, self.parts)

    @property
    def constants(self) -> list[int] | None:
        """Each lane's value, if they differ and are all known."""
        shape = self.shape
        if isinstance(shape, Affine) and shape.offsets and shape.known == self.type.bits:
            return [(shape.low + offset) & self.type.ones for offset in shape.offsets]
        return None


class Forms:
    """Builds each form of a value at most once in a block."""

    def __init__(self, b: Builder, layout: Layout) -> None:
        self.b = b
        self.layout = layout
        self._vectors: dict[Lanes, Value] = {}
        self._masks: dict[Lanes, Value] = {}

    @contextmanager
    def aside(self) -> Iterator[None]:
        """What is built inside does not run on every path, so it cannot be used afterwards."""
        kept = dict(self._vectors), dict(self._masks)
        yield
        self._vectors, self._masks = kept

    def vector(self, x: Lanes) -> Value:
        """A vector, or a scalar that stands for the same value in every lane."""
        if x not in self._vectors:
            self._vectors[x] = self._vector(x)
        return self._vectors[x]

    def _vector(self, x: Lanes) -> Value:
        b = self.b
        if x.is_uniform or (x.shape is None and not x.is_mask):
            return x.parts[0]
        if x.type is I1:
            return self.unballot(self.mask(x))
        if isinstance(x.shape, Widened):
            assert x.narrow
            extended = b.resize(self.vector(x.narrow), I64, signed=x.shape.signed)
            return b.add(b.mul(extended, x.shape.scale), self.vector(x.rest))
        assert x.shape
        bases = x.parts[0]
        if len(x.parts) > 1:
            bases = b.result(Op.SPREAD, x.type, x.parts, vector=True)
        if not x.shape.offsets:
            return bases
        return b.add(b.result(Op.LANE_CONSTANT, x.type, attr=x.shape.offsets, vector=True), bases)

    def unballot(self, mask: Value) -> Value:
        return self.b.result(Op.UNBALLOT, I1, (mask,), vector=True)

    def mask(self, x: Lanes) -> Value:
        """A predicate, with a bit for each lane."""
        if x not in self._masks:
            self._masks[x] = self._mask(x)
        return self._masks[x]

    def _mask(self, x: Lanes) -> Value:
        b, type_ = self.b, self.layout.mask_type
        if x.is_mask:
            return x.parts[0]
        if not isinstance(x.shape, Affine):
            return b.result(Op.BALLOT, type_, x.parts)
        flipped = sum((offset & 1) << lane for lane, offset in enumerate(x.shape.offsets))
        mask: Value = Const(type_, flipped)
        for base, lanes in zip(x.parts, self.shares(len(x.parts)), strict=True):
            mask = b.xor(b.select(base, lanes, 0), mask)
        return mask

    def shares(self, count: int) -> list[Const]:
        """The masks that divide the lanes into so many equal runs."""
        length = self.layout.lanes // count
        return [Const(self.layout.mask_type, (1 << length) - 1 << i * length) for i in range(count)]

    def bases(self, x: Lanes, per_row: bool) -> tuple[Value, ...]:
        """The value in the first lane, or in the first lane of each row."""
        b, shape = self.b, x.shape
        if isinstance(shape, Widened):
            assert x.narrow
            pairs = zip(self.bases(x.rest, per_row), self.bases(x.narrow, per_row), strict=True)
            return tuple(
                b.add(rest, b.mul(b.resize(narrow, I64, signed=shape.signed), shape.scale))
                for rest, narrow in pairs
            )
        assert shape
        if not per_row:
            return x.parts[:1]
        if shape.per_row or not shape.offsets:
            return x.parts * (self.layout.rows // len(x.parts))
        return tuple(b.add(x.parts[0], start) for start in shape.offsets[:: self.layout.row_length])

    def known(self, shape: Affine, type_: Type) -> Lanes:
        """A value of which every bit is known."""
        return Lanes(type_, shape, (Const(type_, shape.low),) * self.base_count(shape))

    def base_count(self, shape: Affine) -> int:
        return self.layout.rows if shape.per_row else 1
