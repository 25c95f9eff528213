"""Addresses that differ from lane to lane in any way, and the gathers that are done in line."""

from dataclasses import dataclass

from softwarp.compiler.llvm import context
from softwarp.compiler.llvm.code import Code, Term, Ty, constant
from softwarp.ir import IndexedAccess, Space


@dataclass(frozen=True)
class Indexed:
    """The addresses `base + scale * index` of the lanes in the mask."""

    mask: Term
    base: Term
    index: Term
    scale: int = 1
    signed: bool = True

    @staticmethod
    def of(c: Code, how: IndexedAccess, mask: Term, base: Term, index: Term) -> "Indexed":
        access = how.access
        if index.ty.bits < 64:
            return Indexed(mask, context.pointer(c, base, access), index, how.scale, how.signed)
        start = c.offset(context.origin(c, Space.GLOBAL), access.offset)
        return Indexed(mask, start, context.distance(c, index, Space.GLOBAL))

    @property
    def name(self) -> str:
        return f"{'s' if self.signed else 'u'}.{self.index.ty.suffix}.x{self.scale}"

    @property
    def is_constant(self) -> bool:
        return not self.index.text.startswith("%")

    def operands(self, c: Code) -> list[Term]:
        """The arguments for a helper function, which takes the indices by address."""
        return [c.resize(self.mask, 64), self.base, c.buffer("index", self.index.ty, self.index)]

    def place(self, c: Code, base: Term, indices: Term, lane: Term) -> Term:
        ty = self.index.ty.scalar
        index = c.load(ty, c.offset(indices, lane, ty.size))
        return c.offset(base, c.resize(index, 64, signed=self.signed), self.scale)


def gather_in_line(c: Code, where: Indexed, element: Ty, count: int) -> list[Term]:
    """Gathers by scalar loads, which on many CPUs are faster than the gather instruction."""
    ty = Ty(element.element, where.index.ty.lanes)
    results = [constant(ty, 0)] * count
    for lane in range(ty.lanes):
        index = c.op(where.index.ty.scalar, f"extractelement {where.index}, i32 {lane}")
        place = c.offset(where.base, c.resize(index, 64, signed=where.signed), where.scale)
        is_on = c.compare(c.binary("and", where.mask, 1 << lane), "ne", 0)
        place = context.harmless_unless(c, is_on, place)
        for i, result in enumerate(results):
            value = c.load(element, c.offset(place, i, element.size))
            results[i] = c.op(ty, f"insertelement {result}, {value}, i32 {lane}")
    return results


def gather_natively(c: Code, where: Indexed, element: Ty, position: int) -> Term:
    """The element at this position after each lane's address, by the CPU's own instruction."""
    lanes, start = where.index.ty.lanes, c.offset(where.base, position, element.size)
    places = c.offset(start, c.resize(where.index, 64, signed=where.signed), where.scale)
    active = c.cast("bitcast", c.resize(where.mask, lanes), Ty("i1", lanes))
    ty = Ty(element.element, lanes)
    return c.external(
        f"llvm.masked.gather.{ty.suffix}.{places.ty.suffix}", ty, places, active, constant(ty, 0)
    )
