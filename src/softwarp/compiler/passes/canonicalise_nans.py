"""Replaces each CANONICALISE by code at those places where the bits of its result can be seen.

Most results only feed more arithmetic, to which all NaNs are alike. So a register *owes* the
replacement until it is stored, converted or taken apart. One that sometimes holds a mere copy,
whose bits must stay, has a flag that says whether it owes.
"""

from collections import defaultdict
from collections.abc import Iterable

from softwarp.abi.kernels import Service
from softwarp.compiler.options import Compilation, Optimisation
from softwarp.compiler.passes.rewriting import finish, keep, prepend, rewrite
from softwarp.ir import F32, I1, Builder, Const, Function, Inst, Op, Reg, Value
from softwarp.ir.graph import postorder
from softwarp.ir.library.formats import NATIVE, with_canonical_nan

_COPYING = frozenset({Op.MOV, Op.BITCAST, Op.SELECT, Op.FLUSH})
_CHANGING_SIGN = frozenset({Op.FNEG, Op.FABS})
_BLIND = frozenset(
    {
        Op.FADD, Op.FSUB, Op.FMUL, Op.FDIV, Op.FMA, Op.FSQRT, Op.FMIN, Op.FMAX, Op.FROUND, Op.FCMP,
        Op.SATURATE, Op.FLOAT_TO_S, Op.FLOAT_TO_U, Op.FLOAT_TO_HALF, Op.CANONICALISE,
    }
)  # fmt: skip
_NEVER_NAN = frozenset({Op.S_TO_FLOAT, Op.U_TO_FLOAT, Op.SATURATE})


def canonicalise_nans(compilation: Compilation) -> None:
    for function in compilation.program.functions:
        if not compilation.enabled(Optimisation.DEFER_CANONICAL_NANS):
            rewrite(function, (Op.CANONICALISE,), _at_once)
        elif any(inst.op is Op.CANONICALISE for inst in function.instructions()):
            _Deferral(function).rewrite()


def _at_once(b: Builder, inst: Inst) -> None:
    b.assign(inst.dest, with_canonical_nan(b, *inst.args))


def _is_blind(inst: Inst) -> bool:
    return inst.op in _BLIND or inst.attr is Service.MULTIPLY_IN_WARPGROUP


def _is_number(value: Const) -> bool:
    return value.bits & NATIVE[F32].nan <= NATIVE[F32].infinity


def _closure(start: Iterable[Value], edges: dict[Value, list[Value]]) -> set[Value]:
    return set(postorder(start, lambda value: edges.get(value, ())))


class _Deferral:
    def __init__(self, function: Function) -> None:
        self.function = function
        copies: dict[Value, list[Value]] = defaultdict(list)
        origins: dict[Value, list[Value]] = defaultdict(list)
        owing: list[Value] = []
        exact: list[Value] = [*function.params]
        seen: list[Value] = []
        for inst in function.instructions():
            if inst.op in _COPYING:
                for source in inst.args[inst.op is Op.SELECT :]:
                    if isinstance(source, Reg):
                        copies[source].append(inst.dest)
                        origins[inst.dest].append(source)
                    elif not _is_number(source):
                        exact.append(inst.dest)
                continue
            if inst.op in _CHANGING_SIGN:
                origins[inst.dest] += inst.args
            elif not _is_blind(inst):
                seen += inst.args
            if inst.op not in _NEVER_NAN:
                (owing if inst.op is Op.CANONICALISE else exact).extend(inst.dests)
        self.seen = _closure(seen, origins)
        self.owing = _closure(owing, copies) & self.seen
        self.flags = {reg: Reg(I1, "owes") for reg in self.owing & _closure(exact, copies)}

    def owes(self, value: Value) -> Value:
        return self.flags.get(value) or Const(I1, int(value in self.owing))

    def rewrite(self) -> None:
        rewrite(self.function, frozenset(Op), self._replace)
        if given := [param for param in self.function.params if param in self.flags]:
            b = prepend(self.function)
            for param in given:
                b.assign(self.flags[param], 0)
            finish(b)

    def _replace(self, b: Builder, inst: Inst) -> None:
        owes: Value = Const(I1, int(inst.op is Op.CANONICALISE))
        if inst.op is Op.CANONICALISE:
            inst.op = Op.MOV
        elif inst.op is Op.SELECT and inst.dest in self.flags:
            owes = b.select(inst.args[0], *map(self.owes, inst.args[1:]))
        elif inst.op in _COPYING:
            owes = self.owes(inst.args[0])
        elif self._sees(inst):
            inst.args = tuple(self._settled(b, arg) for arg in inst.args)
        for dest in inst.dests:
            if dest in self.flags:
                b.assign(self.flags[dest], owes)
        keep(b, inst)

    def _sees(self, inst: Inst) -> bool:
        return inst.dest in self.seen if inst.op in _CHANGING_SIGN else not _is_blind(inst)

    def _settled(self, b: Builder, value: Value) -> Value:
        return with_canonical_nan(b, value, self.flags.get(value)) if value in self.owing else value
