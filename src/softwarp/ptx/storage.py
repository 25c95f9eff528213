"""What a declared name stands for while a function is translated."""

from dataclasses import dataclass, field

from softwarp.abi.kernels import RANK_AT
from softwarp.ir import I8, I16, I32, I64, Block, Builder, Const, Query, Reg, Space, Type, Value
from softwarp.ir.library import words
from softwarp.ptx.syntax import Signature, Variable
from softwarp.ptx.types import PtxType


class Register:
    """Several IR registers if it is a vector, or 128 bits wide."""

    def __init__(self, name: str, variable: Variable) -> None:
        self.type: PtxType = variable.type
        self.regs = [Reg(self.type.storage, name) for _ in range(variable.vector * self.type.words)]


@dataclass
class InMemory:
    """A variable at a fixed distance from the start of its space, or from `origin`."""

    variable: Variable
    space: Space
    offset: int
    origin: Reg | Query | None = None
    has_rank: bool = False

    def address(self, b: Builder) -> Value:
        return in_own_block(b, self._plain_address(b)) if self.has_rank else self._plain_address(b)

    def _plain_address(self, b: Builder) -> Value:
        type_ = I64 if self.space is Space.GLOBAL else I32
        if self.origin is None:
            return Const(type_, self.offset)
        origin = b.query(self.origin, type_) if isinstance(self.origin, Query) else self.origin
        return b.add(origin, self.offset)


def in_own_block(b: Builder, offset: Value) -> Value:
    """The shared address by which the whole cluster knows it, as on a GPU."""
    return b.add(b.shl(b.query(Query.CLUSTER_RANK), RANK_AT), offset)


class CallBuffer:
    """A `.param` variable of a call. It lives in registers, so inlining leaves nothing of it."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.regs = [Reg(type_, variable.name) for type_ in passed_as(variable)]
        self.in_frame: InMemory | None = None  # a copy, once its address has been taken

    def read(self, b: Builder, offset: int, type_: Type) -> Value:
        return words.read(b, self.regs, offset, type_)

    def write(self, b: Builder, offset: int, value: Value) -> None:
        words.write(b, self.regs, offset, value)


def passed_as(variable: Variable) -> list[Type]:
    """The IR values that carry one parameter or result of a device function."""
    if variable.space == "reg":
        return [variable.type.storage] * variable.vector * variable.type.words
    word = {1: I8, 2: I16}.get(variable.size, I64 if variable.align >= 8 else I32)
    return [word] * -(-variable.size // word.size)


@dataclass
class Place:
    """A label."""

    block: Block
    names: Signature | list[str] | None


Binding = Register | InMemory | CallBuffer | Place


@dataclass
class Names:
    """The names declared between one pair of braces."""

    bound: dict[str, Binding] = field(default_factory=dict)
    ranges: dict[str, Variable] = field(default_factory=dict)

    def member_of_range(self, name: str) -> Variable | None:
        """The declaration such as `%r<9>` that covers this name."""
        for cut in range(max(len(name.rstrip("0123456789")), len(name) - 9), len(name)):
            variable = self.ranges.get(name[:cut])
            if variable and int(name[cut:]) < (variable.count or 0):
                return variable if str(int(name[cut:])) == name[cut:] else None
        return None
