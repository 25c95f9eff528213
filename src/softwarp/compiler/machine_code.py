"""From per-thread IR to an object file."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from softwarp.compiler.llvm.machine import Effort, compile_text
from softwarp.compiler.llvm.module import emit_module
from softwarp.compiler.llvm.sites import SiteTable
from softwarp.compiler.options import Compilation, Optimisation
from softwarp.compiler.passes.rewriting import reassigned
from softwarp.compiler.pipeline import PASSES
from softwarp.compiler.policy import MOST_OPTIMISED_JOINS, MOST_OPTIMISED_OPERATIONS
from softwarp.compiler.running import run_passes
from softwarp.ir.printer import format_program

STAGES = (
    "input",
    *dict.fromkeys(each.name for each in PASSES),
    "llvm",
    "llvm-optimised",
    "assembly",
)


def compile_program(
    compilation: Compilation,
    report: Callable[[str], None],
    watch: Callable[[int], AbstractContextManager[object]] = nullcontext,
    sites: SiteTable | None = None,
) -> bytes:
    """An object file. `report` receives the text that `print_after` asks for.

    LLVM runs inside `watch`, which is told the length of its input. With `sites`, the code is the
    same, but has a table of lines.
    """
    options, program = compilation.options, compilation.program

    def show(stage: str, text: Callable[[], str]) -> None:
        if options.print_after & {stage, "all"}:
            report(f"; after {stage}\n{text()}")

    run_passes(compilation, PASSES, lambda stage: show(stage, lambda: format_program(program)))
    effort = _affordable_effort(compilation)
    text, back_end = (
        emit_module(compilation, sites),
        compilation.enabled(Optimisation.OPTIMISE_MACHINE_CODE),
    )
    back_end &= effort is not Effort.NONE or program.kernel.size <= MOST_OPTIMISED_OPERATIONS
    with watch(len(text)):
        return compile_text(text, options.target, effort=effort, back_end=back_end, show=show)


def _affordable_effort(compilation: Compilation) -> Effort:
    functions = compilation.program.functions
    joins = sum(len(function.blocks) * len(reassigned(function)) for function in functions)
    if joins > MOST_OPTIMISED_JOINS or not compilation.enabled(Optimisation.OPTIMISE_LLVM_IR):
        return Effort.NONE
    small = sum(function.size for function in functions) <= MOST_OPTIMISED_OPERATIONS
    return Effort.FULL if small else Effort.REGISTERS
