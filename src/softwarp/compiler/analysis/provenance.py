"""Which spaces a generic address may point into."""

from collections import defaultdict
from collections.abc import Collection

from softwarp.abi.kernels import SHARED_WINDOW
from softwarp.ir import I64, Const, Effect, Function, Inst, Op, Program, Query, Space, Value

# GLOBAL also stands for plain integers, and GENERIC for "any".
_ANY = Space.GENERIC
_APERTURES: dict[object, Space] = {"shared_aperture": Space.SHARED, "local_aperture": Space.LOCAL}


def windows_of(program: Program) -> set[Space]:
    """The spaces in which it makes generic addresses, by conversion or from apertures."""
    windows = {inst.space for inst in program.instructions() if inst.op is Op.TO_GENERIC}
    for offset, size, meaning in program.implicit:
        if meaning in _APERTURES and any(
            inst.attr is Query.ARGUMENTS
            or (
                inst.op is Op.ARGUMENT
                and offset - inst.dest.type.size < inst.offset < offset + size
            )
            for inst in program.instructions()
        ):
            windows.add(_APERTURES[meaning])
    return windows


class Provenance:
    def __init__(self, function: Function, windows: Collection[Space]) -> None:
        self._possible = (*sorted(windows), Space.GLOBAL)
        self._origin: dict[Value, Space] = dict.fromkeys(function.params, _ANY)
        if windows:
            self._solve([i for i in function.instructions() if any(d.type is I64 for d in i.dests)])

    def spaces(self, address: Value) -> tuple[Space, ...]:
        """The spaces that the address may be in. The global one comes last."""
        origin = self._origin_of(address) or _ANY
        return self._possible if origin is _ANY else (origin,)

    def _origin_of(self, value: Value) -> Space | None:
        if isinstance(value, Const):
            return Space.GLOBAL if abs(value.signed) < SHARED_WINDOW // 2 else _ANY
        return self._origin.get(value)

    def _solve(self, insts: list[Inst]) -> None:
        readers: dict[Value, list[Inst]] = defaultdict(list)
        for inst in insts:
            for arg in inst.args:
                readers[arg].append(inst)
        stale = insts[::-1]
        while stale:
            inst = stale.pop()
            found = self._result(inst)
            for dest in inst.dests if found else ():
                old = self._origin.get(dest)
                if found and old not in (found, _ANY):
                    self._origin[dest] = _ANY if old else found
                    stale += readers[dest]

    def _result(self, inst: Inst) -> Space | None:
        op = inst.op
        if op is Op.TO_GENERIC:
            return inst.space
        if op in (Op.ZEXT, Op.SEXT) or op.effect is Effect.FIXED:
            return Space.GLOBAL
        if op is Op.LOAD and inst.access.space is Space.ARGUMENT:
            return Space.GLOBAL
        if op not in (Op.MOV, Op.SELECT, Op.ADD, Op.SUB, Op.MUL, Op.SHL, Op.AND, Op.OR):
            return _ANY
        first, second = (self._origin_of(arg) for arg in (inst.args[-2:] * 2)[:2])
        if first is None or second is None:
            return None
        if op in (Op.MOV, Op.SELECT):
            return first if first is second else _ANY
        last = inst.args[1]
        small = isinstance(last, Const) and abs(last.signed) < (32 if op is Op.SHL else 1 << 31)
        if op in (Op.MUL, Op.SHL):
            return first if first is Space.GLOBAL and small else _ANY
        if op in (Op.AND, Op.OR):
            keeps_top = isinstance(last, Const) and small and (last.signed < 0) == (op is Op.AND)
            return first if keeps_top or first is second is Space.GLOBAL else _ANY
        if second is Space.GLOBAL:
            return first
        return second if op is Op.ADD and first is Space.GLOBAL else _ANY
