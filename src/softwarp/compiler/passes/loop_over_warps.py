"""Lets warps take turns. A suspended warp is only data: its live registers, in its frame.

A kernel whose waits are all plain barriers goes round its warps itself, and is called once for
each block. Any other does so until some lanes park. From then on the scheduler calls it once for
each turn of a warp, until all are at a plain barrier again.
"""

import math
from dataclasses import replace
from itertools import starmap

from softwarp.abi.kernels import Resume, Scheduling, align_up
from softwarp.compiler.options import Compilation, Optimisation
from softwarp.compiler.passes.rewriting import keep, prepend, rewrite
from softwarp.compiler.policy import MOST_RESTORED_REGISTERS
from softwarp.ir import I32, Block, Builder, Const, FrameSlot, Function, Inst, Op, Query, Reg, Value
from softwarp.ir.graph import postorder, reverse_postorder
from softwarp.ir.liveness import Liveness

_CACHE_LINE = 64


def loop_over_warps(compilation: Compilation) -> None:
    kernel = compilation.program.kernel
    start, warp = kernel.entry, Reg(I32, "warp")
    suspensions = [block for block in kernel.blocks if block.terminator.op is Op.SUSPEND]
    frames = _Frames(kernel, warp, suspensions, _room_in_registers(compilation))
    is_at_need = compilation.scheduling is Scheduling.AT_NEED
    compilation.frame_size = frames.size if suspensions or is_at_need else 0

    def use_warp_register(b: Builder, inst: Inst) -> None:
        if inst.attr is Query.WARP:
            b.assign(inst.dest, warp)
        else:
            keep(b, inst)

    rewrite(kernel, (Op.QUERY,), use_warp_register)
    b = prepend(kernel)
    if compilation.scheduling is Scheduling.ALWAYS:
        _resume_parked_lanes(b, warp, frames, otherwise=start)
        rewrite(kernel, (Op.SUSPEND, Op.EXIT), lambda b, _: b.end(Op.RETURN))
    elif suspensions or is_at_need:
        _RoundRobin(b, warp, start, frames, compilation.layout.warps, is_at_need).build()
    else:
        _run_warps_in_order(b, warp, start, compilation.layout.warps)


def _room_in_registers(compilation: Compilation) -> float:
    if not compilation.enabled(Optimisation.KEEP_VECTORS_IN_FRAMES):
        return math.inf
    return MOST_RESTORED_REGISTERS * compilation.options.target.register_size


class _Frames:
    """Saves what changed since the warp was resumed, and restores what is read after a resume."""

    def __init__(self, kernel: Function, warp: Reg, suspensions: list[Block], room: float) -> None:
        self.kernel, self.warp = kernel, warp
        self.resumes = {block.terminator: block.successors[0] for block in suspensions}
        self.point = Reg(I32, "point")  # a slot for where the warp goes on
        self.offsets = {self.point: 0}
        self.size = self.point.type.size
        if not suspensions:
            return
        liveness = Liveness(kernel)
        changed = _changed_since_resuming(kernel, liveness)
        saved = {s: liveness.regs(liveness.live_out[s] & changed[s]) for s in suspensions}
        self._lay_out([reg for regs in saved.values() for reg in regs])
        resident = self._too_many_for(room, [liveness.live_out[s] for s in suspensions], liveness)
        self._keep_in_frame(resident)
        for block, regs in saved.items():
            block.insts[-1:-1] = [self.save(reg, reg) for reg in regs if reg not in resident]
            block.terminator.targets = ()
        for resume in self.resumes.values():
            stretch = Liveness(Function("", blocks=[resume]))
            regs = [reg for reg in stretch.regs(stretch.live_in[resume]) if reg is not warp]
            resume.insts[:0] = [self.restore(reg, reg) for reg in regs]

    def _size_of(self, reg: Reg) -> int:
        return reg.type.size * (self.kernel.lanes if reg.vector else 1)

    def _too_many_for(self, room: float, live_sets: list[int], liveness: Liveness) -> set[Reg]:
        """Vectors that the CPU cannot hold would only be copied between the frame and the stack."""
        groups = ([reg for reg in liveness.regs(live) if reg.vector] for live in live_sets)
        return {reg for regs in groups if sum(map(self._size_of, regs)) > room for reg in regs}

    def _keep_in_frame(self, regs: set[Reg]) -> None:
        for block in self.kernel.blocks if regs else ():
            insts, block.insts = block.insts, []
            for inst in insts:
                if inst.op is Op.UNDEFINED and inst.dest in regs:
                    continue
                read = {a: replace(a) for a in inst.args if isinstance(a, Reg) and a in regs}
                written = {dest: replace(dest) for dest in inst.dests if dest in regs}
                inst.args = tuple(read.get(a, a) if isinstance(a, Reg) else a for a in inst.args)
                inst.dests = tuple(written.get(dest, dest) for dest in inst.dests)
                block.insts += starmap(self.restore, read.items())
                block.insts += (inst, *starmap(self.save, written.items()))

    def _lay_out(self, regs: list[Reg]) -> None:
        for reg in sorted(dict.fromkeys(regs), key=lambda reg: reg.vector):
            size = self._size_of(reg)
            self.offsets[reg] = align_up(self.size, min(size, _CACHE_LINE))
            self.size = self.offsets[reg] + size
        self.size = align_up(self.size, _CACHE_LINE)

    def save(self, slot: Reg, value: Value) -> Inst:
        return Inst(Op.SAVE, (), (self.warp, value), FrameSlot(self.size, self.offsets[slot]))

    def restore(self, slot: Reg, dest: Reg) -> Inst:
        return Inst(Op.RESTORE, (dest,), (self.warp,), FrameSlot(self.size, self.offsets[slot]))


