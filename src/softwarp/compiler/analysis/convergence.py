"""The shapes that hold for as long as a warp's lanes stay together.

A branch that could part the lanes mostly does not. For example, nvcc puts a remainder loop before
each unrolled one, and its trip count differs by lane only in the warp at the end of the row. So the
code for a full warp has shapes of its own, as if indices and counters were never blended and
unlikely branches never taken. Lanes that come together again return to it only if their values
turn out to have those shapes.
"""

from collections import defaultdict
from collections.abc import Sequence

from softwarp.compiler.analysis.divergence import Divergence
from softwarp.ir import I32, I64, Block, Effect, Function, Inst, Op, Value
from softwarp.ir.graph import postorder
from softwarp.ir.ops import MEMORY


def while_converged(masked: Divergence) -> Divergence:
    """Afterwards each register's shape in `masked` holds for all that the result's allows."""
    function, shapes = masked.function, masked.shapes
    rare = set(function.blocks).difference(postorder([function.entry], _usual_successors))
    if not (masked.lost_by_blending or rare):
        return masked
    steering = _indices_and_counters(function)
    if steering.isdisjoint(masked.lost_by_blending) and not rare:
        return masked
    unblended = {reg for reg in masked.between_blocks if reg in steering}
    while True:
        full = Divergence(function, shapes, masked.frontiers, unblended, rare)
        at_odds = [
            reg
            for reg, shape in full.between_blocks.items()
            if shapes.join(known := masked.between_blocks[reg], shape, reg.type) != known
        ]
        if not at_odds:
            return full
        masked.give_up(at_odds)


def _usual_successors(block: Block) -> Sequence[Block]:
    end = block.terminator
    if end.op is Op.BRANCH and end.likely is not None:
        return [end.targets[not end.likely]]
    return end.targets


def _indices_and_counters(function: Function) -> set[Value]:
    """The integers from which addresses and the conditions of branches are computed."""
    sources: dict[Value, list[Value]] = defaultdict(list)
    for inst in filter(_is_on_integers, function.instructions()):
        sources[inst.dest] += inst.args
    roots = [i.args[0] for i in function.instructions() if i.op in MEMORY or i.op is Op.BRANCH]
    return {value for value in postorder(roots, sources.__getitem__) if value.type in (I32, I64)}


def _is_on_integers(inst: Inst) -> bool:
    return inst.op.effect is Effect.PURE and not inst.dest.type.is_float
