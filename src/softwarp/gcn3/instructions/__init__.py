"""What each GCN3 instruction means, one file for each family."""

from softwarp.gcn3.instruction import Instruction
from softwarp.gcn3.instructions import (  # noqa: F401 - importing them registers their handlers
    buffers,
    comparison,
    control,
    conversion,
    data_share,
    division,
    floating,
    integer,
    lanes,
    memory,
    scalar,
)
from softwarp.gcn3.instructions.context import Context, Operation
from softwarp.gcn3.instructions.registry import find_handler
from softwarp.gcn3.instructions.vector import Vector
from softwarp.gcn3.operands import LDS_DIRECT


def translate_instruction(context: Context, ins: Instruction) -> None:
    op = (Vector if ins.format.startswith("VOP") else Operation)(context, ins)
    found = find_handler(ins.mnemonic)
    if isinstance(found, str):
        raise op.refusal(found)
    if ins.flaw:
        raise op.refusal(ins.flaw)
    if ins.fields.get("tfe"):
        raise op.refusal("partly resident memory is not supported")
    if any(operand.register == LDS_DIRECT for operand in ins.operands):
        raise op.refusal("`lds_direct` is for graphics")
    handler, groups = found
    handler(op, *groups)
