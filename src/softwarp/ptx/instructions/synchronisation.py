"""Barriers between the warps of a block."""

from softwarp.abi.kernels import BARRIERS, Wait
from softwarp.ir import I1, I32, Const, Op, Reg, Waiting
from softwarp.ir.library import threads
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.types import PRED, U32


@handles("bar barrier")
def barrier(ins: Operands) -> None:
    b = ins.b
    ins.flag("cta")
    is_aligned = ins.opcode == "bar" or ins.flag("aligned")
    mode = ins.choice("sync arrive red")
    operands = ins.take(*{"sync": (1, 2), "arrive": (2,), "red": (3, 4)}[mode])
    vote = ins.read(operands[-1], PRED) if mode == "red" else Const(I1, 0)
    name, *count = (ins.read(x, U32) for x in (operands[1:-1] if mode == "red" else operands))
    if isinstance(name, Const) and name.bits >= BARRIERS:
        raise ins.error(f"a barrier's number must be below {BARRIERS}")
    args = (name, count[0] if count else Const(I32, 0), vote)
    waiting = Waiting(Wait.ARRIVE if mode == "arrive" else Wait.BARRIER, is_aligned=is_aligned)
    if mode != "red":
        b.emit(Op.WAIT, (), args, waiting)
        return
    in_favour, voters = Reg(I32), Reg(I32)
    b.emit(Op.WAIT, (in_favour, voters), args, waiting)
    reduction = ins.choice("popc and or")
    if reduction == "popc":
        ins.result(in_favour, ins.type("u32"))
    elif reduction == "and":
        ins.result(b.compare(in_favour, "eq", voters), ins.type("pred"))
    else:
        ins.result(b.compare(in_favour, "ne", 0), ins.type("pred"))


@handles("nanosleep")
def sleep(ins: Operands) -> None:
    """The specification allows any duration from zero, so this only lets others run."""
    ins.read(ins.take(1)[0], ins.type("u32"))
    threads.give_way(ins.b)
