"""The policies for floating-point exceptions. A wavefront's flags are a word of group memory."""

from collections.abc import Sequence
from functools import reduce

from softwarp.abi.kernels import Fault
from softwarp.hsail.enumerations import ControlDirective, Exceptions
from softwarp.hsail.kernel import Kernel
from softwarp.hsail.opcodes import Opcode
from softwarp.ir import (
    I32,
    Access,
    Atomic,
    AtomicOp,
    Builder,
    Const,
    Order,
    Query,
    Scope,
    Space,
    Value,
)  # fmt: skip

_MOST_WAVES = 16


class Policy:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._is_read = Opcode.GETDETECTEXCEPT in kernel.opcodes
        self._detected = kernel.exceptions(ControlDirective.ENABLEDETECTEXCEPTIONS) * self._is_read
        self._breaking = kernel.exceptions(ControlDirective.ENABLEBREAKEXCEPTIONS)
        self.is_watching = bool(self._detected | self._breaking)

    def _address(self, b: Builder) -> Value:
        start = self._kernel.group.place(Policy, "exceptions", 4 * _MOST_WAVES, 4)
        return b.add(b.mul(b.query(Query.WARP), 4), start)

    def reset(self, b: Builder) -> None:
        if self._is_read:
            access = Access(Space.SHARED, order=Order.RELAXED, scope=Scope.BLOCK)
            b.store(self._address(b), [Const(I32, 0)], access)

    def update(self, b: Builder, how: AtomicOp, flags: Value) -> None:
        if self._is_read:
            access = Atomic(Space.SHARED, order=Order.RELAXED, scope=Scope.BLOCK, update=how)
            b.update(self._address(b), [flags], access)

    def read(self, b: Builder) -> Value:
        access = Access(Space.SHARED, order=Order.RELAXED, scope=Scope.BLOCK)
        return b.load(I32, self._address(b), access)

    def signal(self, b: Builder, raised: Sequence[tuple[Exceptions, Value]]) -> None:
        for exception, condition in raised:
            if exception & self._breaking:
                assert exception.name
                b.check(b.not_(condition), Fault[exception.name])
        flags = [b.select(c, Const(I32, int(x)), 0) for x, c in raised if x & self._detected]
        if flags:
            found = reduce(b.or_, flags)
            with b.when(b.compare(found, "ne", 0)):
                self.update(b, AtomicOp.OR, found)
