"""The passes, in order."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from softwarp.compiler import tools
from softwarp.compiler.llvm.machine import Effort, compile_text
from softwarp.compiler.llvm.module import emit_module
from softwarp.compiler.llvm.sites import SiteTable
from softwarp.compiler.options import Compilation, Optimisation
from softwarp.compiler.passes.clean import clean
from softwarp.compiler.passes.constants import propagate_constants
from softwarp.compiler.passes.flatten import flatten
from softwarp.compiler.passes.full_waves import clone_for_full_waves
from softwarp.compiler.passes.inline import inline
from softwarp.compiler.passes.join_calls import join_calls
from softwarp.compiler.passes.loops import shape_loops
from softwarp.compiler.passes.neighbours import join_neighbours
from softwarp.compiler.passes.outline import outline_accesses
from softwarp.compiler.passes.pairs import rebuild_pairs
from softwarp.compiler.passes.rewriting import reassigned
from softwarp.compiler.passes.rounding import round_without_mode
from softwarp.compiler.passes.scratch import interleave_stacks
from softwarp.compiler.passes.simplify import simplify
from softwarp.compiler.passes.spaces import lower_spaces
from softwarp.compiler.passes.specialise import specialise
from softwarp.compiler.passes.stack import lower_stack
from softwarp.compiler.passes.streams import mark_streams
from softwarp.compiler.passes.sums import defer_sums
from softwarp.compiler.passes.tables import split_table_loads
from softwarp.compiler.passes.waits import isolate_waits
from softwarp.compiler.passes.warp_loop import loop_over_warps
from softwarp.compiler.passes.webs import split_webs
from softwarp.compiler.vectorise import vectorise
from softwarp.ir.printer import format_program
from softwarp.ir.verifier import InvalidIR, verify

Pass = Callable[[Compilation], None]

_TIDY: list[tuple[str, Pass, Optimisation | None]] = [
    ("webs", split_webs, None),
    ("simplify", simplify, Optimisation.SIMPLIFY),
    ("clean", clean, None),
]

# Each pass, with the switch that leaves it out.
PASSES: list[tuple[str, Pass, Optimisation | None]] = [
    # Per thread.
    ("mark", tools.mark, None),
    ("stack", lower_stack, None),
    ("clean", clean, None),
    ("inline", inline, Optimisation.INLINE),
    ("count", tools.count, None),
    ("join-calls", join_calls, None),
    ("specialise", specialise, None),
    ("constants", propagate_constants, Optimisation.CONSTANTS),
    ("pairs", rebuild_pairs, Optimisation.PAIRS),
    *_TIDY,
    ("full-waves", clone_for_full_waves, Optimisation.CLONE),
    ("constants", propagate_constants, Optimisation.CONSTANTS),
    ("outline", outline_accesses, Optimisation.OUTLINE),
    ("spaces", lower_spaces, None),
    ("watch", tools.watch, None),
    ("scratch", interleave_stacks, None),
    ("flatten", flatten, Optimisation.FLATTEN),
    ("rounding", round_without_mode, Optimisation.ROUNDING),
    *_TIDY,
    ("tables", split_table_loads, Optimisation.TABLES),
    ("neighbours", join_neighbours, Optimisation.NEIGHBOURS),
    ("sums", defer_sums, Optimisation.SUMS),
    ("streams", mark_streams, Optimisation.PREFETCH),
    ("loops", shape_loops, None),
    ("waits", isolate_waits, None),
    ("vectorise", vectorise, None),
    # Per warp.
    ("clean", clean, None),
    ("warp-loop", loop_over_warps, None),
]


# LLVM's time grows faster than a program's operations, and than its blocks times its variables.
_MOST_OPERATIONS = 20_000
_MOST_JOINS = 400_000

STAGES = (
    "input",
    *dict.fromkeys(name for name, _, _ in PASSES),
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

    def after(stage: str) -> None:
        show(stage, lambda: format_program(program))
        if options.verify:
            try:
                verify(program)
            except InvalidIR as error:
                raise InvalidIR(f"after {stage}: {error}") from None

    after("input")
    for name, run, switch in PASSES:
        if switch is None or compilation.enabled(switch):
            run(compilation)
            after(name)
    effort = _affordable_effort(compilation)
    text, back_end = emit_module(compilation, sites), compilation.enabled(Optimisation.BACK_END)
    back_end &= effort is not Effort.NONE or program.kernel.size <= _MOST_OPERATIONS
    with watch(len(text)):
        return compile_text(text, options.target, effort=effort, back_end=back_end, show=show)


def _affordable_effort(compilation: Compilation) -> Effort:
    functions = compilation.program.functions
    joins = sum(len(function.blocks) * len(reassigned(function)) for function in functions)
    if joins > _MOST_JOINS or not compilation.enabled(Optimisation.LLVM):
        return Effort.NONE
    small = sum(function.size for function in functions) <= _MOST_OPERATIONS
    return Effort.FULL if small else Effort.REGISTERS
