"""The LLVM values of one function's registers."""

from softwarp.compiler.llvm.code import Code, Term, Ty, constant
from softwarp.compiler.passes.rewriting import reassigned
from softwarp.ir import Const, Function, Reg, Value


class Registers:
    """One with a single definition is an SSA value. Any other is a stack slot."""

    def __init__(self, c: Code, function: Function) -> None:
        self.c, self.lanes = c, function.lanes
        self._several = reassigned(function)
        self._slots: dict[Reg, Term] = {}
        self._values: dict[Reg, Term] = {}
        self._in_block: dict[tuple[Reg, bool], Term] = {}

    def type_of(self, value: Value) -> Ty:
        return Ty.of(value.type, self.lanes * value.vector)

    def begin_block(self) -> None:
        self._in_block.clear()

    def read(self, value: Value, *, vector: bool = False) -> Term:
        """With `vector`, a scalar is repeated for every lane."""
        if isinstance(value, Const):
            return constant(Ty.of(value.type, self.lanes * vector), value.bits)
        key = (value, vector and not value.vector)
        if key not in self._in_block:
            if key[1]:
                self._in_block[key] = self.c.splat(self.read(value), self.lanes)
            elif value in self._several:
                self._in_block[key] = self.c.load(self.type_of(value), self._slot(value))
            else:
                return self._values[value]
        return self._in_block[key]

    def vector(self, value: Value) -> Term:
        return self.read(value, vector=True)

    def write(self, reg: Reg, term: Term) -> None:
        if reg in self._several:
            self.c.store(term, self._slot(reg))
            self._in_block[reg, False] = term
            self._in_block.pop((reg, True), None)
        else:
            self._values[reg] = term

    def _slot(self, reg: Reg) -> Term:
        if reg not in self._slots:
            self._slots[reg] = self.c.slot(self.type_of(reg))
        return self._slots[reg]
