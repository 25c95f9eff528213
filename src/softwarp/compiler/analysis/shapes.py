"""How a value differs from lane to lane, and how operations carry that along."""

from collections.abc import Sequence
from typing import NamedTuple

from softwarp.compiler.layout import Layout
from softwarp.ir import I32, I64, Attribute, Const, Op, Type
from softwarp.ir.evaluate import FOLDABLE, evaluate

MAX_ROWS = 8  # with more, a scalar for each row costs more than a vector


class Affine(NamedTuple):
    """Lane i holds `base + offsets[i]`, where the base is the value in the first lane.

    If `per_row`, each row has a base of its own. The lowest `known` bits of every base are `low`.
    Without offsets the value is uniform, in the warp or in each row.
    """

    offsets: tuple[int, ...] = ()
    per_row: bool = False
    known: int = 0
    low: int = 0

    def capped(self, known: int) -> "Affine":
        known = min(known, self.known)
        return Affine(self.offsets, self.per_row, known, self.low & ((1 << known) - 1))

    @property
    def zeros(self) -> int:
        """How many low bits of the base are known to be zero."""
        return trailing_zeros(self.low, self.known)

    def small_parts(self, known: int) -> list[int] | None:
        """Each lane's lowest `known` bits, provided that no lane carries out of them."""
        low = self.low & ((1 << known) - 1)
        parts = [low + offset for offset in self.offsets or (0,)]
        return (
            parts if known <= self.known and min(parts) >= 0 and max(parts) >> known == 0 else None
        )


class Widened(NamedTuple):
    """An i64 that is `rest + scale * extend(narrow)`.

    It stays apart because extending is not affine where the lanes of the i32 wrap around.
    """

    rest: Affine
    scale: int
    signed: bool
    narrow: Affine | None


Shape = Affine | Widened | None  # None is varying: nothing is known
UNIFORM = Affine()

_BITWISE = (Op.AND, Op.OR, Op.XOR)
_EXTENSIONS = (Op.ZEXT, Op.SEXT)


def of_constant(value: Const) -> Affine:
    return Affine((), False, value.type.bits, value.bits)


def of_lane_values(values: Sequence[int], type_: Type) -> Affine:
    offsets = _normal([value - values[0] for value in values], type_)
    return Affine(offsets, False, type_.bits, values[0] & type_.ones)


def is_uniform(shape: Shape) -> bool:
    return isinstance(shape, Affine) and not shape.offsets and not shape.per_row


