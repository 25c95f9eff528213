"""Makes an access fault if it is outside the shared memory that the launch gives a block.

Within straight code, all accesses at one base share a test.
"""

from collections import defaultdict

from softwarp.abi.kernels import RANK_AT, Fault
from softwarp.abi.tools import Check
from softwarp.compiler.analysis.bounds import Bounds
from softwarp.compiler.analysis.calls import sees_cluster
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep, reassigned
from softwarp.ir import Builder, Effect, Inst, Op, Query, Space
from softwarp.ir.graph import reverse_postorder
from softwarp.ir.ops import MEMORY


def check_shared_bounds(compilation: Compilation) -> None:
    program, below = compilation.program, compilation.options.gpu.reserved_shared
    if not program.strict or compilation.options.has(Check.OUT_OF_BOUNDS):
        return
    has_ranks = sees_cluster(program)
    for function in filter(lambda f: any(map(_is_shared, f.instructions())), program.functions):
        bounds, several = Bounds(compilation), reassigned(function)
        b = Builder(function, function.entry)
        for b.block in reverse_postorder(function):
            groups: dict[object, list[Inst]] = defaultdict(list)
            for inst in b.block.insts:
                if inst.op.effect in (Effect.PURE, Effect.FIXED) and inst.dest not in several:
                    bounds.learn(inst)
                elif _is_shared(inst) and (
                    inst.access.offset < -below
                    or bounds.of(inst.args[0]) + _end(inst) > program.shared_size
                ):
                    is_apart = inst.access.guarded or inst.args[0] in several
                    groups[inst if is_apart else inst.args[0]].append(inst)
            led_by = {group[0]: group for group in groups.values()}
            insts, b.block.insts = b.block.insts, []
            for inst in insts:
                if inst in led_by:
                    _require(b, led_by[inst], below, has_ranks)
                keep(b, inst)


def _is_shared(inst: Inst) -> bool:
    return inst.op in MEMORY and inst.access.space is Space.SHARED


def _end(inst: Inst) -> int:
    return inst.access.offset + inst.span.size


def _require(b: Builder, group: list[Inst], below: int, has_ranks: bool) -> None:
    """`below` bytes before the block's own are the GPU's, and do not fault either."""
    start, last = min(inst.access.offset for inst in group), max(group, key=_end)
    b.site, slack = last.site, _end(last) - start - 1
    place = b.add(last.args[0], start + below)
    if has_ranks:  # a block that is not there has no pages
        place = b.and_(place, (1 << RANK_AT) - 1)
    room = b.sub(b.max_u(b.add(b.query(Query.SHARED_SIZE), below), slack), slack)
    if last.access.guarded:
        holds = b.or_(b.not_(last.args[-1]), b.compare(place, "ult", room))
        b.check(holds, Fault.BEYOND_SHARED)
    else:
        b.emit(Op.CHECK_BELOW, (), (place, room), Fault.BEYOND_SHARED)
