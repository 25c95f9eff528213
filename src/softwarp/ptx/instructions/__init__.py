"""What each PTX instruction means, one file for each family."""

from softwarp.ir.library import threads
from softwarp.ir.tracing import Step
from softwarp.ptx.environment import Environment
from softwarp.ptx.instructions import (  # noqa: F401 - importing them registers their handlers
    asynchronous,
    atomics,
    bitwise,
    bulk_copies,
    caches,
    calls,
    clusters,
    comparison,
    control,
    conversion,
    floating,
    images,
    integer,
    matrix_movement,
    matrix_product,
    mbarriers,
    memory,
    movement,
    stack,
    synchronisation,
    tensor_memory,
    video,
    warp,
    warpgroups,
)
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import find_handler
from softwarp.ptx.syntax import Instruction
from softwarp.ptx.types import PRED


def translate_instruction(env: Environment, instruction: Instruction) -> None:
    ins = Operands(env, instruction)
    handler = find_handler(ins)
    b = env.b
    guard = None if instruction.guard is None else ins.read(instruction.guard, PRED)
    if env.gathering.tracing:
        threads.step(b)
        if ins.opcode == "bra":
            threads.fork(b, guard)
    if guard is None:
        handler(ins)
    else:
        with b.when(guard):
            if env.gathering.tracing and ins.opcode != "bra":
                threads.step(b, Step.ENABLED)
            handler(ins)
    ins.check_all_used()