class Shapes:
    """The rules. An Affine result's base is the operation on the first lane's operands."""

    def __init__(self, layout: Layout, affine: bool) -> None:
        self.layout = layout
        self.affine = affine
        self._results: dict[tuple[object, ...], Shape] = {}

    def allowed(self, shape: Shape) -> Shape:
        if not self.affine:
            return shape if is_uniform(shape) else None
        too_many = isinstance(shape, Affine) and shape.per_row and self.layout.rows > MAX_ROWS
        return None if too_many else shape

    def by_rows(self, shape: Affine, type_: Type) -> Affine:
        """The same values, with a base for each row."""
        if shape.per_row or self.layout.rows == 1:
            return shape
        length, offsets = self.layout.row_length, shape.offsets
        known = min(trailing_zeros(start, shape.known) for start in offsets[::length] or (0,))
        within = [offset - offsets[lane - lane % length] for lane, offset in enumerate(offsets)]
        return Affine(_normal(within, type_), True, shape.known, shape.low).capped(known)

    def scalar_result(self, shape: Shape, type_: Type) -> Shape:
        """The shape of anything that depends on this value alone."""
        if not isinstance(shape, Affine):
            return None
        if shape.offsets:
            shape = self.by_rows(shape, type_)
        return None if shape.offsets else self.allowed(Affine(per_row=shape.per_row))

    def join(self, a: Shape, b: Shape, type_: Type) -> Shape:
        """A shape that holds for both."""
        if a == b:
            return a
        if isinstance(a, Affine) and isinstance(b, Affine):
            if a[:2] != b[:2]:
                a, b = self.by_rows(a, type_), self.by_rows(b, type_)
            agreed = trailing_zeros(a.low ^ b.low, b.known)
            return self.allowed(a.capped(agreed)) if a.offsets == b.offsets else None
        if isinstance(a, Widened) and isinstance(b, Widened) and a[1:3] == b[1:3]:
            rest, narrow = self.join(a.rest, b.rest, I64), self.join(a.narrow, b.narrow, I32)
            if isinstance(rest, Affine) and not isinstance(narrow, Widened):
                return Widened(rest, a.scale, a.signed, narrow)
        return None

    def result(
        self, op: Op, attr: Attribute, types: tuple[Type, ...], args: tuple[Shape, ...]
    ) -> Shape:
        """For a pure operation. `types` are those of its operands and then its result."""
        key = (op, attr, types, args)
        if key not in self._results:
            self._results[key] = self.allowed(self._result(op, attr, types, args))
        return self._results[key]

    def _result(
        self, op: Op, attr: Attribute, types: tuple[Type, ...], args: Sequence[Shape]
    ) -> Shape:
        if op is Op.MOV:
            return args[0]
        affine = [arg for arg in args if isinstance(arg, Affine)]
        shape = self._of_affine(op, attr, types, affine) if len(affine) == len(args) else None
        return self._of_widened(op, types, args) if shape is None else shape

    def _of_affine(
        self, op: Op, attr: Attribute, types: tuple[Type, ...], args: list[Affine]
    ) -> Shape:
        if op in FOLDABLE and all(map(_is_constant, args, types)):
            columns = [self._lane_values(a, t) for a, t in zip(args, types, strict=False)]
            lanes = zip(*columns, strict=True)
            return of_lane_values(
                [evaluate(op, attr, types[0], types[-1], x) for x in lanes], types[-1]
            )
        shape = None if any(arg.per_row for arg in args) else self._on_bases(op, attr, types, args)
        if shape is None:
            rows = [self.by_rows(arg, type_) for arg, type_ in zip(args, types, strict=False)]
            shape = self._on_bases(op, attr, types, rows)
        return shape

    def _lane_values(self, shape: Affine, type_: Type) -> list[int]:
        offsets = shape.offsets or (0,) * self.layout.lanes
        return [(shape.low + offset) & type_.ones for offset in offsets]

    def _on_bases(
        self, op: Op, attr: Attribute, types: tuple[Type, ...], args: list[Affine]
    ) -> Affine | None:
        """All operands have their bases in the same lanes."""
        if op is Op.SELECT:
            joined = None if args[0].offsets else self.join(args[1], args[2], types[-1])
            return joined if isinstance(joined, Affine) else None
        offsets: Sequence[int] | None = ()
        if any(arg.offsets for arg in args):
            offsets = self._offsets(op, attr, types, args)
        if offsets is None:
            return None
        known, low = known_bits(op, types, args)
        return Affine(_normal(offsets, types[-1]), args[0].per_row, known, low).capped(
            types[-1].bits
        )

    def _offsets(
        self, op: Op, attr: Attribute, types: tuple[Type, ...], args: list[Affine]
    ) -> Sequence[int] | None:
        type_, a, b = types[0], args[0], args[-1]
        zeros = (0,) * self.layout.lanes
        if op in (Op.ADD, Op.SUB):
            sign = 1 if op is Op.ADD else -1
            return [
                x + sign * y for x, y in zip(a.offsets or zeros, b.offsets or zeros, strict=True)
            ]
        if op is Op.TRUNC:
            return a.offsets
        if op is Op.MUL and not a.offsets:
            a, b = b, a
        if op in (Op.MUL, Op.SHL):
            factor = _factor(op, b, type_)
            return None if factor is None else [offset * factor for offset in a.offsets]
        if op in (Op.LSHR, Op.ASHR):
            parts = a.small_parts(min(a.known, type_.bits - 1))
            if parts is None or _factor(Op.SHL, b, type_) is None:
                return None
            return _differences([part >> b.low % type_.bits for part in parts])
        if op in _EXTENSIONS:
            return a.offsets if a.small_parts(min(a.known, type_.bits - 1)) else None
        if op is Op.AND and _is_constant(b, type_) and not b.offsets:
            # The bits below the offsets' lowest are the same in all lanes.
            common = (1 << min(trailing_zeros(offset, type_.bits) for offset in a.offsets)) - 1
            if b.low | common in (common, type_.ones):
                return a.offsets if b.low > common else ()
        if op in _BITWISE or op is Op.ICMP:
            return self._lanewise_on_low_bits(op, attr, type_, a, b)
        return None

    def _lanewise_on_low_bits(
        self, op: Op, attr: Attribute, type_: Type, a: Affine, b: Affine
    ) -> Sequence[int] | None:
        """Where lanes differ only in known low bits, the higher bits act alike on all of them."""
        for known in range(min(a.known, b.known, type_.bits - 1) + 1):
            left, right = a.small_parts(known), b.small_parts(known)
            if left and right:
                pairs = (
                    (left[i % len(left)], right[i % len(right)]) for i in range(self.layout.lanes)
                )
                offsets = _differences([evaluate(op, attr, type_, type_, pair) for pair in pairs])
                return None if op is Op.ICMP and any(offsets) else offsets
        return None

    def _of_widened(self, op: Op, types: tuple[Type, ...], args: Sequence[Shape]) -> Shape:
        first = args[0]
        if op in _EXTENSIONS and types[1] is I64:
            narrow = first.capped(0) if isinstance(first, Affine) and types[0] is I32 else None
            return Widened(of_constant(Const(I64, 0)), 1, op is Op.SEXT, narrow)
        if op is Op.TRUNC and isinstance(first, Widened) and first.narrow is not None:
            pair = (types[1],) * 3
            scale = of_constant(Const.of(types[1], first.scale))
            rest = self.result(Op.TRUNC, None, types, (first.rest,))
            narrow_part = first.narrow._replace(offsets=_normal(first.narrow.offsets, types[1]))
            return self.result(
                Op.ADD, None, pair, (rest, self.result(Op.MUL, None, pair, (narrow_part, scale)))
            )
        if op not in (Op.ADD, Op.SUB, Op.MUL, Op.SHL):
            return None
        wide, other = args if isinstance(first, Widened) or op in (Op.SUB, Op.SHL) else args[::-1]
        if not (isinstance(wide, Widened) and isinstance(other, Affine)):
            return None
        factor = 1 if op in (Op.ADD, Op.SUB) else _factor(op, other, I64)
        rest = self.result(op, None, types, (wide.rest, other))
        if not (factor and isinstance(rest, Affine) and 0 < wide.scale * factor < 1 << 32):
            return None
        return wide._replace(rest=rest, scale=wide.scale * factor)


