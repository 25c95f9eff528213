"""From a program's IR to a shared object."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from softwarp.abi.kernels import ENTRY_SYMBOL
from softwarp.abi.protocol import CodeManifest
from softwarp.abi.requests import Compile, Locate
from softwarp.compiler.analysis.rivals import rival_widths
from softwarp.compiler.llvm.machine import find_target
from softwarp.compiler.llvm.sites import SiteTable
from softwarp.compiler.machine_code import STAGES, compile_program
from softwarp.compiler.options import Compilation, Optimisation, Options
from softwarp.ir import Program, Site
from softwarp.toolchain import host
from softwarp.worker.compilations import check_names, communicates, manifest_of, options_of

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
    check_names("SOFTWARP_PRINT_AFTER", request.switches["print_after"], [*STAGES, "all"])
    return options_of(request, find_target(request.switches["cpu"]))


def _build(compilation: Compilation, printed: list[str], sites: SiteTable | None = None) -> bytes:
    watch = _deadline if compilation.enabled(Optimisation.OPTIMISE_MACHINE_CODE) else nullcontext
    return host.link_kernel(compile_program(compilation, printed.append, watch, sites))


def compile_kernel(program: Program, request: Compile) -> tuple[CodeManifest, bytes, Compilation]:
    compilation, printed = Compilation(program, _options(request)), list[str]()
    is_communicating = compilation.options.profile and communicates(program)
    code = _build(compilation, printed)
    manifest = manifest_of(compilation, is_communicating, "\n".join(printed))
    manifest["rivals"] = rival_widths(compilation)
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
