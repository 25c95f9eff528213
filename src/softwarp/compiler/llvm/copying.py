"""Most gathers, and all scatters, are calls to shared helpers, which keeps the code small.

A helper copies between the lanes' addresses and a buffer with a *plane* for each of a lane's
elements. It takes a chunk of lanes at once where all are on, and as vectors where it finds them
evenly spaced.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from softwarp.compiler.llvm.code import LONG, VOID, Code, Term, Ty, constant, constants
from softwarp.compiler.llvm.indexed import Indexed
from softwarp.compiler.llvm.permutation import permute

CHUNK, SHORTEST_CHUNK = 16, 4


def gather(c: Code, where: Indexed, element: Ty, count: int, *, probe: int) -> list[Term]:
    """`probe` is the length of the chunks that are tested for even spacing, or 0."""
    plane = where.index.ty.holding(element.element)
    data = c.buffer("data", Ty(element.element, plane.lanes * count))
    _Helper(where, element.integer(), count, probe, outward=False).call(c, data)
    planes = (c.load(plane, c.offset(data, i, plane.size)) for i in range(count))
    return [c.op(plane, f"freeze {loaded}") for loaded in planes]


def scatter(c: Code, where: Indexed, values: Sequence[Term], *, probe: int) -> None:
    plane = values[0].ty
    data = c.buffer("data", Ty(plane.element, plane.lanes * len(values)))
    for i, value in enumerate(values):
        c.store(value, c.offset(data, i, plane.size))
    _Helper(where, plane.scalar.integer(), len(values), probe, outward=True).call(c, data)


def look_up(c: Code, table: Term, element: Ty, index: Term) -> Term:
    """Every lane's entry of a table of the program's own. The indices must be in range."""
    everyone = constant(LONG, (1 << index.ty.lanes) - 1)
    return gather(c, Indexed(everyone, table, index, element.size), element, 1, probe=0)[0]


@dataclass
class _Helper:
    where: Indexed
    element: Ty
    count: int
    probe: int
    outward: bool

    def __post_init__(self) -> None:
        self.lanes = self.where.index.ty.lanes
        self.chunk = min(self.probe or CHUNK, self.lanes)

    def call(self, c: Code, data: Term) -> None:
        kind = "scatter" if self.outward else "gather"
        name = f"{kind}.{self.count}x{self.element}.{self.where.name}.probe{self.probe}"
        c.helper(name, VOID, [*self.where.operands(c), data], "noinline", self._build)

    def _build(self, c: Code, mask: Term, base: Term, indices: Term, data: Term) -> None:
        self.c, self.base, self.indices, self.data = c, base, indices, data
        starts, rest = _full_chunks(c, mask, self.lanes, self.chunk, in_order=self.outward)
        with c.each_bit(starts) as first:
            done = c.fresh("done")
            for spacing in self._spacings():
                with self._if_spaced(first, spacing, done):
                    self._copy_vectors(first, spacing)
            self._copy_chunk(first)
            c.jump(done)
            c.begin(done)
        with c.each_bit(rest) as lane:
            self._copy_lane(lane)

    def _spacings(self) -> list[int]:
        """In elements: side by side, and for loads also overlapping, and all the same."""
        likely = [self.count] if self.outward else dict.fromkeys([self.count, 1, 0])
        return [n for n in likely if self.probe and n * self.element.size % self.where.scale == 0]

    @contextmanager
    def _if_spaced(self, first: Term, spacing: int, done: str) -> Iterator[None]:
        c, where, chunk = self.c, self.where, self.chunk
        ty, step = where.index.ty.scalar, spacing * self.element.size // where.scale
        place = c.offset(self.indices, first, ty.size)
        start, last = c.load(ty, place), c.load(ty, c.offset(place, chunk - 1, ty.size))
        with c.when(c.compare(c.binary("sub", last, start), "eq", (chunk - 1) * step)):
            steps = constants(ty, [lane * step for lane in range(chunk)])
            expected = c.binary("add", c.splat(start, chunk), steps)
            same = c.compare(c.load(steps.ty, place), "eq", expected)
            is_even = c.compare(c.cast("bitcast", same, Ty(f"i{chunk}")), "eq", -1)
            unwrapped = c.compare(start, "sle" if where.signed else "ule", last)
            with c.when(c.binary("and", is_even, unwrapped), go_to=done):
                yield

    def _memory(self, lane: Term) -> Term:
        return self.where.place(self.c, self.base, self.indices, lane)

    def _plane(self, i: int, lane: Term) -> Term:
        c, size = self.c, self.element.size
        return c.offset(c.offset(self.data, i * self.lanes, size), lane, size)

    def _copy_vectors(self, first: Term, spacing: int) -> None:
        c, chunk, memory, name = self.c, self.chunk, self._memory(first), self.element.element
        if self.outward:
            planes = [c.load(Ty(name, chunk), self._plane(i, first)) for i in range(self.count)]
            places = [i * chunk + lane for lane in range(chunk) for i in range(self.count)]
            c.store(permute(c, c.concatenate(planes), places), memory)
            return
        self._deal(c.load(Ty(name, (chunk - 1) * spacing + self.count), memory), first, spacing)

    def _copy_chunk(self, first: Term) -> None:
        c, ty = self.c, Ty(self.element.element, self.count)
        lanes = [c.binary("add", first, i) for i in range(self.chunk)]
        if self.outward:
            for lane in lanes:
                self._copy_lane(lane)
        else:  # a vector that was stored in parts would stall the load that follows
            whole = c.concatenate([c.load(ty, self._memory(lane)) for lane in lanes])
            self._deal(whole, first, self.count)

    def _deal(self, whole: Term, first: Term, spacing: int) -> None:
        for i in range(self.count):
            plane = permute(self.c, whole, [lane * spacing + i for lane in range(self.chunk)])
            self.c.store(plane, self._plane(i, first))

    def _copy_lane(self, lane: Term) -> None:
        c, memory = self.c, self._memory(lane)
        for i in range(self.count):
            places = c.offset(memory, i, self.element.size), self._plane(i, lane)
            c.store(c.load(self.element, places[self.outward]), places[not self.outward])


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
