"""What the names in an expression mean, at one place in a kernel."""

from collections.abc import Callable, Iterator
from functools import cached_property

from softwarp.abi.debugging import Term
from softwarp.abi.kernels import Context
from softwarp.debugger import c_types
from softwarp.debugger.c_types import CType, Member, Record
from softwarp.debugger.dwarf_types import attribute, described_by, tag_of
from softwarp.debugger.kernels import Frame
from softwarp.debugger.locations import Locations
from softwarp.debugger.scopes import Unit
from softwarp.debugger.values import Formula, Piece, Value, number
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
_TRUTHS = {"false": 0, "true": 1}


class Names:
    def __init__(self, frame: Frame, evaluate: Callable[[Formula], int]) -> None:
        """`evaluate` is for what a type or a formula itself depends on."""
        self.evaluate, self._locations = evaluate, Locations(frame, evaluate)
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
                    yield attribute(entry, "name"), self._locations.variable(scope.unit, entry)

    def registers(self) -> Iterator[tuple[str, Value]]:
        names = dict.fromkeys(name for name, _ in self._function.facts["registers"])
        return ((name, self._locations.register(name)) for name in names if name[0] != "&")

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
                    return self._locations.variable(scope.unit, entry)
        return None

    def _declared(self, name: str) -> Value | None:
        if found := self._in_scope(name):
            return found
        if (this := self._in_scope("this")) and (found := this.target().named(name)):
            return found
        for unit in self._units:
            if name in unit.variables:
                return self._locations.variable(unit, unit.variables[name])
            if entry := unit.enumerators.get(name):
                value = number(attribute(entry, "const_value"))
                return Value(described_by(entry.get_parent()), computed=value)
        return None

    def is_variable(self, name: str) -> bool:
        return bool(self._in_scope(name))

    def _register_for(self, name: str) -> Value | None:
        spelt = (each for each in (name, f"%{name}", f"${name}") if self._function.slots_of(each))
        return next(map(self._locations.register, spelt), None)
