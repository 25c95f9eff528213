"""Tells the checks of what bulk copies and tensor cores do."""

from collections import defaultdict

from softwarp.abi.kernels import Service
from softwarp.abi.tools import Check, Event, Extent, Manner, Memory
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep, rewrite
from softwarp.compiler.probes import note
from softwarp.ir import I32, I64, Builder, Const, Function, Inst, Op, Reg, Value
from softwarp.ir.graph import postorder

_USING_MEMORY = {
    Service.COPY_IN_BULK, Service.MULTIPLY_IN_WARPGROUP, Service.MULTIPLY_IN_TENSOR_MEMORY,
    Service.COPY_TO_TENSOR_MEMORY, Service.LOAD_TENSOR_MEMORY, Service.STORE_TENSOR_MEMORY,
}  # fmt: skip
# The facts of their probes, in the order of `Use`.
_USES: list[dict[str, int]] = [
    {"memory": Memory.SHARED, "reads": True, "size": 16},
    {"memory": Memory.SHARED, "writes": True, "size": 16, "group": Extent.BULK_COPY},
    {"memory": Memory.GLOBAL, "reads": True, "size": 1, "manner": Manner.READ},
    {"memory": Memory.GLOBAL, "writes": True, "size": 1, "manner": Manner.WRITE},
]
_COPIES = (Op.MOV, Op.BITCAST)
_GROUPING = (Service.COMMIT_PRODUCTS, Service.AWAIT_PRODUCTS)


def note_engines(compilation: Compilation) -> None:
    options, probes = compilation.options, compilation.probes

    def announce(b: Builder, inst: Inst) -> None:
        if options.checks and inst.service in _USING_MEMORY:
            first, *others = (probes.add(inst.site, **facts) for facts in _USES)
            note(b, Event.ENGINE_CALLED, first, *(Const(I64, each) for each in others))
        if inst.service not in _GROUPING:
            keep(b, inst)

    for function in compilation.program.functions:
        if options.has(Check.RACE):
            _note_early_uses(compilation, function)
        rewrite(function, (Op.SERVICE,), announce)


def _is_product(inst: Inst) -> bool:
    return inst.attr is Service.MULTIPLY_IN_WARPGROUP


def _note_early_uses(compilation: Compilation, function: Function) -> None:
    """The first sum of each `wgmma` stands for all. A register beside it has its group's number."""
    sums: list[Value] = [inst.dests[0] for inst in function.instructions() if _is_product(inst)]
    copies: dict[Value, list[Value]] = defaultdict(list)
    for inst in function.instructions() if sums else ():
        if inst.op in _COPIES:
            copies[inst.args[0]].append(inst.dest)
    groups = {each: Reg(I32, "group") for each in postorder(sums, copies.__getitem__)}
    committed, awaited = Reg(I32, "committed"), Reg(I32, "awaited")
    b = Builder(function, function.entry)
    for b.block in function.blocks if sums else ():
        insts, b.block.insts = b.block.insts, []
        for reg in (committed, awaited, *groups.values()) if b.block is function.entry else ():
            b.assign(reg, 0)
        for inst in insts:
            b.site = inst.site
            group: Value = Const(I32, 0)
            used = [groups[arg] for arg in inst.args if arg in groups]
            if _is_product(inst):
                group = b.add(committed, 1)
            elif inst.attr is Service.COMMIT_PRODUCTS:
                b.assign(committed, b.add(committed, 1))
            elif inst.attr is Service.AWAIT_PRODUCTS:
                b.assign(awaited, b.max_s(awaited, b.sub(committed, inst.args[0])))
            elif used and inst.op in _COPIES:
                group = used[0]
            elif used:
                probe = compilation.probes.add(inst.site, group=Extent.PRODUCT)
                note(b, Event.UNAWAITED, probe, guard=b.compare(used[0], "sgt", awaited))
            for dest in filter(groups.__contains__, inst.dests):
                b.assign(groups[dest], group)
            keep(b, inst)
