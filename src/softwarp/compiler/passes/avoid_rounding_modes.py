"""Rounds a fused multiply-add downward without switching the CPU's mode, where that is exact.

NVIDIA's exponentials split off an integer with `fma.rm(saturate(x), scale, bias)`. While the result
is within a factor of two of the bias, their difference is exact, so a second multiply-add gives the
sign of the first one's rounding error.
"""

import math

from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import definitions, keep, rewrite
from softwarp.ir import Builder, Const, Function, Inst, Op, Rounding, Value


def avoid_rounding_modes(compilation: Compilation) -> None:
    for function in compilation.program.functions:
        _replace_in(function)


def _replace_in(function: Function) -> None:
    defined = definitions(function)

    def is_fraction(value: Value) -> bool:
        while (inst := defined.get(value)) and inst.op is Op.FLUSH:
            value = inst.args[0]
        return inst is not None and inst.op is Op.SATURATE

    def replace(b: Builder, inst: Inst) -> None:
        x, scale, bias = inst.args
        if not (
            inst.attr in (Rounding.DOWN, Rounding.ZERO)
            and isinstance(scale, Const)
            and isinstance(bias, Const)
            and max(2 * abs(scale.real), 1) <= bias.real < math.ldexp(1, 126)
            and is_fraction(x)
        ):
            keep(b, inst)
            return
        nearest = b.fma(x, scale, bias)
        error = b.bits(b.fma(x, scale, b.fsub(bias, nearest)))
        lowered = b.add(b.bits(nearest), b.ashr(error, error.type.bits - 1))
        b.assign(inst.dest, b.bitcast(lowered, inst.dest.type))

    rewrite(function, (Op.FMA,), replace)
