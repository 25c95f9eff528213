"""Gathers and scatters. Most are calls to shared helpers, which keeps the code small."""

from collections.abc import Sequence
from dataclasses import dataclass

from softwarp.compiler.llvm import context
from softwarp.compiler.llvm.code import LONG, VOID, Code, Term, Ty, constant, constants
from softwarp.compiler.llvm.permutation import permute
from softwarp.ir import Access, Space

CHUNK, SHORTEST_CHUNK = 16, 4


@dataclass(frozen=True)
class Indexed:
    """The addresses `base + scale * index` of the lanes in the mask."""

    mask: Term
    base: Term
    index: Term
    scale: int = 1
    signed: bool = True

    @staticmethod
    def of(c: Code, access: Access, mask: Term, base: Term, index: Term) -> "Indexed":
        if index.ty.bits < 64:
            return Indexed(
                mask, context.pointer(c, base, access), index, access.scale, access.signed
            )
        start = c.offset(context.origin(c, Space.GLOBAL), access.offset)
        return Indexed(mask, start, context.distance(c, index, Space.GLOBAL))

    @property
    def name(self) -> str:
        return f"{'s' if self.signed else 'u'}.{self.index.ty.suffix}.x{self.scale}"

    @property
    def is_constant(self) -> bool:
        return not self.index.text.startswith("%")

    def operands(self, c: Code) -> list[Term]:
        """For a helper, which takes the indices by address."""
        return [c.resize(self.mask, 64), self.base, c.buffer("index", self.index.ty, self.index)]

    def place(self, c: Code, base: Term, indices: Term, lane: Term) -> Term:
        ty = self.index.ty.scalar
        index = c.load(ty, c.offset(indices, lane, ty.size))
        return c.offset(base, c.resize(index, 64, signed=self.signed), self.scale)


def gather(c: Code, where: Indexed, element: Ty, count: int, *, probe: int) -> list[Term]:
    lanes = where.index.ty.lanes
    ty = Ty(element.element, lanes * count)
    data = c.buffer("data", ty)
    _copy(c, where, data, element.size * count, outward=False, probe=probe)
    whole = c.op(ty, f"freeze {c.load(ty, data)}")
    return [permute(c, whole, range(i, lanes * count, count)) for i in range(count)]


def gather_in_line(c: Code, where: Indexed, element: Ty, count: int) -> list[Term]:
    """By scalar loads, which on many CPUs beat the instruction."""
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


def scatter(c: Code, where: Indexed, values: Sequence[Term], *, probe: int) -> None:
    lanes, count = where.index.ty.lanes, len(values)
    whole = permute(
        c, c.concatenate(values), [i * lanes + lane for lane in range(lanes) for i in range(count)]
    )
    data = c.buffer("data", whole.ty, whole)
    _copy(c, where, data, whole.ty.size // lanes, outward=True, probe=probe)


def _copy(c: Code, where: Indexed, data: Term, size: int, *, outward: bool, probe: int) -> None:
    """Between `size` bytes at each lane's address and its place in `data`, in the lanes' order."""
    lanes = where.index.ty.lanes
    chunk = min(probe or CHUNK, lanes)
    probe = probe and size % where.scale == 0

    def build(c: Code, mask: Term, base: Term, indices: Term, data: Term) -> None:
        def move(lane: Term, count: int = 1) -> None:
            ty = Ty(f"i{8 * size}") if count == 1 and size <= 8 else Ty("i8", size * count)
            places = where.place(c, base, indices, lane), c.offset(data, lane, size)
            c.store(c.load(ty, places[outward]), places[not outward])

        def collect(first: Term) -> None:
            """A vector that was stored whole can be loaded at once."""
            element = Ty(f"i{8 * size}")
            whole = constant(Ty(element.element, chunk), 0)
            for i in range(chunk):
                value = c.load(element, where.place(c, base, indices, c.binary("add", first, i)))
                whole = c.op(whole.ty, f"insertelement {whole}, {value}, i32 {i}")
            c.store(whole, c.offset(data, first, size))

        starts, rest = _full_chunks(c, mask, lanes, chunk, in_order=outward)
        with c.each_bit(starts) as first:
            done = c.fresh("done")
            if probe:
                with c.when(_is_contiguous(c, where, indices, first, chunk, size), go_to=done):
                    move(first, chunk)
            if not outward and size in (4, 8):
                collect(first)
            else:
                for i in range(chunk):
                    move(c.binary("add", first, i))
            c.jump(done)
            c.begin(done)
        with c.each_bit(rest) as lane:
            move(lane)

    name = (
        f"{'scatter' if outward else 'gather'}.{size}.{where.name}{f'.probe{chunk}' * bool(probe)}"
    )
    c.helper(name, VOID, [*where.operands(c), data], "noinline", build)


def _full_chunks(
    c: Code, mask: Term, lanes: int, chunk: int, *, in_order: bool
) -> tuple[Term, Term]:
    """The first lanes of the chunks whose lanes are all on, and the lanes that are left over.

    `in_order` takes only the chunks that come before all of those.
    """
    full = mask = c.binary("and", mask, (1 << lanes) - 1)
    for step in range(chunk.bit_length() - 1):
        full = c.binary("and", full, c.binary("lshr", full, 1 << step))
    starts = c.binary("and", full, sum(1 << first for first in range(0, lanes, chunk)))

    def left_over() -> Term:
        return c.binary("xor", mask, c.binary("mul", starts, (1 << chunk) - 1))

    if in_order:
        rest = left_over()
        starts = c.binary("and", starts, c.binary("xor", rest, c.binary("sub", rest, 1)))
    return starts, left_over()


def _is_contiguous(
    c: Code, where: Indexed, indices: Term, first: Term, chunk: int, size: int
) -> Term:
    element, step = where.index.ty.scalar, size // where.scale
    place = c.offset(indices, first, element.size)
    start, found = c.load(element, place), c.load(Ty(element.element, chunk), place)
    expected = c.binary(
        "add", c.splat(start, chunk), constants(element, range(0, chunk * step, step))
    )
    same = c.cast("bitcast", c.compare(found, "eq", expected), Ty(f"i{chunk}"))
    largest = (1 << element.bits - where.signed) - 1
    unwrapped = c.compare(start, "sle" if where.signed else "ule", largest - chunk * step)
    return c.binary("and", c.compare(same, "eq", -1), unwrapped)


def look_up(c: Code, table: Term, element: Ty, index: Term) -> Term:
    """Every lane's entry of a table of the program's own. The indices must be in range."""
    everyone = constant(LONG, (1 << index.ty.lanes) - 1)
    return gather(c, Indexed(everyone, table, index, element.size), element, 1, probe=0)[0]
