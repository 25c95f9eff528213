"""The passes, in order."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from softwarp.compiler import tools
from softwarp.compiler.llvm.machine import Effort, compile_text
from softwarp.compiler.llvm.module import emit_module
from softwarp.compiler.llvm.sites import SiteTable
from softwarp.compiler.options import Compilation, Optimisation
from softwarp.compiler.passes.avoid_rounding_modes import avoid_rounding_modes
from softwarp.compiler.passes.canonicalise_nans import canonicalise_nans
from softwarp.compiler.passes.check_alignments import check_alignments
from softwarp.compiler.passes.check_shared_bounds import check_shared_bounds
from softwarp.compiler.passes.choose_layout import choose_layout
from softwarp.compiler.passes.clone_full_wave_body import clone_full_wave_body
from softwarp.compiler.passes.defer_atomic_adds import defer_atomic_adds
from softwarp.compiler.passes.flatten_branches import flatten_branches
from softwarp.compiler.passes.inline_calls import inline_calls
from softwarp.compiler.passes.insert_loop_latches import insert_loop_latches
from softwarp.compiler.passes.interleave_stacks import interleave_stacks
from softwarp.compiler.passes.isolate_waits import isolate_waits
from softwarp.compiler.passes.join_register_pairs import join_register_pairs
from softwarp.compiler.passes.loop_over_warps import loop_over_warps
from softwarp.compiler.passes.lower_address_spaces import lower_address_spaces
from softwarp.compiler.passes.lower_stack import lower_stack
from softwarp.compiler.passes.mark_grid_stride_accesses import mark_grid_stride_accesses
from softwarp.compiler.passes.merge_adjacent_accesses import merge_adjacent_accesses
from softwarp.compiler.passes.merge_waiting_callees import merge_waiting_callees
from softwarp.compiler.passes.outline_accesses import outline_accesses
from softwarp.compiler.passes.propagate_constants import propagate_constants
from softwarp.compiler.passes.remove_dead_code import remove_dead_code
from softwarp.compiler.passes.rewriting import reassigned
from softwarp.compiler.passes.simplify_instructions import simplify_instructions
from softwarp.compiler.passes.split_live_ranges import split_live_ranges
from softwarp.compiler.passes.split_table_loads import split_table_loads
from softwarp.compiler.vectorise import vectorise_functions
from softwarp.ir.printer import format_program
from softwarp.ir.verifier import InvalidIR, verify


class Pass(NamedTuple):
    run: Callable[[Compilation], None]
    switch: Optimisation | None = None  # the pass is left out if this is turned off

    @property
    def name(self) -> str:
        return self.run.__name__


_TIDY = [
    Pass(split_live_ranges),
    Pass(simplify_instructions, Optimisation.SIMPLIFY_INSTRUCTIONS),
    Pass(remove_dead_code),
]

PASSES = [
    # Per thread.
    Pass(tools.mark_accesses),
    Pass(canonicalise_nans),
    Pass(tools.note_lifetimes),
    Pass(lower_stack),
    Pass(remove_dead_code),
    Pass(inline_calls, Optimisation.INLINE_CALLS),
    Pass(tools.count_steps),
    Pass(tools.note_synchronisation),
    Pass(merge_waiting_callees),
    Pass(choose_layout),
    Pass(propagate_constants, Optimisation.PROPAGATE_CONSTANTS),
    Pass(join_register_pairs, Optimisation.JOIN_REGISTER_PAIRS),
    *_TIDY,
    Pass(clone_full_wave_body, Optimisation.CLONE_UNMASKED_CODE),
    Pass(propagate_constants, Optimisation.PROPAGATE_CONSTANTS),
    Pass(outline_accesses, Optimisation.OUTLINE_ACCESSES),
    Pass(lower_address_spaces),
    Pass(tools.watch_accesses),
    Pass(interleave_stacks),
    Pass(flatten_branches, Optimisation.FLATTEN_BRANCHES),
    Pass(avoid_rounding_modes, Optimisation.AVOID_ROUNDING_MODES),
    *_TIDY,
    Pass(split_table_loads, Optimisation.SPLIT_TABLE_LOADS),
    Pass(merge_adjacent_accesses, Optimisation.MERGE_ADJACENT_ACCESSES),
    Pass(defer_atomic_adds, Optimisation.DEFER_ATOMIC_ADDS),
    Pass(mark_grid_stride_accesses, Optimisation.PREFETCH_MEMORY),
    Pass(check_alignments),
    Pass(check_shared_bounds),
    Pass(insert_loop_latches),
    Pass(isolate_waits),
    Pass(vectorise_functions),
    # Per warp.
    Pass(remove_dead_code),
    Pass(loop_over_warps),
]


# LLVM's time grows faster than a program's operations, and than its blocks times its variables.
_MOST_OPERATIONS = 20_000
_MOST_JOINS = 400_000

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
    back_end &= effort is not Effort.NONE or program.kernel.size <= _MOST_OPERATIONS
    with watch(len(text)):
        return compile_text(text, options.target, effort=effort, back_end=back_end, show=show)


def run_passes(
    compilation: Compilation, passes: Iterable[Pass], after: Callable[[str], None]
) -> None:
    """Runs those that are not turned off. `after` is told of the input, and then of each."""

    def finish(stage: str) -> None:
        after(stage)
        if compilation.options.verify:
            try:
                verify(compilation.program)
            except InvalidIR as error:
                raise InvalidIR(f"after {stage}: {error}") from None

    finish("input")
    for each in passes:
        if each.switch is None or compilation.enabled(each.switch):
            each.run(compilation)
            finish(each.name)


def _affordable_effort(compilation: Compilation) -> Effort:
    functions = compilation.program.functions
    joins = sum(len(function.blocks) * len(reassigned(function)) for function in functions)
    if joins > _MOST_JOINS or not compilation.enabled(Optimisation.OPTIMISE_LLVM_IR):
        return Effort.NONE
    small = sum(function.size for function in functions) <= _MOST_OPERATIONS
    return Effort.FULL if small else Effort.REGISTERS
