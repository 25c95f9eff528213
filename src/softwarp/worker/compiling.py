"""From a program's IR to a shared object."""

import signal
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from softwarp.abi.kernels import ENTRY_SYMBOL
from softwarp.abi.protocol import CodeManifest
from softwarp.abi.tools import STATEFUL_CHECKS
from softwarp.compiler.analysis.calls import polls
from softwarp.compiler.llvm.machine import find_target
from softwarp.compiler.llvm.sites import SiteTable
from softwarp.compiler.options import OFF_WHEN_HASTY, Compilation, Optimisation, Options
from softwarp.compiler.pipeline import STAGES, compile_program
from softwarp.errors import SettingsError
from softwarp.ir import Op, Program, Query, Site, Space
from softwarp.toolchain import host

# Several times what LLVM usually takes.
_BASE_SECONDS, _SECONDS_PER_BYTE = 3, 15e-6


@contextmanager
def _deadline(size: int) -> Iterator[None]:
    """LLVM's optimisers have loops without end. Then this process dies, and the runtime asks
    another to compile without them."""
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, _BASE_SECONDS + _SECONDS_PER_BYTE * size)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _options(
    block: list[int],
    max_grid_x: int,
    cpu: str,
    disabled: list[str],
    print_after: list[str],
    verify: bool,
    checks: int,
    profile: bool,
    hasty: bool,
    shuffled: bool,
) -> Options:
    _check_names("SOFTWARP_DISABLE", disabled, [*Optimisation, "all"])
    _check_names("SOFTWARP_PRINT_AFTER", print_after, [*STAGES, "all"])
    off = frozenset(Optimisation if "all" in disabled else map(Optimisation, disabled))
    if checks or profile:  # its shared accesses would have no place of their own
        off |= {Optimisation.OUTLINE_ACCESSES}
    if checks & STATEFUL_CHECKS or profile or shuffled:
        off |= {
            Optimisation.RESHAPE_WARPS,
            Optimisation.CLONE_UNMASKED_CODE,
            Optimisation.PREFETCH_MEMORY,
        }
    if hasty:
        off |= OFF_WHEN_HASTY
    if shuffled:
        off |= {Optimisation.BYPASS_SCHEDULER}
    x, y, z = block
    return Options(
        find_target(cpu),
        (x, y, z),
        max_grid_x,
        off,
        frozenset(print_after),
        verify,
        checks,
        profile,
    )


def _build(compilation: Compilation, printed: list[str], sites: SiteTable | None = None) -> bytes:
    watch = _deadline if compilation.enabled(Optimisation.OPTIMISE_MACHINE_CODE) else nullcontext
    return host.link_kernel(compile_program(compilation, printed.append, watch, sites))


def _communicates(program: Program) -> bool:
    used = {arg for inst in program.instructions() for arg in inst.args}
    return any(
        polls(inst) and inst.access.space is not Space.SHARED and not used.isdisjoint(inst.dests)
        for inst in program.instructions()
    )


def compile_kernel(program: Program, **options: Any) -> tuple[CodeManifest, bytes, Compilation]:
    compilation, printed = Compilation(program, _options(**options)), list[str]()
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
        uses_module_data=Query.MODULE_DATA in queries,
        uses_argument_address=Query.ARGUMENTS in queries,
        services=sorted({i.service for i in program.instructions() if i.op is Op.SERVICE}),
        printed="\n".join(printed),
        communicates=communicates,
    )
    return manifest, code, compilation


def locate(program: Program, code: bytes, trace: list[int], **options: Any) -> Site | None:
    """The innermost site among these distances from the entry of `code`.

    Tables of lines slow LLVM down, so the kernel is compiled with one only once it has failed.
    """
    from softwarp.worker.elf import Elf

    sites = SiteTable()
    twin = Elf(_build(Compilation(program, _options(**options)), [], sites))
    if twin.section(".text") != Elf(code).section(".text"):
        return None
    by_number, entry = list(sites.numbers), twin.address_of(ENTRY_SYMBOL)
    return next(
        filter(None, (by_number[twin.line_at(entry + distance)] for distance in trace)), None
    )


def _check_names(variable: str, given: list[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise SettingsError(f"{variable} names {name!r}, which is none of: {', '.join(known)}")
