"""From a program's IR to a shared object."""

import signal
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext

from softwarp.abi.kernels import ENTRY_SYMBOL, Guards
from softwarp.abi.protocol import CodeManifest
from softwarp.abi.requests import Compile, Locate
from softwarp.abi.tools import STATEFUL_CHECKS
from softwarp.compiler.analysis.calls import polls
from softwarp.compiler.llvm.machine import find_target
from softwarp.compiler.llvm.sites import SiteTable
from softwarp.compiler.options import OFF_WHEN_HASTY, Compilation, Optimisation, Options
from softwarp.compiler.pipeline import STAGES, compile_program
from softwarp.errors import SettingsError
from softwarp.ir import Op, Program, Query, Site, Space
from softwarp.targets import target_of
from softwarp.toolchain import host

# Several times what LLVM usually takes.
_BASE_SECONDS, _SECONDS_PER_BYTE = 3, 15e-6


@contextmanager
def _deadline(size: int) -> Iterator[None]:
    """Kills this process if LLVM runs for too long, as its optimisers can loop without end.

    The runtime then asks a new process to compile without them.
    """
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, _BASE_SECONDS + _SECONDS_PER_BYTE * size)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _options(request: Compile) -> Options:
    variant, switches = request.variant, request.switches
    off = _turned_off(request)
    _check_names("SOFTWARP_PRINT_AFTER", switches["print_after"], [*STAGES, "all"])
    return Options(
        target=find_target(switches["cpu"]),
        disabled=off,
        print_after=frozenset(switches["print_after"]),
        verify=switches["verify"],
        block=variant.block,
        max_grid_x=variant.max_grid_x,
        checks=variant.checks,
        profile=variant.profile,
        guards=Guards(variant.guards),
        dynamic_stack=variant.dynamic_stack,
        gpu=target_of(variant.architecture),
    )


def _turned_off(request: Compile) -> frozenset[Optimisation]:
    variant, named = request.variant, request.switches["disabled"]
    _check_names("SOFTWARP_DISABLE", named, [*Optimisation, "all"])
    off = set(Optimisation if "all" in named else map(Optimisation, named))
    if variant.checks or variant.profile:
        # Accesses that share one function could not be told apart in a report.
        off.add(Optimisation.OUTLINE_ACCESSES)
    if variant.checks & STATEFUL_CHECKS or variant.profile or variant.shuffled:
        # These need a GPU's own warps, and gain too little from code that is only there for speed.
        off.add(Optimisation.RESHAPE_WARPS)
        off |= {Optimisation.CLONE_UNMASKED_CODE, Optimisation.PREFETCH_MEMORY}
    if variant.hasty:
        off |= OFF_WHEN_HASTY
    if variant.shuffled:
        off.add(Optimisation.BYPASS_SCHEDULER)
    if not request.llvm_optimises:
        off |= {Optimisation.OPTIMISE_LLVM_IR, Optimisation.OPTIMISE_MACHINE_CODE}
    return frozenset(off)


def _build(compilation: Compilation, printed: list[str], sites: SiteTable | None = None) -> bytes:
    watch = _deadline if compilation.enabled(Optimisation.OPTIMISE_MACHINE_CODE) else nullcontext
    return host.link_kernel(compile_program(compilation, printed.append, watch, sites))


def _communicates(program: Program) -> bool:
    used = {arg for inst in program.instructions() for arg in inst.args}
    return any(
        polls(inst) and inst.access.space is not Space.SHARED and not used.isdisjoint(inst.dests)
        for inst in program.instructions()
    )


def compile_kernel(program: Program, request: Compile) -> tuple[CodeManifest, bytes, Compilation]:
    compilation, printed = Compilation(program, _options(request)), list[str]()
    communicates = compilation.options.profile and _communicates(program)
    code = _build(compilation, printed)
    queries = {inst.query for inst in program.instructions() if inst.op is Op.QUERY}
    manifest = CodeManifest(
        scheduled=compilation.scheduled,
        warps=compilation.layout.warps,
        lanes=compilation.layout.lanes,
        full_mask=compilation.layout.full_mask,
        stack_size=compilation.stack_size,
        scratch_size=compilation.scratch_size,
        frame_size=compilation.frame_size,
        uses_module_data=bool(queries & {Query.MODULE_DATA, Query.MANAGED_DATA}),
        uses_argument_address=Query.ARGUMENTS in queries,
        services=sorted({i.service for i in program.instructions() if i.op is Op.SERVICE}),
        printed="\n".join(printed),
        communicates=communicates,
    )
    return manifest, code, compilation


def locate(program: Program, request: Locate) -> Site | None:
    """The innermost site among the calls in the request's trace.

    Tables of lines slow LLVM down, so the kernel is compiled with one only once it has failed.
    """
    from softwarp.worker.elf import Elf

    sites = SiteTable()
    twin = Elf(_build(Compilation(program, _options(request.build)), [], sites))
    if twin.section(".text") != Elf(bytes.fromhex(request.code)).section(".text"):
        return None
    by_number, entry = list(sites.numbers), twin.address_of(ENTRY_SYMBOL)
    return next(
        filter(None, (by_number[twin.line_at(entry + distance)] for distance in request.trace)),
        None,
    )


def _check_names(variable: str, given: list[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise SettingsError(f"{variable} names {name!r}, which is none of: {', '.join(known)}")
