"""Counts instructions and branches. Those that always run together share their tallies."""

from softwarp.abi.tools import STATEFUL_CHECKS, Check, Event
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep
from softwarp.compiler.probes import ALWAYS, Tallied, note
from softwarp.ir import I1, I64, Builder, Const, Op, Value
from softwarp.ir.tracing import Step
from softwarp.ir.types import INTEGERS


def count_steps(compilation: Compilation) -> None:
    program, options, probes = compilation.program, compilation.options, compilation.probes
    mask_type = INTEGERS[program.warp_size]
    keeps_steps = program.lockstep and options.checks & STATEFUL_CHECKS

    def lanes(b: Builder, active: Value) -> Value:
        mask = b.result(Op.ACTIVE_MASK, mask_type)
        return mask if active == ALWAYS else b.and_(mask, b.ballot(active, mask_type))

    def tally(b: Builder, second: Value) -> int:
        for amount in (Const(I64, 1), b.resize(second, I64)):
            b.emit(Op.TALLY, (), (amount,), probes.tallies)
            probes.tallies += 1
        return probes.tallies - 2

    for function in program.functions:
        b = Builder(function, function.entry)
        for b.block in function.blocks:
            insts, b.block.insts, shared = b.block.insts, [], dict[Value, int]()
            for inst in insts:
                if inst.attr is Step.TOO_EARLY and options.has(Check.RACE):
                    b.site = inst.site
                    note(b, Event.UNAWAITED, probes.add(inst.site), guard=inst.args[0])
                if inst.op in (Op.STEP, Op.FORK) and options.profile and inst.site:
                    active, counted = inst.args[0], probes.tallied.setdefault(inst.site, Tallied())
                    if inst.op is Op.FORK:
                        counted.forks.append(tally(b, _differ(b, inst.args[1], lanes(b, active))))
                        continue
                    if active not in shared:
                        shared[active] = tally(b, b.apply(Op.POPCOUNT, lanes(b, active)))
                    (counted.enabled if inst.attr is Step.ENABLED else counted.issued).append(
                        shared[active]
                    )
                elif inst.op in (Op.CALL, Op.WAIT):  # the active lanes may change here
                    shared.clear()
                if inst.op is not Op.FORK and (inst.op is not Op.STEP or keeps_steps):
                    keep(b, inst)


def _differ(b: Builder, choice: Value, mask: Value) -> Value:
    if choice.type is I1:
        taken = b.and_(b.ballot(choice, mask.type), mask)
        return b.and_(b.compare(taken, "ne", 0), b.compare(taken, "ne", mask))
    least, most = (
        b.result(Op.REDUCE, choice.type, (choice, mask), op) for op in (Op.MIN_U, Op.MAX_U)
    )
    return b.compare(least, "ne", most)
