"""What the names in an expression mean, at one place in a kernel."""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

from softwarp.abi.debugging import Term
from softwarp.abi.kernels import Context
from softwarp.debugger import c_types
from softwarp.debugger.c_types import CType, Member, Record
from softwarp.debugger.dwarf_types import WINDOWS, attribute, described_by, tag_of, type_of
from softwarp.debugger.kernels import Frame
from softwarp.debugger.scopes import Unit
from softwarp.debugger.values import Formula, Piece, Value, narrowed, number
from softwarp.errors import DebuggerError

_TRIPLE = Record(
    "dim3", 12, lambda: [Member(n, c_types.UNSIGNED, 4 * i) for i, n in enumerate("xyz")]
)
_TRIPLES = {
    "threadIdx": (Term.INDEX, 0),
    "blockIdx": (Term.INDEX, 3),
    "blockDim": (Term.CONTEXT, Context.BLOCK_SIZE_X),
    "gridDim": (Term.CONTEXT, Context.GRID_X),
}
_REGISTER_TYPES = {
    "i1": c_types.BOOL, "f32": c_types.FLOAT, "f64": c_types.DOUBLE,
    **{f"i{8 * size}": c_types.integer(size) for size in (1, 2, 4, 8)},
}  # fmt: skip
_TRUTHS = {"false": 0, "true": 1}


class Names:
    def __init__(self, frame: Frame) -> None:
        self._frame, self._function, self._kernel = frame, frame.function, frame.kernel

    @cached_property
    def _units(self) -> list[Unit]:
        """The function's own comes first."""
        own = self._function.scope and self._function.scope.unit
        return sorted(self._kernel.module.units, key=lambda unit: unit is not own)

    def variables(self, *, parameters: bool) -> Iterator[tuple[str, Value]]:
        """Those of the frame, innermost first."""
        for scope in reversed(self._frame.spot.scopes):
            for entry in scope.variables:
                if (tag_of(entry) == "formal_parameter") == parameters:
                    yield attribute(entry, "name"), self._variable(scope.unit, entry)

    def registers(self) -> Iterator[tuple[str, Value]]:
        names = dict.fromkeys(name for name, _ in self._function.facts["registers"])
        return ((name, self._register(name)) for name in names if name[0] != "&")

    def value(self, name: str) -> Value:
        if name in _TRIPLES:
            term, first = _TRIPLES[name]
            return Value(
                _TRIPLE, pieces=tuple(Piece(4 * i, 4, (term, first + i)) for i in range(3))
            )
        if name == "warpSize":
            return Value(c_types.INT, computed=number(self._kernel.lanes))
        if name in _TRUTHS:
            return Value(c_types.BOOL, computed=number(_TRUTHS[name]))
        found = self._register_for(name[1:]) if name[0] == "$" else self._declared(name)
        if found:
            return found
        if name[0] == "$":
            raise DebuggerError(f"`{self._function.name}` has no register {name[1:]}")
        if not self._function.scope:
            raise DebuggerError(
                f"`{name}` is unknown: `{self._function.name}` was built without debugging"
                " information (nvcc's -G, or Numba's debug=True). Try `info registers`"
            )
        raise DebuggerError(f'No symbol "{name}" in current context.')

    def type(self, name: str) -> CType | None:
        entries = (unit.types[name] for unit in self._units if name in unit.types)
        return c_types.NAMED.get(name) or next(map(described_by, entries), None)

    def _in_scope(self, name: str) -> Value | None:
        for scope in reversed(self._frame.spot.scopes):
            for entry in scope.variables:
                if attribute(entry, "name") == name:
                    return self._variable(scope.unit, entry)
        return None

    def _declared(self, name: str) -> Value | None:
        if found := self._in_scope(name):
            return found
        if (this := self._in_scope("this")) and (found := this.target().named(name)):
            return found
        for unit in self._units:
            if name in unit.variables:
                return self._variable(unit, unit.variables[name])
            if entry := unit.enumerators.get(name):
                value = number(attribute(entry, "const_value"))
                return Value(described_by(entry.get_parent()), computed=value)
        return None

    def is_variable(self, name: str) -> bool:
        return bool(self._in_scope(name))

    def _register_for(self, name: str) -> Value | None:
        spelt = (each for each in (name, f"%{name}", f"${name}") if self._function.slots_of(each))
        return next(map(self._register, spelt), None)

    def _register(self, name: str) -> Value:
        """Several slots with one name are a vector, a long value or a parameter."""
        slots = self._function.slots_of(name)
        types = [_REGISTER_TYPES[self._function.facts["registers"][slot][1]] for slot in slots]
        offsets = accumulate((type_.size for type_ in types), initial=0)
        pieces = zip(offsets, types, slots, strict=False)
        type_: CType = types[0] if len(slots) == 1 else c_types.Array(types[0], len(slots))
        return Value(
            type_, pieces=tuple(Piece(at, t.size, (Term.REGISTER, n)) for at, t, n in pieces)
        )

    def _variable(self, unit: Unit, entry: Any) -> Value:
        type_, constant = type_of(entry), attribute(entry, "const_value")
        if isinstance(constant, list):
            constant = int.from_bytes(bytes(constant), "little")
        if isinstance(constant, int):
            return Value(type_, pieces=(Piece(0, 8, number(constant)),))
        operations = unit.location(entry, self._frame.place["line"] or 0)
        window = WINDOWS.get(attribute(entry, "address_class"), 0)
        ends = [i for i, each in enumerate(operations) if each.op_name == "DW_OP_piece"]
        if not ends:
            return self._located(unit, operations, type_, window).followed()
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
                    formula = (*formula, *number(args[1]), Term.ADD)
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
        pieces = self._register(name).pieces if self._function.slots_of(name) else ()
        return Value(type_, pieces=pieces)
