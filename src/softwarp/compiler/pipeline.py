"""The passes that lead to compiled code, in order."""

from softwarp.compiler import tools
from softwarp.compiler.options import Optimisation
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
from softwarp.compiler.passes.mark_dense_accesses import mark_dense_accesses
from softwarp.compiler.passes.mark_grid_stride_accesses import mark_grid_stride_accesses
from softwarp.compiler.passes.mark_streamed_loads import mark_streamed_loads
from softwarp.compiler.passes.merge_adjacent_accesses import merge_adjacent_accesses
from softwarp.compiler.passes.merge_waiting_callees import merge_waiting_callees
from softwarp.compiler.passes.outline_accesses import outline_accesses
from softwarp.compiler.passes.propagate_constants import propagate_constants
from softwarp.compiler.passes.remove_dead_code import remove_dead_code
from softwarp.compiler.passes.share_quotients import share_quotients
from softwarp.compiler.passes.shorten_rows import shorten_rows
from softwarp.compiler.passes.simplify_instructions import simplify_instructions
from softwarp.compiler.passes.split_live_ranges import split_live_ranges
from softwarp.compiler.passes.split_table_loads import split_table_loads
from softwarp.compiler.running import Pass
from softwarp.compiler.vectorise import vectorise_functions

_TIDY = [
    Pass(split_live_ranges),
    Pass(simplify_instructions, Optimisation.SIMPLIFY_INSTRUCTIONS),
    Pass(remove_dead_code),
]

# Instrumented bytecode has these too, so that both tiers have the same probes.
UP_TO_PROBES = [
    Pass(tools.mark_accesses),
    Pass(tools.note_nans),
    Pass(tools.note_points),
    Pass(canonicalise_nans),
    Pass(tools.note_lifetimes),
    Pass(lower_stack),
    Pass(remove_dead_code),
    Pass(inline_calls, Optimisation.INLINE_CALLS),
    Pass(tools.count_steps),
    Pass(tools.note_engines),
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
]

PASSES = [
    # Per thread.
    *UP_TO_PROBES,
    Pass(interleave_stacks),
    Pass(flatten_branches, Optimisation.FLATTEN_BRANCHES),
    Pass(avoid_rounding_modes, Optimisation.AVOID_ROUNDING_MODES),
    *_TIDY,
    Pass(split_table_loads, Optimisation.SPLIT_TABLE_LOADS),
    Pass(merge_adjacent_accesses, Optimisation.MERGE_ADJACENT_ACCESSES),
    Pass(defer_atomic_adds, Optimisation.DEFER_ATOMIC_ADDS),
    Pass(mark_grid_stride_accesses, Optimisation.PREFETCH_MEMORY),
    Pass(mark_streamed_loads, Optimisation.PREFETCH_MEMORY),
    Pass(mark_dense_accesses, Optimisation.MARK_DENSE_ACCESSES),
    Pass(check_alignments),
    Pass(check_shared_bounds),
    Pass(share_quotients, Optimisation.SHARE_QUOTIENTS),
    Pass(shorten_rows, Optimisation.SHORTEN_ROWS),
    Pass(insert_loop_latches),
    Pass(isolate_waits),
    Pass(vectorise_functions),
    # Per warp.
    Pass(remove_dead_code),
    Pass(loop_over_warps),
]
