"""Makes a misaligned access fault.

Mostly only a pointer among the arguments is in doubt. It is then tested once on each path, at its
first use or before the loop that begins with that, since a kernel may well be given a misaligned
pointer that it does not follow.
"""

from softwarp.abi.kernels import Fault
from softwarp.abi.tools import Check
from softwarp.compiler.analysis.residues import Fixed, Residues
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep, reassigned
from softwarp.ir import I32, Block, Builder, Const, Function, Inst, Space, Value
from softwarp.ir.graph import dominators, predecessors, reverse_postorder
from softwarp.ir.ops import MEMORY

_Test = tuple[Fixed | Value, int, int]  # a value, what is added to it, and the alignment


def check_alignments(compilation: Compilation) -> None:
    if compilation.program.strict and not compilation.options.has(Check.MISALIGNED):
        for function in compilation.program.functions:
            _check_in(function)


def _is_in_doubt(inst: Inst) -> bool:
    return inst.op in MEMORY and inst.access.space is not Space.SCRATCH and inst.span.align > 1


def _test_for(inst: Inst, residues: Residues) -> _Test | None:
    address, offset, align = inst.args[0], inst.access.offset, inst.span.align
    root, bits, low = residues.of(address)
    if 1 << bits < align:
        return address, offset % align, align
    offset = (offset + low) % align
    return (root or Const(I32, 0), offset, align) if root or offset else None


def _check_in(function: Function) -> None:
    blocks, several = reverse_postorder(function), reassigned(function)
    residues = Residues(function, (i.args[0] for i in function.instructions() if _is_in_doubt(i)))
    above, sources = dominators(blocks), predecessors(blocks)
    bit_of: dict[_Test, int] = {}
    passed: dict[Block, int] = {}  # a set of those bits
    for block in blocks:
        b, before_loop = Builder(function, block), Builder(function, Block("aligned"))
        entries = [source for source in sources[block] if source in passed]
        is_header = len(entries) == 1 < len(sources[block])
        insts, block.insts = block.insts, []
        done = passed[above[block]] if block in above else 0
        for inst in insts:
            if _is_in_doubt(inst) and (test := _test_for(inst, residues)):
                bit = bit_of.setdefault(test, 1 << len(bit_of))
                is_lasting = not (inst.access.guarded or test[0] in several)
                if not done & bit:
                    moves = is_header and is_lasting and isinstance(test[0], Fixed)
                    _require(before_loop if moves else b, inst, test)
                done |= bit * is_lasting
            keep(b, inst)
        passed[block] = done
        if before_loop.block.insts:
            before_loop.jump(block)
            entries[0].retarget(block, before_loop.block)
            function.blocks.append(before_loop.block)


def _require(b: Builder, inst: Inst, test: _Test) -> None:
    b.site, (root, offset, align) = inst.site, test
    value = b.result(root.op, root.type, attr=root.attr) if isinstance(root, Fixed) else root
    holds = b.compare(b.and_(b.resize(b.bits(value), I32), align - 1), "eq", -offset % align)
    if inst.access.guarded:
        holds = b.or_(b.not_(inst.args[-1]), holds)
    b.check(holds, Fault.MISALIGNED_ADDRESS)
