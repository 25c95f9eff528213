"""Loads, stores and atomics between registers and any kind of memory."""

from collections.abc import Sequence
from typing import NamedTuple

from softwarp.gcn3.instructions.context import Operation
from softwarp.gcn3.operands import width_of
from softwarp.ir import (
    I1,
    I32,
    I64,
    Access,
    Atomic,
    AtomicOp,
    Const,
    Op,
    Order,
    Reg,
    Scope,
    Space,
    Type,
    Value,
)
from softwarp.ir.library import updates
from softwarp.ir.types import INTEGERS

_UPDATES = {
    "swap": "exchange", "cmpswap": "compare_exchange", "smin": "min_s", "umin": "min_u",
    "smax": "max_s", "umax": "max_u",
}  # fmt: skip


class Location(NamedTuple):
    op: Operation
    space: Space
    address: Value
    active: Value
    allowed: Value = Const(I1, 1)  # where it is not, nothing is written, and zero is read
    offset: int = 0

    @property
    def guard(self) -> Value:
        return (
            self.active
            if self.allowed == Const(I1, 1)
            else self.op.b.and_(self.active, self.allowed)
        )

    def _access(self) -> Access:
        is_coherent = self.op.fields.get("glc") and self.space is not Space.LOCAL
        order = Order.RELAXED if is_coherent else Order.WEAK
        return Access(self.space, self.offset, order, guarded=True, align=1)

    def elements(self, type_: Type, count: int) -> list[Value]:
        loaded = [Reg(type_) for _ in range(count)]
        self.op.b.emit(Op.LOAD, loaded, (self.address, self.guard), self._access())
        return [self.op.b.select(self.allowed, value, 0) for value in loaded]

    def load(self, type_: str) -> list[Value]:
        """Words. Two are loaded as one element, since they are mostly a pointer or a double."""
        b, width = self.op.b, width_of(type_)
        if width > 64:
            return self.elements(I32, width // 32)
        (value,) = self.elements(INTEGERS[width], 1)
        return (
            self.op.wave.split(value)
            if width == 64
            else [b.resize(value, I32, signed=type_[0] == "i")]
        )

    def store(self, type_: str, words: Sequence[Value]) -> None:
        width = width_of(type_)
        if width <= 64:
            words = [
                self.op.wave.join(*words)
                if width == 64
                else self.op.b.resize(words[0], INTEGERS[width])
            ]
        self.op.b.store(self.address, [*words, self.guard], self._access())

    def update(self, update: updates.Update, *operands: Value) -> Value:
        """The old value."""
        access = Atomic(
            self.space, self.offset, Order.RELAXED, Scope.SYSTEM, guarded=True, update=update
        )
        old = self.op.b.update(self.address, [*operands, self.guard], access)
        return self.op.b.select(self.allowed, old, 0)


def named_update(
    op: Operation, name: str, data: Sequence[Value]
) -> tuple[updates.Update, list[Value]]:
    """Of FLAT and MUBUF, with its operands."""
    is_wide = op.name.endswith("_x2")
    operands = (
        [op.wave.join(*data[i : i + 2]) for i in range(0, len(data), 2)] if is_wide else [*data]
    )
    update = updates.named(_UPDATES.get(name, name), I64 if is_wide else I32)
    return update, operands[::-1] if update is AtomicOp.COMPARE_EXCHANGE else operands
