"""AMD's GCN3 instruction set, of the chips gfx801 to gfx803. Only the names here are public."""

from softwarp.gcn3.decoder import decode
from softwarp.gcn3.instruction import Instruction
from softwarp.gcn3.operands import Operand

__all__ = ["Instruction", "Operand", "decode"]
