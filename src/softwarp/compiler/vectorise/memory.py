"""Chooses, for each access, between a scalar, vectors by rows, and one element for each lane."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from softwarp.abi.kernels import MAX_DISPLACEMENT, MAX_SCALE
from softwarp.compiler.analysis.shapes import Affine, Shapes, Widened
from softwarp.compiler.analysis.stretches import Pattern
from softwarp.compiler.options import Optimisation, Options
from softwarp.compiler.policy import SHORTEST_RUN
from softwarp.compiler.vectorise.addresses import first_run, lane_offsets, never_wraps
from softwarp.compiler.vectorise.values import Forms, Lanes
from softwarp.ir import I1, I32, Block, Const, IndexedAccess, Inst, Op, Reg, RowAccess, Space, Value

_BY_INDEX = {Op.LOAD: Op.GATHER, Op.STORE: Op.SCATTER, Op.ATOMIC: Op.ATOMIC_LANES}


class MemoryAccess:
    """One load, store or atomic, under one mask."""

    def __init__(
        self, forms: Forms, shapes: Shapes, options: Options, mask: Value, inst: Inst, in_loop: bool
    ) -> None:
        self.forms, self.b, self.layout = forms, forms.b, forms.layout
        self.shapes, self.options, self.mask, self.inst = shapes, options, mask, inst
        if inst.access.whole_warp:
            self.mask = Const(mask.type, self.layout.full_mask)
        self.access, self.in_loop = inst.access, in_loop
        self.dests = [Reg(dest.type, dest.name, vector=True) for dest in inst.dests]

    def build(self, address: Lanes, operands: Sequence[Lanes]) -> list[Lanes]:
        op = self.inst.op
        if op is Op.LOAD and (shape := self.shapes.scalar_result(address.shape, address.type)):
            assert isinstance(shape, Affine)
            return self._load_scalars(address, shape)
        if op is Op.LOAD and len(self.dests) > 1 and self._lanes_overlap(address):
            return [self._element(i).build(address, ())[0] for i in range(len(self.dests))]
        values = [self.forms.vector(operand) for operand in operands]
        (self._unless_empty if self.access.guarded else self._for_lanes)(address, values)
        return [Lanes.varying(dest) for dest in self.dests]

    def _lanes_overlap(self, address: Lanes) -> bool:
        """Whether neighbouring lanes read some of the same elements, as in a stencil.

        Each element is then best loaded as a row of its own.
        """
        found = lane_offsets(self.shapes, address)
        step = abs(found[1][1] - found[1][0]) if found and self.layout.lanes > 1 else 0
        return 0 < step < sum(dest.type.size for dest in self.dests)

    def _element(self, i: int) -> "MemoryAccess":
        inst, dest = self.inst, self.inst.dests[i]
        access = replace(inst.access, offset=inst.access.offset + i * dest.type.size)
        single = Inst(Op.LOAD, (dest,), inst.args, access, inst.site, marks=inst.marks)
        return MemoryAccess(self.forms, self.shapes, self.options, self.mask, single, self.in_loop)

    def _for_lanes(self, address: Lanes, values: list[Value]) -> None:
        if self.inst.op is Op.STORE and address.is_uniform:
            self._store_scalars(address.parts[0], values)
        elif self.inst.op is Op.ATOMIC:
            self._by_index(address, values)
        elif self._row_access(address):
            self._by_rows(address, values)
        else:
            self._without_rows(address, values)

    def _without_rows(self, address: Lanes, values: list[Value]) -> None:
        """The shape or the mask rules out vectors in general, but may allow them this time."""
        b, after = self.b, self.b.new_block()
        everyone = self._under(Const(self.mask.type, self.layout.full_mask))
        if self.inst.marks.is_likely_dense and not lane_offsets(self.shapes, address):
            self._by_runs(address, values, after)
            return
        if self.mask != everyone.mask and not self.access.guarded and everyone._row_access(address):
            with b.at(b.new_block("all")) as all_, self.forms.aside():
                everyone._by_rows(address, values)
                b.jump(after)
            b.leave_if(b.compare(self.mask, "eq", everyone.mask), all_)
        with self.forms.aside():
            self._by_index(address, values)
        b.jump(after)
        b.block = after

    def _under(self, mask: Value, dests: list[Reg] | None = None) -> "MemoryAccess":
        changed = copy(self)
        changed.mask, changed.dests = mask, dests or self.dests
        return changed

    def _by_runs(self, address: Lanes, values: list[Value], after: Block) -> None:
        """Takes one run of lanes after another, for as long as they lie side by side."""
        b, left = self.b, self.b.copy(self.mask)
        parts = [Reg(dest.type, vector=True) for dest in self.dests]

        def keep_parts(mask: Value) -> None:
            for dest, part in zip(self.dests, parts, strict=True):
                b.assign(dest, b.select(self.forms.unballot(mask), part, dest))

        for dest in self.dests:
            b.emit(Op.UNDEFINED, (dest,))
        next_run, scattered = b.new_block("run"), b.new_block("scattered")
        b.jump(next_run)
        b.block = next_run
        with self.forms.aside():
            regular, run = first_run(self.forms, address, self.inst.span.size, left)
            access = self._under(run, parts)
            if access._row_access(regular):
                is_long = b.compare(b.apply(Op.POPCOUNT, run), "uge", SHORTEST_RUN)
                is_worthwhile = b.or_(is_long, b.compare(run, "eq", left))
            else:  # the CPU cannot mask it
                access = self._under(Const(run.type, self.layout.full_mask), parts)
                is_worthwhile = b.compare(run, "eq", access.mask)
            if access._row_access(regular):
                b.leave_if(b.not_(is_worthwhile), scattered, likely=False)
                access._by_rows(regular, values, if_it_wraps=scattered)
                keep_parts(run)
                b.assign(left, b.xor(left, run))
                b.branch(b.compare(left, "eq", 0), after, next_run, likely=True)
            else:
                b.jump(scattered)
        b.block = scattered
        with self.forms.aside():
            self._under(left, parts)._by_index(address, values, is_fallback=True)
        keep_parts(left)
        b.jump(after)
        b.block = after

    def _unless_empty(self, address: Lanes, values: list[Value]) -> None:
        """A guard's mask may have no lanes. Mostly it has all, which allows faster code."""
        b, mask, after = self.b, self.mask, self.b.new_block()
        self.mask = Const(mask.type, self.layout.full_mask)
        if self.inst.op is not Op.ATOMIC and self._row_access(address):
            with b.at(b.new_block("all")) as all_, self.forms.aside():
                self._for_lanes(address, values)
                b.jump(after)
            b.leave_if(b.compare(mask, "eq", self.mask), all_, likely=True)
        self.mask = mask
        with b.at(b.new_block("none")) as none:
            for dest in self.dests:
                b.emit(Op.UNDEFINED, (dest,))
            b.jump(after)
        b.leave_if(b.compare(mask, "eq", 0), none, likely=False)
        with self.forms.aside():
            self._for_lanes(address, values)
        b.jump(after)
        b.block = after

    def _load_scalars(self, address: Lanes, shape: Affine) -> list[Lanes]:
        b, bases = self.b, self.forms.bases(address, shape.per_row)
        rows = [[Reg(dest.type, dest.name) for dest in self.dests] for _ in bases]

        def load(is_certain: bool) -> None:
            for row, base, lanes in zip(rows, bases, self.forms.shares(len(bases)), strict=True):
                is_on = Const(I1, 1) if is_certain else b.compare(b.and_(self.mask, lanes), "ne", 0)
                b.emit(Op.LOAD_ONE, row, (is_on, base), self.access, self.inst.marks)

        if self.access.guarded and self.in_loop and len(bases) > 1:
            after = b.new_block()
            with b.at(b.new_block("all")) as all_:
                load(is_certain=True)
                b.jump(after)
            b.leave_if(b.compare(self.mask, "eq", self.layout.full_mask), all_, likely=True)
            load(is_certain=False)
            b.jump(after)
            b.block = after
        else:
            load(is_certain=len(bases) == 1 and not self.access.guarded)
        return [Lanes(parts[0].type, shape, parts) for parts in zip(*rows, strict=True)]

    def _store_scalars(self, address: Value, values: list[Value]) -> None:
        """The last active lane wins, as it would if the lanes stored in turn."""
        b, mask = self.b, self.mask
        last = b.resize(b.sub(mask.type.bits - 1, b.apply(Op.CLZ, mask)), I32)
        chosen = [b.result(Op.EXTRACT, v.type, (v, last)) if v.vector else v for v in values]
        b.emit(Op.STORE_ONE, (), (Const(I1, 1), address, *chosen), self.access, self.inst.marks)

    def _by_rows(
        self, address: Lanes, values: list[Value], if_it_wraps: Block | None = None
    ) -> None:
        access = self._row_access(address)
        assert access
        b, op = self.b, Op.LOAD_ROWS if self.dests else Op.STORE_ROWS
        after = b.new_block()
        if address.narrow:
            unwrapped = never_wraps(self.forms, self.shapes, address, access.rows > 1)
            if not if_it_wraps:
                with b.at(b.new_block("wraps")) as if_it_wraps, self.forms.aside():
                    self._by_index(address, values, is_fallback=True)
                    b.jump(after)
            b.leave_if(b.not_(unwrapped), if_it_wraps, likely=False)
        bases = self.forms.bases(address, access.rows > 1)
        b.emit(op, self.dests, (self.mask, *bases, *values), access, self.inst.marks)
        b.jump(after)
        b.block = after

    def _row_access(self, address: Lanes) -> RowAccess | None:
        if (found := lane_offsets(self.shapes, address)) is None:
            return None
        per_row, offsets = found
        rows = self.layout.rows if per_row else 1
        run = self._longest_run(offsets, self.layout.lanes // rows)
        return RowAccess(self.access, tuple(offsets), rows, run, self.in_loop) if run else None

    def _longest_run(self, offsets: list[int], at_most: int) -> int | None:
        loads, target, mask = bool(self.dests), self.options.target, self.mask
        elements = self.inst.accessed
        size = elements[0].type.size
        known = isinstance(mask, Const)
        pattern = Pattern(
            offsets, mask.bits if isinstance(mask, Const) else -1, size, len(elements)
        )
        # A block's own memory is padded, and no other thread sees it, so touching more is harmless.
        private = self.access.space is not Space.GLOBAL
        gaps = Optimisation.WIDEN_STRIDED_ACCESSES not in self.options.disabled
        if loads and (private or known):
            return pattern.longest_run(at_most, overlap=True, gaps=gaps)
        masks = private or (target.masks_loads(size) if loads else target.masks_stores)
        if not (masks or known):
            return None
        return pattern.longest_run(at_most, overlap=False, gaps=masks and gaps)

    def _by_index(self, address: Lanes, values: list[Value], is_fallback: bool = False) -> None:
        in_loop = self.in_loop and not is_fallback
        access = IndexedAccess(self.access, in_loop=in_loop, is_fallback=is_fallback)
        shape, forms = address.shape, self.forms
        base: Value = Const(address.type, 0)
        if isinstance(shape, Widened) and shape.scale <= MAX_SCALE and address.rest.is_uniform:
            assert address.narrow
            base, index = address.parts[0], forms.vector(address.narrow)
            access = IndexedAccess(self.access, shape.scale, shape.signed, in_loop, is_fallback)
        elif isinstance(shape, Affine) and _is_near(shape):
            base, index = address.parts[0], Const(I32, 0)
            if shape.offsets:
                index = self.b.result(Op.LANE_CONSTANT, I32, attr=shape.offsets, vector=True)
        else:
            index = forms.vector(address)
        self.b.emit(
            _BY_INDEX[self.inst.op],
            self.dests,
            (self.mask, base, index, *values),
            access,
            self.inst.marks,
        )


def _is_near(shape: Affine) -> bool:
    return not shape.per_row and max(map(abs, shape.offsets), default=0) <= MAX_DISPLACEMENT
