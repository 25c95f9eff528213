"""Ends a block at each wait, and leaves each function one return, as vectorising expects."""

from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import rewrite
from softwarp.ir import Builder, Function, Inst, Op, Reg


def isolate_waits(compilation: Compilation) -> None:
    rewrite(compilation.program.kernel, (Op.WAIT,), _split_after)
    for function in compilation.program.callees.values():
        _merge_returns(function)


def _split_after(b: Builder, wait: Inst) -> None:
    """The results get new registers, so that writing them cannot disturb lanes elsewhere."""
    received = [Reg(dest.type, dest.name) for dest in wait.dests]
    b.emit(Op.WAIT, received, wait.args, wait.attr)
    resumed = b.new_block("resumed")
    b.jump(resumed)
    b.block = resumed
    for dest, value in zip(wait.dests, received, strict=True):
        b.assign(dest, value)


def _merge_returns(function: Function) -> None:
    if sum(block.terminator.op is Op.RETURN for block in function.blocks) < 2:
        return
    results = [Reg(result.type, result.name) for result in function.results]
    last = Builder(function)

    def replace(b: Builder, inst: Inst) -> None:
        for result, value in zip(results, inst.args, strict=True):
            b.assign(result, value)
        b.jump(last.block)

    rewrite(function, (Op.RETURN,), replace)
    last.end(Op.RETURN, results)
