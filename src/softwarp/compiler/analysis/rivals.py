"""Which other widths might be faster than the one that was guessed. The runtime tries them."""

from softwarp.abi.kernels import MOST_RIVALS, Scheduling
from softwarp.compiler.layout import NARROW
from softwarp.compiler.options import Compilation
from softwarp.compiler.policy import LARGEST_WIDE
from softwarp.ir import Op


def rival_widths(compilation: Compilation) -> list[int]:
    """For a program that has been vectorised. Wide vectors win unless they often gather."""
    program, others = compilation.program, compilation.other_widths
    if compilation.scheduling is not Scheduling.NEVER or compilation.options.is_traced:
        return []
    insts = list(program.instructions())
    # The runtime's services go by the launch's own width.
    if not others or any(inst.op is Op.SERVICE for inst in insts) or len(insts) > 4 * LARGEST_WIDE:
        return []
    gathers = any(
        inst.op in (Op.GATHER, Op.SCATTER) and not inst.indexed_access.is_fallback for inst in insts
    )
    is_narrow = compilation.layout.lanes <= NARROW
    return [n for n in others if is_narrow or (gathers and n <= NARROW)][-MOST_RIVALS:]
