"""What counts as a branch. A wave's lanes part where EXEC narrows, and never at a jump."""

import re

from softwarp.gcn3.awaiting import Use
from softwarp.gcn3.instruction import Instruction
from softwarp.gcn3.instructions import translate_instruction
from softwarp.gcn3.instructions.context import Context
from softwarp.gcn3.operands import EXEC
from softwarp.ir.library import threads

_JUMPS = re.compile(r"s_branch|s_cbranch_(scc|vcc).*")
_NARROWS = re.compile(r"s_and_saveexec_b64|v_cmpx_.*")


def trace_instruction(context: Context, ins: Instruction) -> Use:
    b, wave, before = context.b, context.wave, context.wave.active
    threads.step(b, among=before)
    use = Use(ins, b.block.insts[-1], set(), set())
    wave.read_numbers, wave.written_numbers = use.read, use.written
    if _JUMPS.fullmatch(ins.mnemonic):
        threads.fork(b, among=before)
    translate_instruction(context, ins)
    masks = ins.mnemonic in ("s_and_b64", "s_andn2_b64") and ins.operands[0].register == EXEC
    if masks or _NARROWS.fullmatch(ins.mnemonic):
        threads.fork(b, wave.active, among=before)
    return use
