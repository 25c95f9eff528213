"""The few passes that lead to bytecode. They must be quick, since a first launch waits for them."""

from softwarp.compiler.bytecode.encoding import encode
from softwarp.compiler.bytecode.program import Bytecode
from softwarp.compiler.options import Compilation, Optimisation
from softwarp.compiler.passes.inline_calls import inline_waiting_calls
from softwarp.compiler.passes.insert_loop_latches import insert_loop_latches
from softwarp.compiler.passes.lower_address_spaces import lower_address_spaces
from softwarp.compiler.passes.lower_stack import lower_stack
from softwarp.compiler.passes.merge_waiting_callees import merge_waiting_callees
from softwarp.compiler.passes.remove_dead_code import remove_dead_code
from softwarp.compiler.passes.split_live_ranges import split_live_ranges
from softwarp.compiler.passes.widen_narrow_integers import widen_narrow_integers
from softwarp.compiler.running import Pass, run_passes

_FOR_ANY_BLOCK = [
    Pass(lower_stack),
    Pass(remove_dead_code),
    Pass(inline_waiting_calls, Optimisation.INLINE_CALLS),
    Pass(merge_waiting_callees),
    Pass(lower_address_spaces),
]
_LAST = [Pass(insert_loop_latches), Pass(widen_narrow_integers)]


def encode_program(compilation: Compilation) -> Bytecode:
    program, is_traced = compilation.program, compilation.options.is_traced
    if is_traced:
        from softwarp.compiler.pipeline import UP_TO_PROBES  # which takes a while to import

        passes = [*UP_TO_PROBES, Pass(remove_dead_code)]
    else:
        # Machine code reuses its registers, which would hide the loops that wait for a write.
        passes = _FOR_ANY_BLOCK + [Pass(split_live_ranges)] * program.lockstep
    run_passes(compilation, passes + _LAST, lambda stage: None)
    return encode(compilation, compilation.layout.lanes if is_traced else program.warp_size)
