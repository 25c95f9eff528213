"""The joint fixed point of shapes and frontiers.

A branch on a value that is not uniform leaves lanes behind. A register that such lanes still need
must be blended when others write it, which makes it varying, which can make more branches diverge.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from softwarp.abi.kernels import Service, Wait
from softwarp.compiler.analysis.frontiers import Frontiers
from softwarp.compiler.analysis.shapes import (
    UNIFORM,
    Affine,
    Shape,
    Shapes,
    Widened,
    is_uniform,
    of_constant,
    of_lane_values,
)
from softwarp.ir import I32, I64, Block, Const, Effect, Function, Inst, Op, Reg, Value


@dataclass
class _Loss:
    """The parts of a register's shape that earlier sweeps have disproved."""

    known: int = 64
    per_row: bool = False
    narrow_per_row: bool = False
    narrow_varies: bool = False
    varies: bool = False


class Divergence:
    """Each sweep starts again from the losses, since an optimistic shape may change kind."""

    def __init__(
        self,
        function: Function,
        shapes: Shapes,
        frontiers: Frontiers | None = None,
        unblended: Collection[Reg] = (),
        skipped: Collection[Block] = (),
    ) -> None:
        """Frontiers that are given are final.

        The `unblended` are taken never to need a blend, and the `skipped` never to run.
        """
        self.function = function
        self.shapes = shapes
        self.frontiers = frontiers or Frontiers(function)
        self.results: dict[Inst, tuple[Shape, ...]] = {}
        self.between_blocks: dict[Reg, Shape] = {}
        self.lost_by_blending: set[Reg] = set()
        self.skipped = skipped
        self._finds_frontiers, self._unblended = frontiers is None, unblended
        self._losses: dict[Reg, _Loss] = {}
        self.give_up(())

    def give_up(self, regs: Iterable[Reg]) -> None:
        """Makes these varying, and finds the fixed point again."""
        self._losses.update((reg, _Loss(varies=True)) for reg in regs)
        while self._sweep():
            pass

    def _sweep(self) -> bool:
        # A callee's first parameter is its stack pointer, which the caller makes uniform.
        self.between_blocks = {
            param: None if i else UNIFORM for i, param in enumerate(self.function.params)
        }
        self.frontiers.grew = self._weakened = False
        self._mismatched: set[Reg] = set()
        for block in self.frontiers.blocks:
            if block not in self.skipped:
                self._visit(block)
        if not self._weakened:  # else the mismatches may come from bits that were wrongly known
            for reg in self._mismatched:
                self._losses[reg].varies = True
        return self._weakened or bool(self._mismatched) or self.frontiers.grew

    def _visit(self, block: Block) -> None:
        local: dict[Reg, Shape] = {}

        def shape_of(value: Value) -> Shape:
            if isinstance(value, Const):
                return of_constant(value)
            return local[value] if value in local else self.between_blocks[value]

        for inst in block.insts:
            if inst.dests:
                shapes = self.results[inst] = self._results(inst, tuple(map(shape_of, inst.args)))
                local.update(zip(inst.dests, shapes, strict=True))
        end = block.terminator
        divergent = end.op is Op.BRANCH and not is_uniform(shape_of(end.args[0]))

        frontiers, liveness = self.frontiers, self.frontiers.liveness
        needed_elsewhere = frontiers.live_at(frontiers.frontier[frontiers.node[block]])
        for reg in liveness.regs(liveness.defined[block] & liveness.live_out[block]):
            is_blended = liveness.bit[reg] & needed_elsewhere and reg not in self._unblended
            if is_blended and local[reg] is not None:
                self.lost_by_blending.add(reg)
            self._merge(reg, None if is_blended else local[reg])
        if self._finds_frontiers:
            frontiers.leave(block, divergent)

    def _results(self, inst: Inst, args: tuple[Shape, ...]) -> tuple[Shape, ...]:
        op, shape = inst.op, None
        if op.effect is Effect.PURE:
            types = (*(arg.type for arg in inst.args), inst.dest.type)
            return (self.shapes.result(op, inst.attr, types, args),)
        if op is Op.LANE_CONSTANT:
            return (self.shapes.allowed(of_lane_values(inst.numbers, inst.dest.type)),)
        if op is Op.LOAD:
            return (self.shapes.scalar_result(args[0], inst.args[0].type),) * len(inst.dests)
        if op is Op.WATCH:  # so that a load whose address is uniform stays so
            return (UNIFORM if is_uniform(args[1]) and inst.notice.is_alike else None, None)
        if op is Op.WAIT and inst.waiting.kind is Wait.CONVERGE:
            return (UNIFORM, *[None] * (len(inst.dests) - 1))
        if (
            op.effect is Effect.FIXED
            or op in (Op.ACTIVE_MASK, Op.BALLOT, Op.WAIT)
            or (op in (Op.SHUFFLE, Op.REDUCE) and is_uniform(args[1]))
            or (op is Op.SERVICE and inst.service is Service.CLOCK)
        ):
            shape = UNIFORM
        return (shape,) * len(inst.dests)

    def _merge(self, reg: Reg, shape: Shape) -> None:
        loss = self._losses.get(reg)
        if loss:
            shape = self._less(shape, loss, reg)
        old = self.between_blocks.setdefault(reg, shape)
        new = self.between_blocks[reg] = self.shapes.join(old, shape, reg.type)
        if new == old:
            return
        again, loss = loss is not None, self._losses.setdefault(reg, _Loss())
        if new is None:
            self._mismatched.add(reg)
            return
        self._weakened = True
        base = new.rest if isinstance(new, Widened) else new
        # If known bits are lost twice, a loop is mostly shifting them out one by one.
        loss.known = 0 if again and base.known < loss.known < 64 else base.known
        loss.per_row = base.per_row
        if isinstance(new, Widened):
            loss.narrow_varies = new.narrow is None
            loss.narrow_per_row = new.narrow is not None and new.narrow.per_row

    def _less(self, shape: Shape, loss: _Loss, reg: Reg) -> Shape:
        if shape is None or loss.varies:
            return None
        base = shape if isinstance(shape, Affine) else shape.rest
        if loss.per_row:
            base = self.shapes.by_rows(base, reg.type if isinstance(shape, Affine) else I64)
        if isinstance(shape, Affine):
            return base.capped(loss.known)
        narrow = None if loss.narrow_varies else shape.narrow
        if narrow is not None and loss.narrow_per_row:
            narrow = self.shapes.by_rows(narrow, I32)
        return shape._replace(rest=base.capped(loss.known), narrow=narrow)
