"""Builds one per-warp function, block by block."""

from collections import defaultdict
from collections.abc import Sequence

from softwarp.abi.kernels import Wait
from softwarp.compiler.analysis.convergence import while_converged
from softwarp.compiler.analysis.divergence import Divergence
from softwarp.compiler.analysis.frontiers import wait_in
from softwarp.compiler.options import Compilation, Optimisation
from softwarp.compiler.policy import LARGEST_CLONED
from softwarp.compiler.vectorise.flow import Flow, State
from softwarp.compiler.vectorise.homes import Homes
from softwarp.compiler.vectorise.operations import Operations, passed_register
from softwarp.compiler.vectorise.values import Forms, Lanes
from softwarp.compiler.vectorise.waiting import ScheduledWaits, Waits
from softwarp.ir import I32, Block, Builder, Const, Function, Inst, Op, Reg, Value


class FunctionVectoriser:
    def __init__(self, compilation: Compilation, divergence: Divergence) -> None:
        program, layout = compilation.program, compilation.layout
        self.source, self.frontiers = divergence.function, divergence.frontiers
        self.is_kernel = self.source is program.kernel
        self.b = Builder(Function(self.source.name, lanes=layout.lanes))
        self.forms = Forms(self.b, layout)
        self.homes = Homes(self.forms, divergence)
        self.warp = None if self.is_kernel else Reg(I32, "warp")
        self.operations = Operations(self.homes, divergence, compilation.options, self.warp)
        self.starts_full = compilation.enabled(Optimisation.CLONE_UNMASKED_CODE)
        clones = self.starts_full and sum(f.size for f in program.functions) <= LARGEST_CLONED
        self.when_full = self.operations
        if clones and compilation.enabled(Optimisation.ASSUME_CONVERGED_SHAPES):
            converged = while_converged(divergence)
            homes = Homes(self.forms, converged, self.homes)
            self.when_full = Operations(homes, converged, compilation.options, self.warp)
        self.flow = Flow(
            self.homes, self.when_full.homes, self.frontiers, clones, self._block, self._idle
        )
        self.waits: Waits
        if compilation.scheduling and self.is_kernel:
            self.waits = ScheduledWaits(self.flow, self.operations, compilation.scheduling)
        else:
            self.waits = Waits(self.flow, self.operations, self.is_kernel)
        self.headers = {loop[0] for loop in self.frontiers.loops}
        self.in_loops = {block for loop in self.frontiers.loops for block in loop}

    def run(self) -> Function:
        if not self.is_kernel:
            self.flow.go({0: self._take_parameters()}, certain=[0], merged=[0])
        elif self.starts_full:
            self.flow.follow(self.source.entry, self.flow.everyone, {})
        else:
            self.flow.go({0: self.flow.everyone}, certain=[0])
        self.flow.finish()
        return self.b.function

    def _take_parameters(self) -> Reg:
        """Returns the mask, which comes first."""
        assert self.warp
        function, mask_type = self.b.function, self.flow.everyone.type
        mask, stack = Reg(mask_type, "mask"), Reg(I32, "stack")
        passed = [(stack, Lanes.uniform(stack))]
        passed += [passed_register(param, mask_type) for param in self.source.params[1:]]
        function.params = (mask, self.warp, *(reg for reg, _ in passed))
        function.results = tuple(passed_register(reg, mask_type)[0] for reg in self.source.results)
        for param, (_, value) in zip(self.source.params, passed, strict=True):
            self.homes.write(param, value)
        self.b.emit(Op.POLL)  # recursion can take as long as a loop
        return mask

    def _idle(self, state: State) -> None:
        self.waits.idle(state)

    def _block(self, block: Block, mask: Value, others: State) -> None:
        operations = self.when_full if self.flow.is_full else self.operations
        homes, wait = operations.homes, wait_in(block)
        operations.mask, operations.in_loop = mask, block in self.in_loops
        if block in self.headers:
            self.b.emit(Op.POLL)
        written_at = self._last_writes(block)
        for inst in block.insts[: -2 if wait else -1]:
            operations.translate(inst)
            self._write_homes(homes, written_at.get(inst, ()), block, mask)
        last = wait or block.terminator
        self.b.site = last.site
        args = [homes.read(arg) for arg in last.args]
        if wait and wait.waiting.kind is Wait.CONVERGE:  # the outcome if no lane has to wait
            homes.current.update(zip(wait.dests, [Lanes.uniform(mask), *args[1:]], strict=True))
            self._write_homes(homes, written_at.get(wait, ()), block, mask)
        if wait:
            self.waits.arrive(block, wait, args, mask, others)
        else:
            self._leave(last, args, mask, others)

    def _last_writes(self, block: Block) -> dict[Inst, list[Reg]]:
        """Each register goes to its home as early as it can, so that few values wait in the CPU."""
        liveness, found = self.frontiers.liveness, defaultdict(list)
        writers = {dest: inst for inst in block.insts for dest in inst.dests}
        for reg in liveness.regs(liveness.defined[block] & liveness.live_out[block]):
            found[writers[reg]].append(reg)
        return found

    def _write_homes(self, homes: Homes, regs: Sequence[Reg], block: Block, mask: Value) -> None:
        frontiers = self.frontiers
        for reg in regs:
            elsewhere = frontiers.live_at(frontiers.frontier[frontiers.node[block]])
            blend = frontiers.liveness.bit[reg] & elsewhere and not isinstance(mask, Const)
            homes.write(reg, homes.current[reg], mask if blend else None)

    def _leave(self, end: Inst, args: list[Lanes], mask: Value, others: State) -> None:
        b, flow = self.b, self.flow
        if end.op is Op.JUMP:
            flow.follow(end.targets[0], mask, others)
        elif end.op is Op.BRANCH and args[0].is_uniform:
            edges = b.new_block(), b.new_block()
            b.branch(args[0].parts[0], *edges, end.likely)
            for b.block, target in zip(edges, end.targets, strict=True):
                flow.follow(target, mask, others)
        elif end.op is Op.BRANCH:
            flow.split(b.and_(self.forms.mask(args[0]), mask), end.targets, mask, others)
        elif end.op is Op.EXIT:
            flow.go(others, merged=others)
        else:
            b.end(end.op, [self.operations.passed(arg) for arg in args], end.attr)
