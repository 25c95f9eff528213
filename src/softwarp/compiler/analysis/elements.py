"""Recognises a scalar address as an array's element. Only the array's start then needs clamping."""

from collections.abc import Mapping
from typing import NamedTuple

from softwarp.abi.kernels import MAX_SCALE
from softwarp.ir import I32, Const, Inst, Op, Value


class Element(NamedTuple):
    base: Value
    number: Value
    signed: bool
    scale: int


def as_element(address: Value, made: Mapping[Value, Inst]) -> Element | None:
    """`made` has the registers with one definition. The base must be an argument."""
    total = made.get(address)
    for base, offset in (total.args, total.args[::-1]) if total and total.op is Op.ADD else ():
        inst, scale = made.get(offset), 1
        if inst and inst.op in (Op.MUL, Op.SHL) and isinstance(factor := inst.args[1], Const):
            scale = factor.bits if inst.op is Op.MUL else 1 << factor.bits % 64
            inst = made.get(inst.args[0])
        is_index = inst and inst.op in (Op.SEXT, Op.ZEXT) and inst.args[0] in made
        if inst and is_index and base in made and made[base].op is Op.ARGUMENT:
            fits = inst.args[0].type is I32 and 0 < scale <= MAX_SCALE
            return Element(base, inst.args[0], inst.op is Op.SEXT, scale) if fits else None
    return None
