"""In a large program, shares the long code of generic and local accesses among their uses.

Such an access becomes tests, checks and an access for each space, and LLVM's time grows faster
than a function's size.
"""

from dataclasses import replace

from softwarp.compiler.analysis.provenance import Provenance, windows_of
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep, rewrite
from softwarp.compiler.policy import LARGEST_WITH_OWN_ACCESSES
from softwarp.ir import I32, Builder, Const, Function, Inst, Op, Order, Reg, Space


def outline_accesses(compilation: Compilation) -> None:
    program = compilation.program
    if program.lockstep or sum(f.size for f in program.functions) <= LARGEST_WITH_OWN_ACCESSES:
        return
    windows = windows_of(program)

    def consider(b: Builder, inst: Inst) -> None:
        address, access = inst.args[0], inst.access
        spaces = provenance.spaces(address) if access.space is Space.GENERIC else (access.space,)
        is_long = len(spaces) > 1 or (spaces == (Space.LOCAL,) and not isinstance(address, Const))
        # An ordered access stays in view, since a loop around it may have to yield.
        if not is_long or access.order is not Order.WEAK:
            keep(b, inst)
            return
        address = b.add(address, access.offset)
        if len(spaces) == 1:
            address = b.resize(address, I32)
        space = spaces[0] if len(spaces) == 1 else Space.GENERIC
        access = replace(access, space=space, offset=0)
        shared = Inst(inst.op, inst.dests, (address, *inst.args[1:]), access, marks=inst.marks)
        name = ".".join(
            map(str, (inst.op, space, *(x.type for x in (*inst.args[1:], *inst.dests))))
        )
        if name not in program.callees:
            program.callees[name] = _function_for(name, shared)
        b.emit(Op.CALL, inst.dests, (Const(I32, 0), *shared.args), name)

    for function in program.functions:
        provenance = Provenance(function, windows)
        rewrite(function, (Op.LOAD, Op.STORE), consider)


def _function_for(name: str, access: Inst) -> Function:
    args, dests = (tuple(Reg(x.type) for x in values) for values in (access.args, access.dests))
    b = Builder(Function(name, (Reg(I32, "stack"), *args), dests))
    b.emit(access.op, dests, args, access.attr, access.marks)
    b.end(Op.RETURN, dests)
    return b.function
