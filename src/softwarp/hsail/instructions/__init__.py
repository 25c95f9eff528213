"""What each HSAIL instruction means, one file for each family."""

from softwarp.hsail import entries as e
from softwarp.hsail.body import Body
from softwarp.hsail.instructions import (  # noqa: F401 - importing them registers their handlers
    amd,
    atomics,
    control,
    conversion,
    dispatch,
    floating,
    images,
    integer,
    memory,
    movement,
    synchronisation,
)
from softwarp.hsail.instructions.exceptions import Policy
from softwarp.hsail.instructions.operation import Operation
from softwarp.hsail.instructions.registry import FOR_FLOATS, HANDLERS, REFUSALS
from softwarp.ir.library import threads


def translate_instruction(body: Body, policy: Policy, instruction: e.Instruction) -> None:
    op, opcode = Operation(body, policy, instruction), instruction.opcode
    if opcode in REFUSALS:
        raise op.refusal(REFUSALS[opcode])
    if body.kernel.tracing:
        threads.step(op.b)
    on_floats = op.type.family == "f" and opcode in FOR_FLOATS
    (FOR_FLOATS if on_floats else HANDLERS)[opcode](op)
    policy.signal(op.b, op.raised)
