"""What each PTX instruction means, one file for each family."""

from softwarp.ptx.environment import Environment
from softwarp.ptx.instructions import (  # noqa: F401 - importing them registers their handlers
    asynchronous,
    atomics,
    bitwise,
    comparison,
    control,
    conversion,
    floating,
    images,
    integer,
    matrix_movement,
    matrix_product,
    memory,
    movement,
    synchronisation,
    video,
    warp,
)
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import find_handler
from softwarp.ptx.syntax import Instruction
from softwarp.ptx.types import PRED


def translate_instruction(env: Environment, instruction: Instruction) -> None:
    ins = Operands(env, instruction)
    handler = find_handler(ins)
    if instruction.guard is None:
        handler(ins)
    else:
        with env.b.when(ins.read(instruction.guard, PRED)):
            handler(ins)
    ins.check_all_used()
