"""Gives every register a value on every path, and a name of its own to each separate use of one.

Afterwards a register's only definition dominates its uses, and only definitions that flow
together share a register, and so a shape.
"""

from collections import defaultdict

from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import reassigned
from softwarp.ir import Block, Const, Function, Inst, Op, Reg
from softwarp.ir.graph import reverse_postorder
from softwarp.ir.liveness import Liveness


def split_live_ranges(compilation: Compilation) -> None:
    for function in compilation.program.functions:
        function.blocks = reverse_postorder(function)
        liveness = Liveness(function)
        unset = [
            r for r in liveness.regs(liveness.live_in[function.entry]) if r not in function.params
        ]
        function.entry.insts[:0] = [Inst(Op.MOV, (reg,), (Const(reg.type, 0),)) for reg in unset]
        _rename(function, liveness)


class _Webs:
    """Union-find over stand-in registers."""

    def __init__(self) -> None:
        self.parent: dict[Reg, Reg] = {}

    def find(self, reg: Reg) -> Reg:
        root = reg
        while root in self.parent:
            root = self.parent[root]
        while reg is not root:
            self.parent[reg], reg = root, self.parent[reg]
        return root

    def unite(self, a: Reg, b: Reg) -> None:
        a, b = self.find(a), self.find(b)
        if a is not b:
            self.parent[a] = b


def _rename(function: Function, liveness: Liveness) -> None:
    several = reassigned(function)
    if not several:
        return
    crossing = sum(liveness.bit.get(reg, 0) for reg in several)
    webs = _Webs()
    on_entry: dict[Block, dict[Reg, Reg]] = defaultdict(dict)
    on_entry[function.entry] = {param: param for param in function.params}
    for block in function.blocks:
        current = dict(on_entry[block])
        for inst in block.insts:
            inst.args = tuple([current.get(a, a) if isinstance(a, Reg) else a for a in inst.args])
            if not several.isdisjoint(inst.dests):
                current.update((d, Reg(d.type, d.name)) for d in inst.dests if d in several)
                inst.dests = tuple(current.get(dest, dest) for dest in inst.dests)
        for target in block.successors:
            theirs = on_entry[target]
            for reg in liveness.regs(liveness.live_in[target] & crossing):
                if theirs.setdefault(reg, current[reg]) is not current[reg]:
                    webs.unite(current[reg], theirs[reg])
    function.params = tuple(map(webs.find, function.params))
    for inst in function.instructions():
        inst.args = tuple([webs.find(a) if isinstance(a, Reg) else a for a in inst.args])
        inst.dests = tuple(map(webs.find, inst.dests))
