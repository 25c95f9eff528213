"""The LLVM values of one function's registers."""

from softwarp.compiler.llvm.code import Code, Term, Ty, constant
from softwarp.compiler.llvm.pieces import Piece, Queue, Vector
from softwarp.compiler.passes.rewriting import reassigned
from softwarp.ir import Const, Function, Reg, Value


class Registers:
    """One with a single definition is an SSA value. Any other has a stack slot for each piece."""

    def __init__(self, c: Code, function: Function, queue: Queue) -> None:
        self.c, self.lanes, self.queue = c, function.lanes, queue
        self._several = reassigned(function)
        self._slots: dict[tuple[Reg, Piece | None], Term] = {}
        self._values: dict[Reg, Term | Vector] = {}
        self._in_block: dict[Reg, Term | Vector] = {}
        self._repeated: dict[Term, Vector] = {}

    def type_of(self, value: Value) -> Ty:
        return Ty.of(value.type, self.lanes * value.vector)

    def piece_type(self, value: Value) -> Ty:
        return Ty.of(value.type, self.queue.width * value.vector)

    def begin_block(self) -> None:
        self._in_block.clear()
        self._repeated.clear()

    def read(self, value: Value) -> Term:
        found = self._find(value)
        return self.queue.join(found) if isinstance(found, Vector) else found

    def vector(self, value: Value) -> Term:
        """A scalar is repeated for every lane."""
        return self.queue.join(self.in_pieces(value))

    def in_pieces(self, value: Value) -> Vector:
        width = self.queue.width
        if isinstance(value, Const):
            return self.queue.repeat(constant(Ty.of(value.type, width), value.bits))
        found = self._find(value)
        if isinstance(found, Vector):
            return found
        if found not in self._repeated:
            self._repeated[found] = self.queue.repeat(self.c.splat(found, width))
        return self._repeated[found]

    def write(self, reg: Reg, new: Term | Vector) -> None:
        held = self.queue.split(new) if reg.vector and isinstance(new, Term) else new
        if reg not in self._several:
            self._values[reg] = held
            return
        self._in_block[reg] = held
        if isinstance(held, Vector):
            self.queue.add_effect(lambda piece: self.c.store(held[piece], self._slot(reg, piece)))
        else:
            self.c.store(held, self._slot(reg))

    def _find(self, value: Value) -> Term | Vector:
        if isinstance(value, Const):
            return constant(Ty.of(value.type), value.bits)
        if value not in self._several:
            return self._values[value]
        if value not in self._in_block:
            self._in_block[value] = self._load(value)
        return self._in_block[value]

    def _load(self, reg: Reg) -> Term | Vector:
        c, ty = self.c, self.piece_type(reg)
        if reg.vector:
            return self.queue.add(lambda piece: [c.load(ty, self._slot(reg, piece))])[0]
        return c.load(ty, self._slot(reg))

    def _slot(self, reg: Reg, piece: Piece | None = None) -> Term:
        if (reg, piece) not in self._slots:
            self._slots[reg, piece] = self.c.slot(self.piece_type(reg))
        return self._slots[reg, piece]