def _changed_since_resuming(kernel: Function, liveness: Liveness) -> dict[Block, int]:
    blocks = reverse_postorder(kernel)
    changed, stale = dict(liveness.defined), True
    while stale:
        stale = False
        for block in blocks:
            for target in block.successors if block.terminator.op is not Op.SUSPEND else ():
                stale |= bool(changed[block] & ~changed[target])
                changed[target] |= changed[block]
    return changed


def _resume_parked_lanes(b: Builder, warp: Reg, frames: _Frames, otherwise: Block) -> None:
    b.assign(warp, b.query(Query.WARP))
    points = {n: resume for end, resume in frames.resumes.items() if end.attr for n in end.numbers}
    b.switch(b.query(Query.RESUME_POINT), points, otherwise)


def _run_warps_in_order(b: Builder, warp: Reg, start: Block, warps: int) -> None:
    b.assign(warp, 0)
    b.jump(start)
    following = b.block = b.new_block("next_warp")
    b.assign(warp, b.add(warp, 1))
    b.leave_if(b.compare(warp, "ult", warps), start)
    b.end(Op.RETURN)
    rewrite(b.function, (Op.EXIT,), lambda b, _: b.jump(following))


class _RoundRobin:
    """Each warp runs to its next barrier in turn, so all have arrived before any goes on."""

    def __init__(
        self, b: Builder, warp: Reg, start: Block, frames: _Frames, warps: int, may_park: bool
    ) -> None:
        self.b, self.warp, self.frames, self.warps, self.may_park = b, warp, frames, warps, may_park
        barriers = [end for end in frames.resumes if not end.attr]
        self.points = {end: point for point, end in enumerate(barriers, Resume.FIRST + 1)}
        self.entries = {int(Resume.FIRST): start}
        self.entries |= {point: frames.resumes[end] for end, point in self.points.items()}
        self.running, self.point = Reg(I32, "running"), frames.point
        self.dispatch = b.new_block("dispatch")
        self.reached_from: dict[Inst, list[int]] = {}
        for point, entry in self.entries.items():
            for block in postorder([entry], lambda block: block.successors):
                self.reached_from.setdefault(block.terminator, []).append(point)

    def build(self) -> None:
        b, skip = self.b, self.b.new_block("skip")
        if self.may_park:
            self._begin_as_told()
        else:
            self._begin_with_first_warp()
        b.block = self.dispatch
        b.switch(self.point, self.entries, skip)
        b.block = skip
        self.advance(b, [])
        rewrite(b.function, (Op.SUSPEND, Op.EXIT), self.end_turn)

    def _begin_with_first_warp(self) -> None:
        b = self.b
        for index in range(1, self.warps):
            b.assign(self.warp, index)
            keep(b, self.frames.save(self.point, Const.of(I32, Resume.FIRST)))
        b.assign(self.warp, 0)
        b.assign(self.running, self.warps)
        b.jump(self.entries[Resume.FIRST])

    def _begin_as_told(self) -> None:
        b, by_frame = self.b, self.b.new_block("whole")
        b.assign(self.running, b.query(Query.GOES_ROUND))
        _resume_parked_lanes(b, self.warp, self.frames, otherwise=by_frame)
        b.block = by_frame
        keep(b, self.frames.restore(self.point, self.point))
        b.jump(self.dispatch)

    def end_turn(self, b: Builder, end: Inst) -> None:
        keep(b, self.frames.save(self.point, Const.of(I32, self.points.get(end, Resume.NONE))))
        with b.at(b.new_block("done")) as done:
            b.end(Op.RETURN)
        if self.may_park:
            b.leave_if(b.compare(b.query(Query.GOES_ROUND), "eq", 0), done, likely=False)
        if end not in self.points:  # no lane has parked, so all have exited
            b.assign(self.running, b.sub(self.running, 1))
            b.leave_if(b.compare(self.running, "eq", 0), done)
        self.advance(b, self.reached_from.get(end, []))

    def advance(self, b: Builder, likely: list[int]) -> None:
        """The next warp mostly begins where this one did, so a direct branch comes first."""
        b.assign(self.warp, b.rem_u(b.add(self.warp, 1), self.warps))
        keep(b, self.frames.restore(self.point, self.point))
        guesses = {point: self.entries[point] for point in likely} if len(likely) <= 4 else {}
        b.switch(self.point, guesses, self.dispatch)
