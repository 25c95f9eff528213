"""Turns scalar addresses into pointers, with as few clamps as the margins allow.

An address is mostly an array's start plus a few extended 32-bit terms. Those cannot carry it past
the margins, so only the start is clamped, and LLVM does that once and outside loops.
"""

from collections import defaultdict
from collections.abc import Sequence

from softwarp.abi.kernels import MAX_SCALE
from softwarp.compiler.llvm import context
from softwarp.compiler.llvm.code import Code, Term
from softwarp.ir import I64, Access, Const, Function, Inst, Op, Space, Value

_MOST_ADDED = MAX_SCALE << 32  # as much as a gather's index may add
_UNBOUNDED = 1 << 64
_DEEPEST = 8


class Pointers:
    """For one function. It must be told of each scalar sum as that is emitted."""

    def __init__(self, c: Code, function: Function) -> None:
        self.c = c
        self._writers: dict[Value, list[Inst]] = defaultdict(list)
        for inst in function.instructions():
            for dest in inst.dests:
                self._writers[dest].append(inst)
        self._magnitudes: dict[Value, int] = dict.fromkeys(function.params, _UNBOUNDED)
        self._sums: dict[Term, tuple[Inst, Sequence[Term]]] = {}

    def note_sum(self, inst: Inst, operands: Sequence[Term], total: Term) -> None:
        self._sums[total] = inst, operands

    def to(self, address: Term, access: Access) -> Term:
        added: list[Term] = []
        room = _MOST_ADDED
        while access.space is Space.GLOBAL and address in self._sums and len(added) < _DEEPEST:
            inst, operands = self._sums[address]
            size, small = min((self._magnitude(arg), i) for i, arg in enumerate(inst.args))
            if size > room:
                break
            added.append(operands[small])
            address, room = operands[1 - small], room - size
        place = context.pointer(self.c, address, access)
        for term in reversed(added):
            place = self.c.offset(place, term)
        return place

    def _magnitude(self, value: Value, depth: int = 0) -> int:
        """A bound on its distance from zero, whichever of its definitions gave it."""
        if isinstance(value, Const):
            return abs(value.signed)
        if value not in self._magnitudes:
            self._magnitudes[value] = _UNBOUNDED  # for a loop that leads back here
            if depth < _DEEPEST:
                results = (self._of_result(inst, depth + 1) for inst in self._writers[value])
                self._magnitudes[value] = max(results, default=_UNBOUNDED)
        return self._magnitudes[value]

    def _of_result(self, inst: Inst, depth: int) -> int:
        if inst.op in (Op.SEXT, Op.ZEXT) and inst.dest.type is I64:
            return 1 << inst.args[0].type.bits - (inst.op is Op.SEXT)
        if inst.op not in (Op.MOV, Op.ADD, Op.SUB, Op.MUL, Op.SHL):
            return _UNBOUNDED
        sizes = [self._magnitude(arg, depth) for arg in inst.args]
        if inst.op is Op.SHL:
            amount = inst.args[1]
            return sizes[0] << amount.bits % 64 if isinstance(amount, Const) else _UNBOUNDED
        return sizes[0] * sizes[1] if inst.op is Op.MUL else sum(sizes)
