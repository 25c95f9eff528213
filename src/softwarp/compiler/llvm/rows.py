"""Loads and stores whose lanes lie at constant distances, as whole vectors."""

from collections.abc import Iterator, Sequence

from softwarp.compiler.analysis.stretches import Pattern, Stretch
from softwarp.compiler.llvm import context, masks
from softwarp.compiler.llvm.code import LONG, VOID, Code, Term, Ty, constant
from softwarp.compiler.llvm.permutation import permute
from softwarp.compiler.llvm.pieces import Piece
from softwarp.compiler.options import Target
from softwarp.compiler.policy import BLOCKS_AHEAD, BYTES_AHEAD, ROUNDS_AHEAD
from softwarp.ir import RowAccess, Space

_CACHE_LINE = 64


class Rows:
    """Emits one access by rows. `known` is the mask's value, if it is a constant."""

    def __init__(
        self,
        c: Code,
        target: Target,
        placement: RowAccess,
        mask: Term,
        known: int | None,
        pointers: Sequence[Term],
    ) -> None:
        self.c, self.target, self.placement = c, target, placement
        self.mask, self.known, self.pointers = mask, known, pointers
        self.private = placement.access.space is not Space.GLOBAL

    def load(self, piece: Piece, element: Ty, count: int) -> list[Term]:
        c, parts = self.c, []
        for stretch, place in self._stretches(element, count, piece):
            ty = Ty(element.element, stretch.length or 1)
            if not stretch.length:
                whole = constant(ty, 0)
            elif self.private or self.known is not None:
                whole = c.load(ty, place)
            else:
                wanted = self._wanted(stretch, self._sources(stretch, count))
                whole = c.external(
                    f"llvm.masked.load.{ty.suffix}.p0", ty, place, wanted, constant(ty, 0)
                )
            parts.append(
                [
                    permute(c, whole, [(p or 0) + i * (p is not None) for p in stretch.places])
                    for i in range(count)
                ]
            )
        return [c.concatenate(column) for column in zip(*parts, strict=True)]

    def store(self, piece: Piece, values: Sequence[Term]) -> None:
        c, lanes, joined = self.c, values[0].ty.lanes, self.c.concatenate(values)
        for stretch, place in self._stretches(joined.ty.scalar, len(values), piece):
            if not stretch.length:
                continue
            sources = self._sources(stretch, len(values))
            picks = [s and s[1] * lanes + stretch.first_lane - piece.start + s[0] for s in sources]
            whole = permute(c, joined, picks)
            if self.known is not None and None not in sources:
                c.store(whole, place)
            elif self.target.masks_stores or not self.private:
                name = f"llvm.masked.store.{whole.ty.suffix}.p0"
                c.external(name, VOID, whole, place, self._wanted(stretch, sources))
            else:
                # Volatile, or LLVM would make this a masked store after all.
                old = c.op(whole.ty, f"load volatile {whole.ty}, {place}, align 1")
                c.store(c.select(self._wanted(stretch, sources), whole, old), place)

    def prefetch(self, element: Ty, count: int) -> None:
        """A block's rows are too short and too many for the CPU to see them as streams."""
        for stretch, place in self._stretches(element, count):
            span = max(stretch.length * element.size, _CACHE_LINE)
            for ahead in range(BLOCKS_AHEAD * span, (BLOCKS_AHEAD + 1) * span, _CACHE_LINE):
                context.prefetch(self.c, self.c.offset(place, ahead))

    def prefetch_stream(self, element: Ty, count: int) -> None:
        """The CPU's own prefetcher stops at the end of each page."""
        for stretch, place in self._stretches(element, count):
            for within in range(0, stretch.length * element.size, _CACHE_LINE):
                context.prefetch(self.c, self.c.offset(place, BYTES_AHEAD + within))

    def prefetch_rounds(self, element: Ty, count: int) -> None:
        """A grid-stride loop's steps are too long for the CPU to follow, and all alike."""
        c, last = self.c, self.c.slot(LONG)
        start = c.cast("ptrtoint", self.pointers[0], LONG)
        step = c.binary("sub", start, c.op(LONG, f"freeze {c.load(LONG, last, 8)}"))
        c.store(start, last, 8)
        for stretch, place in self._stretches(element, count):
            for within in range(0, stretch.length * element.size, _CACHE_LINE):
                context.prefetch(self.c, c.offset(c.offset(place, step, ROUNDS_AHEAD), within))

    def _stretches(
        self, element: Ty, count: int, piece: Piece | None = None
    ) -> Iterator[tuple[Stretch, Term]]:
        c, offsets = self.c, self.placement.lane_offsets
        piece = piece or range(len(offsets))
        pattern = Pattern(offsets, -1 if self.known is None else self.known, element.size, count)
        run = min(self.placement.run, len(piece))
        for stretch in (pattern.stretch(first, run) for first in piece[::run]):
            place = c.offset(
                self.pointers[stretch.first_lane * self.placement.rows // len(offsets)],
                stretch.start,
            )
            if self.known is None and self.placement.run < len(offsets):
                # With no lane on, the address may be wild, and even a masked access is then slow.
                bits = c.resize(c.binary("lshr", self.mask, stretch.first_lane), run)
                place = context.harmless_unless(c, c.compare(bits, "ne", 0), place)
            yield stretch, place

    @staticmethod
    def _sources(stretch: Stretch, count: int) -> list[tuple[int, int] | None]:
        """For each element: the lane of the group that uses it, and which of its values it is."""
        users = {
            place + i: (lane, i)
            for lane, place in enumerate(stretch.places)
            if place is not None
            for i in range(count)
        }
        return list(map(users.get, range(stretch.length)))

    def _wanted(self, stretch: Stretch, sources: list[tuple[int, int] | None]) -> Term:
        bits = [source and stretch.first_lane + source[0] for source in sources]
        return masks.to_lanes(self.c, self.target, self.mask, bits)