def known_bits(op: Op, types: tuple[Type, ...], args: list[Affine]) -> tuple[int, int]:
    type_, a, b = types[0], args[0], args[-1]
    both = min(a.known, b.known)
    if op is Op.SHL and (factor := _factor(op, b, type_)):
        op, b = Op.MUL, Affine((), False, type_.bits, factor)
    if op is Op.MUL:
        return min(a.known + b.zeros, b.known + a.zeros), a.low * b.low
    if op is Op.AND:
        settled = any(x.known == type_.bits and x.low >> both == 0 for x in (a, b))
        return type_.bits if settled else max(both, a.zeros, b.zeros), a.low & b.low
    if op in (Op.ADD, Op.SUB, Op.OR, Op.XOR):
        return both, evaluate(op, None, type_, type_, (a.low, b.low))
    if op in (Op.LSHR, Op.ASHR) and _factor(Op.SHL, b, type_):
        return max(a.known - b.low % type_.bits, 0), a.low >> b.low % type_.bits
    if op in (*_EXTENSIONS, Op.TRUNC):
        return a.known, a.low
    return 0, 0


def _factor(op: Op, shape: Affine, type_: Type) -> int | None:
    """What multiplying or shifting by this value multiplies by, if it is one constant."""
    if shape.offsets or shape.known < type_.bits:
        return None
    return shape.low if op is Op.MUL else 1 << shape.low % type_.bits


def _is_constant(shape: Affine, type_: Type) -> bool:
    return shape.known == type_.bits


def _differences(values: Sequence[int]) -> list[int]:
    return [value - values[0] for value in values]


def _normal(offsets: Sequence[int], type_: Type) -> tuple[int, ...]:
    wrapped = tuple(map(type_.signed, offsets))
    return wrapped if any(wrapped) else ()


def trailing_zeros(value: int, at_most: int) -> int:
    return min((value & -value).bit_length() - 1, at_most) if value else at_most
