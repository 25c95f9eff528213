"""What the low bits of each address depend on, so that few alignments need a test."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from softwarp.compiler.analysis.shapes import Affine, known_bits, trailing_zeros
from softwarp.ir import Attribute, Const, Effect, Function, Inst, Op, Query, Reg, Type, Value
from softwarp.ir.graph import postorder, reverse_postorder

_BITS = 5  # no access needs more than 32 bytes
_ALIGNED = (Query.MODULE_DATA, Query.MANAGED_DATA, Query.ARGUMENTS)


class Fixed(NamedTuple):
    """A value that can be computed anywhere, such as an argument."""

    op: Op
    type: Type
    attr: Attribute


class Residue(NamedTuple):
    """The value is `root + low` in so many of its lowest bits."""

    root: Fixed | Reg | None
    bits: int
    low: int = 0


_UNKNOWN = Residue(None, 0)


def _residue(root: Fixed | Reg | None, bits: int, low: int) -> Residue:
    bits = min(bits, _BITS)
    return Residue(root, bits, low % (1 << bits)) if bits else _UNKNOWN


def _join(a: Residue, b: Residue) -> Residue:
    agreed = trailing_zeros(a.low ^ b.low, min(a.bits, b.bits))
    return _residue(a.root, agreed, a.low) if a.root == b.root else _UNKNOWN


def _result(inst: Inst, args: list[Residue]) -> Residue:
    op, a, b = inst.op, args[0], args[-1]
    if op is Op.SELECT:
        return _join(args[1], b)
    if min(value.type.bits for value in (*inst.args, inst.dest)) < _BITS:
        return _UNKNOWN
    if op in (Op.MOV, Op.ZEXT, Op.SEXT, Op.TRUNC, Op.JOIN):
        return a
    if (op is Op.ADD and not (a.root and b.root)) or (op is Op.SUB and not b.root):
        low = a.low + b.low if op is Op.ADD else a.low - b.low
        return _residue(a.root or b.root, min(a.bits, b.bits), low)
    known = [
        Affine(known=value.type.bits, low=value.bits)
        if isinstance(value, Const)
        else Affine(known=0 if each.root else each.bits, low=0 if each.root else each.low)
        for value, each in zip(inst.args, args, strict=True)
    ]
    return _residue(None, *known_bits(op, (inst.args[0].type,), known))


class Residues:
    """Of the given values. Only a fixed root outlasts a register that is assigned again."""

    def __init__(self, function: Function, wanted: Iterable[Value]) -> None:
        insts = [inst for block in reverse_postorder(function) for inst in block.insts]
        self._writers: dict[Value, list[Inst]] = defaultdict(list)
        for inst in insts:
            for dest in inst.dests:
                self._writers[dest].append(inst)
        self._known: dict[Value, Residue] = dict.fromkeys(function.params, _UNKNOWN)
        self._params = set(function.params)
        needed = set(postorder(wanted, self._operands))
        steps = [(inst, dest) for inst in insts for dest in inst.dests if dest in needed]
        while sum(self._update(*step) for step in steps):
            pass

    def of(self, value: Value) -> Residue:
        if isinstance(value, Const):
            return _residue(None, _BITS, value.bits)
        return self._known.get(value, _UNKNOWN)

    def _operands(self, value: Value) -> list[Value]:
        writers = self._writers.get(value, ())
        return [arg for inst in writers if inst.op.effect is Effect.PURE for arg in inst.args]

    def _update(self, inst: Inst, dest: Reg) -> bool:
        """Returns whether a register with several definitions has changed."""
        found = _UNKNOWN
        if inst.op.effect is Effect.FIXED and inst.op is not Op.LANE_CONSTANT:
            root = None if inst.attr in _ALIGNED else Fixed(inst.op, dest.type, inst.attr)
            found = Residue(root, _BITS)
        elif inst.op.effect is Effect.PURE:
            found = _result(inst, [self.of(arg) for arg in inst.args])
        if len(self._writers[dest]) == 1 and dest not in self._params:
            self._known[dest] = found if found.bits else Residue(dest, _BITS)
            return False
        found = _UNKNOWN if isinstance(found.root, Reg) else found
        before = self._known.get(dest)
        self._known[dest] = _join(before, found) if before else found
        return self._known[dest] != before
