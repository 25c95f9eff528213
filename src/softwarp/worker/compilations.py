"""What both tiers share: the options of a request, and the manifest of the result."""

from collections.abc import Collection

from softwarp.abi.kernels import Guards, Wait
from softwarp.abi.protocol import CodeManifest
from softwarp.abi.requests import Compile, Encode
from softwarp.abi.tools import STATEFUL_CHECKS
from softwarp.compiler.analysis.calls import polls
from softwarp.compiler.options import Compilation, Optimisation, Options, Target
from softwarp.errors import SettingsError
from softwarp.ir import Inst, Op, Program, Query, Space
from softwarp.ir.attributes import OF_CLUSTER
from softwarp.targets import target_of

_TELLING = frozenset({Op.QUERY, Op.SERVICE, Op.WAIT, Op.PARK})


def options_of(request: Compile | Encode, target: Target) -> Options:
    variant, switches = request.variant, request.switches
    return Options(
        target=target,
        disabled=turned_off(request),
        print_after=frozenset(switches["print_after"]),
        verify=switches["verify"],
        block=variant.block,
        max_grid_x=variant.max_grid_x,
        checks=variant.checks,
        profile=variant.profile,
        debugged=variant.debugged,
        guards=Guards(variant.guards),
        dynamic_stack=variant.dynamic_stack,
        gpu=target_of(variant.architecture),
        lanes=variant.lanes,
    )


def turned_off(request: Compile | Encode) -> frozenset[Optimisation]:
    variant, named = request.variant, request.switches["disabled"]
    check_names("SOFTWARP_DISABLE", named, [*Optimisation, "all"])
    off = set(Optimisation if "all" in named else map(Optimisation, named))
    if variant.is_traced:
        # Accesses that share one function could not be told apart in a report.
        off.add(Optimisation.OUTLINE_ACCESSES)
    if variant.checks & STATEFUL_CHECKS or variant.profile or variant.shuffled or variant.debugged:
        # These need a GPU's own warps, and gain too little from code that is only there for speed.
        off.add(Optimisation.RESHAPE_WARPS)
        off |= {Optimisation.CLONE_UNMASKED_CODE, Optimisation.PREFETCH_MEMORY}
    if variant.shuffled:
        off.add(Optimisation.BYPASS_SCHEDULER)
    if isinstance(request, Compile) and not request.llvm_optimises:
        off |= {Optimisation.OPTIMISE_LLVM_IR, Optimisation.OPTIMISE_MACHINE_CODE}
    return frozenset(off)


def check_names(variable: str, given: list[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise SettingsError(f"{variable} names {name!r}, which is none of: {', '.join(known)}")


def communicates(program: Program) -> bool:
    """As in `CodeManifest`. It is asked before any pass has run."""
    used = {arg for inst in program.instructions() for arg in inst.args}
    return any(
        polls(inst) and inst.access.space is not Space.SHARED and not used.isdisjoint(inst.dests)
        for inst in program.instructions()
    )


def _yields(inst: Inst) -> bool:
    if inst.op not in (Op.WAIT, Op.PARK):
        return False
    return (inst.waiting if inst.op is Op.WAIT else inst.parking.waiting).kind in (
        Wait.YIELD,
        Wait.STALL,
    )


def manifest_of(
    compilation: Compilation, is_communicating: bool, printed: str = ""
) -> CodeManifest:
    program, layout = compilation.program, getattr(compilation, "layout", None)
    special = [i for i in program.instructions() if i.op in _TELLING]
    queries = {inst.query for inst in special if inst.op is Op.QUERY}
    return CodeManifest(
        scheduling=int(compilation.scheduling),
        yields=any(map(_yields, special)),
        warps=layout.warps if layout else 0,
        lanes=layout.lanes if layout else program.warp_size,
        rivals=[],
        full_mask=layout.full_mask if layout else (1 << program.warp_size) - 1,
        stack_size=compilation.stack_size,
        has_own_stacks=compilation.has_own_stacks,
        frame_size=compilation.frame_size,
        operations=sum(function.size for function in program.functions),
        uses_module_data=bool(queries & {Query.MODULE_DATA, Query.MANAGED_DATA}),
        uses_argument_address=Query.ARGUMENTS in queries,
        sees_cluster=not queries.isdisjoint(OF_CLUSTER),
        services=sorted({inst.service for inst in special if inst.op is Op.SERVICE}),
        printed=printed,
        communicates=is_communicating,
    )
