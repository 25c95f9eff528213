"""Does the arithmetic of integers below 32 bits in 32, which is all that the interpreter has.

It keeps such a value extended with zeros, so an operation that is right on those stays as it is.
"""

from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep, rewrite
from softwarp.ir import I32, Builder, Function, Inst, Op, Value

_SIGNED = {Op.MULHI_S, Op.DIV_S, Op.REM_S, Op.MIN_S, Op.MAX_S, Op.ASHR, Op.ICMP, Op.S_TO_FLOAT}
_SHIFTS = {Op.SHL, Op.LSHR, Op.ASHR}
_FROM_FLOAT = {Op.FLOAT_TO_S, Op.FLOAT_TO_U}
_AFFECTED = {
    Op.ADD, Op.SUB, Op.MUL, Op.MULHI_U, Op.DIV_U, Op.CLZ, Op.BIT_REVERSE,
    *_SIGNED, *_SHIFTS, *_FROM_FLOAT,
}  # fmt: skip


def widen_narrow_integers(compilation: Compilation) -> None:
    for function in compilation.program.functions:
        widen_in(function)


def widen_in(function: Function) -> None:
    rewrite(function, _AFFECTED, _replace)


def _replace(b: Builder, inst: Inst) -> None:
    op, dest = inst.op, inst.dests[0]
    narrow = (dest if op in _FROM_FLOAT else inst.args[0]).type
    if narrow.bits >= I32.bits or (op is Op.ICMP and inst.relation[0] != "s"):
        keep(b, inst)
    elif op in _FROM_FLOAT:
        wide = b.convert(op, inst.args[0], I32)
        if op is Op.FLOAT_TO_S:
            wide = b.max_s(b.min_s(wide, narrow.sign_bit - 1), -narrow.sign_bit)
        b.assign(
            dest, b.resize(wide if op is Op.FLOAT_TO_S else b.min_u(wide, narrow.ones), narrow)
        )
    else:
        args = [b.resize(arg, I32, signed=op in _SIGNED) for arg in inst.args]
        if op in (Op.ICMP, Op.S_TO_FLOAT):
            b.emit(op, inst.dests, args, inst.attr)
        else:
            b.assign(dest, b.resize(_in_low_bits(b, op, args, narrow.bits), narrow))


def _in_low_bits(b: Builder, op: Op, args: list[Value], bits: int) -> Value:
    if op in _SHIFTS:
        return b.apply(op, args[0], b.and_(args[1], bits - 1))
    if op in (Op.MULHI_S, Op.MULHI_U):
        return b.lshr(b.mul(*args), bits)
    if op is Op.CLZ:
        return b.sub(b.apply(op, *args), I32.bits - bits)
    if op is Op.BIT_REVERSE:
        return b.lshr(b.apply(op, *args), I32.bits - bits)
    return b.apply(op, *args)
