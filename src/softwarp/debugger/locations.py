"""Where registers and variables are, at one place in a kernel."""

import re
from bisect import bisect
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from typing import Any

from softwarp.abi.debugging import Problem, Term
from softwarp.abi.kernels import MAX_ARGUMENT_SIZE
from softwarp.debugger import c_types
from softwarp.debugger.c_types import CType, Pointer, Record, Scalar
from softwarp.debugger.dwarf_types import WINDOWS, attribute, type_of
from softwarp.debugger.kernels import Frame
from softwarp.debugger.scopes import Unit
from softwarp.debugger.values import (
    Formula,
    Piece,
    Unknown,
    Value,
    by_latest,
    either,
    narrowed,
    number,
)
from softwarp.errors import DebuggerError

_REGISTER_TYPES = {
    "i1": c_types.BOOL, "f32": c_types.FLOAT, "f64": c_types.DOUBLE,
    **{f"i{8 * size}": c_types.integer(size) for size in (1, 2, 4, 8)},
}  # fmt: skip


class Locations:
    def __init__(self, frame: Frame, evaluate: Callable[[Formula], int]) -> None:
        self._frame, self._function, self._kernel = frame, frame.function, frame.kernel
        self.evaluate = evaluate

    def register(self, name: str) -> Value:
        """Several slots with one name are a vector, a long value or a parameter."""
        slots = self._function.slots_of(name)
        types = [_REGISTER_TYPES[self._function.facts["registers"][slot][1]] for slot in slots]
        offsets = accumulate((type_.size for type_ in types), initial=0)
        pieces = zip(offsets, types, slots, strict=False)
        type_: CType = types[0] if len(slots) == 1 else c_types.Array(types[0], len(slots))
        return Value(
            type_, pieces=tuple(Piece(at, t.size, (Term.REGISTER, n)) for at, t, n in pieces)
        )

    def variable(self, unit: Unit, entry: Any) -> Value:
        type_, constant = type_of(entry), attribute(entry, "const_value")
        if isinstance(constant, list):
            constant = int.from_bytes(bytes(constant), "little")
        if isinstance(constant, int):
            return Value(type_, pieces=(Piece(0, 8, number(constant)),))
        listed, line = unit.locations(entry), self._frame.place["line"] or 0
        window = WINDOWS.get(attribute(entry, "address_class"), 0)
        operations = next((each for lines, each in listed if line in lines), [])
        value = self._assembled(unit, operations, type_, window)
        if len(listed) > 1 and value.pieces and isinstance(type_, Scalar | Pointer):
            values = [(lines, self._assembled(unit, each, type_, window)) for lines, each in listed]
            value = Value(type_, pieces=(Piece(0, type_.size, self._as_last_assigned(values)),))
        return self._in_use(value.followed())

    def _as_last_assigned(self, values: list[tuple[range, Value]]) -> Formula:
        """nvcc lets a location hold until the next begins in the text, wherever branches lead.

        So what counts is the one that the thread entered last, or whose register it wrote last.
        """
        function, cases = self._function, list[tuple[list[int], Formula]]()
        lines = [place["line"] or 0 for place in function.facts["places"]]
        for span, value in values:
            inside = function.points[bisect(lines, span.start) : bisect(lines, span.stop)]
            try:
                bits = value.bits()
            except Unknown:
                bits = (Term.FAIL, Problem.NOT_KEPT)
            registers = {
                function.facts["registers"][p.bits[1]][0]
                for p in value.pieces
                if p.bits[0] is Term.REGISTER
            }
            writes = [
                p + 1
                for p in inside[:-1]
                if _written_by(self._kernel.places[p]["text"]) in registers
            ]
            cases.append(([*inside[:1], *writes], bits))
        return by_latest(cases)

    def _assembled(self, unit: Unit, operations: list[Any], type_: CType, window: int) -> Value:
        ends = [i for i, each in enumerate(operations) if each.op_name == "DW_OP_piece"]
        if not ends:
            return self._located(unit, operations, type_, window)
        pieces: list[Piece] = []
        offset = 0
        for start, end in zip([-1, *ends], ends, strict=False):
            size = operations[end].args[0]
            part = self._located(unit, operations[start + 1 : end], type_, window)
            if part.address and size <= 8:
                pieces.append(Piece(offset, size, (*part.address, Term.LOAD, size)))
            pieces += (Piece(offset, size, piece.bits) for piece in part.pieces[:1])
            offset += size
        return Value(type_, pieces=tuple(pieces))

    def _in_use(self, value: Value) -> Value:
        """The variant that it now is. Numba also overwrites an array after its last use."""
        if value.type.name.startswith("array(") and (size := value.named("itemsize")):
            with suppress(DebuggerError):
                return value if self.evaluate(size.number) else Value(value.type)
        for member in value.type.members if isinstance(value.type, Record) else ():
            try:
                if (
                    member.tag
                    and self.evaluate(value.member(member.tag[0]).number) == member.tag[1]
                ):
                    return value.member(member)
            except Unknown:
                return Value(value.type)
        return value

    def _located(self, unit: Unit, operations: list[Any], type_: CType, window: int) -> Value:
        """A location that is not understood counts as none."""
        formula: Formula = ()
        for each in operations:
            name, args = each.op_name.removeprefix("DW_OP_"), each.args
            if name in ("regx", "bregx"):
                spelling = args[0].to_bytes(16, "big").lstrip(b"\0").decode(errors="replace")
                slots = self._function.slots_of(spelling)
                if not slots:
                    return Value(type_)
                formula = (Term.REGISTER, slots[0])
                if name == "regx" and len(operations) == 1:
                    return Value(type_, pieces=(Piece(0, 8, formula),))
                if name == "bregx":
                    formula = _among_arguments((*formula, *number(args[1]), Term.ADD), window)
                if window:
                    formula = (*narrowed(formula, 32, signed=False), *number(window), Term.ADD)
            elif name == "addr" and (symbol := unit.sections.symbol_at(args[0])):
                value = self._symbol(symbol[0], type_).part(symbol[1], type_)
                if not value.address:
                    return value if len(operations) == 1 else Value(type_)
                formula = value.address
            elif name in ("constu", "consts") and not formula:
                formula = number(args[0])
            elif name == "plus_uconst" and formula:
                formula = (*formula, *number(args[0]), Term.ADD)
            elif name == "deref" and formula:
                formula = (*formula, Term.LOAD, 8)
            elif name == "stack_value" and formula:
                return Value(type_, pieces=(Piece(0, 8, formula),))
            else:
                return Value(type_)
        return Value(type_, formula)

    def _symbol(self, name: str, type_: CType) -> Value:
        """A variable of the PTX."""
        if slots := self._function.slots_of(f"&{name}"):
            return Value(type_, (Term.REGISTER, slots[0]))
        if name in self._kernel.variables:
            return Value(type_, number(self._kernel.variables[name]))
        if parameter := self._kernel.parameters.get(name):
            return Value(type_, (Term.ARGUMENTS, *number(parameter["offset"]), Term.ADD))
        pieces = self.register(name).pieces if self._function.slots_of(name) else ()
        return Value(type_, pieces=pieces)


def _among_arguments(address: Formula, window: int) -> Formula:
    """Clang locates a kernel's struct by a register with its offset among the arguments."""
    is_offset = (*address, *number(0 if window else MAX_ARGUMENT_SIZE), Term.LESS_U)
    return either(is_offset, (*address, Term.ARGUMENTS, Term.ADD), address)


def _written_by(instruction: str) -> str | None:
    found = re.match(r"[\w.:]+ (%\w+),", instruction)
    return found and found[1]
