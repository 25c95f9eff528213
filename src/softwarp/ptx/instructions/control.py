"""Branches, and the ends of functions and threads."""

from softwarp.abi.kernels import Fault
from softwarp.ir import Op
from softwarp.ir.library import threads
from softwarp.ptx.environment import Environment
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.storage import Place
from softwarp.ptx.syntax import Name, Operand
from softwarp.ptx.types import U32


def leave_function(env: Environment) -> None:
    if env.is_kernel:
        env.b.end(Op.EXIT)
    else:
        env.b.end(Op.RETURN, env.function.results)


@handles("ret exit trap brkpt")
def leave(ins: Operands) -> None:
    ins.take(0)
    if ins.opcode == "brkpt" and ins.env.gathering.is_debugged:  # which stops here by itself
        return
    if ins.opcode == "ret":
        ins.flag("uni")
        leave_function(ins.env)
    elif ins.opcode == "exit":
        ins.b.end(Op.EXIT)
    else:
        ins.b.end(Op.TRAP, attr=Fault.TRAP)
    ins.b.block = ins.b.new_block()


@handles("pmevent")
def performance_event(ins: Operands) -> None:
    ins.flag("mask")
    ins.literal(ins.take(1)[0])


def labelled(ins: Operands, operand: Operand) -> Place:
    place = ins.lookup(operand) if isinstance(operand, Name) else None
    if not isinstance(place, Place):
        raise ins.error("an operand must be a label")
    return place


@handles("bra")
def branch(ins: Operands) -> None:
    ins.flag("uni")
    ins.b.jump(labelled(ins, ins.take(1)[0]).block)
    ins.b.block = ins.b.new_block()


@handles("brx.idx")
def indexed_branch(ins: Operands) -> None:
    ins.flag("uni")
    index, table = ins.take(2)
    names = labelled(ins, table).names
    if not isinstance(names, list):
        raise ins.error("the second operand must be the label of a `.branchtargets`")
    cases = {i: labelled(ins, Name(name)).block for i, name in enumerate(names)}
    if ins.env.gathering.tracing:
        threads.fork(ins.b, ins.read(index, U32))
    ins.b.switch(ins.read(index, U32), cases)
    ins.b.block = ins.b.new_block()
