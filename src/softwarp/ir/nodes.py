"""Values, instructions, blocks, functions and programs."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from softwarp.abi.implicit import Implicit
from softwarp.ir.ops import Op
from softwarp.ir.tracing import SharedVariable
from softwarp.ir.types import F32, Type


@dataclass(eq=False, slots=True)
class Reg:
    """A register. Per warp it is a scalar, or a vector with one element for each lane."""

    type: Type
    name: str = ""
    vector: bool = False


class Const(NamedTuple):
    """A scalar constant, held as its unsigned bits."""

    type: Type
    bits: int

    @property
    def vector(self) -> bool:
        return False

    @staticmethod
    def of(type_: Type, number: float) -> "Const":
        if not type_.is_float:
            return Const(type_, int(number) & type_.ones)
        try:
            packed = struct.pack("<f" if type_ is F32 else "<d", number)
        except OverflowError:
            return Const.of(type_, number * float("inf"))
        return Const(type_, int.from_bytes(packed, "little"))

    @property
    def signed(self) -> int:
        return self.type.signed(self.bits)

    @property
    def real(self) -> float:
        packed = self.bits.to_bytes(self.type.size, "little")
        return float(struct.unpack("<f" if self.type is F32 else "<d", packed)[0])


Value = Reg | Const


class SourceLine(NamedTuple):
    """A line of the code that the module was compiled from."""

    file: str
    line: int
    inlined_at: "SourceLine | None" = None

    @property
    def chain(self) -> list[tuple[str, int]]:
        """Its own file and line, and then those of the calls that were inlined."""
        found, source = [(self.file, self.line)], self.inlined_at
        while source:
            found.append((source.file, source.line))
            source = source.inlined_at
        return found


class Site(NamedTuple):
    """The instruction of the loaded module that an operation stands for."""

    file: str
    line: int  # or a byte offset, in binary formats
    text: str
    source: SourceLine | None = None


@dataclass(eq=False, slots=True)
class Inst:
    op: Op
    dests: tuple[Reg, ...] = ()
    args: tuple[Value, ...] = ()
    attr: Any = None
    site: Site | None = None
    targets: "tuple[Block, ...]" = ()

    @property
    def dest(self) -> Reg:
        return self.dests[0]


@dataclass(eq=False, slots=True)
class Block:
    """Straight-line code. The last instruction is the terminator."""

    name: str = ""
    insts: list[Inst] = field(default_factory=list)

    @property
    def terminator(self) -> Inst:
        return self.insts[-1]

    @property
    def successors(self) -> "tuple[Block, ...]":
        return self.insts[-1].targets

    def retarget(self, old: "Block", new: "Block") -> None:
        self.terminator.targets = tuple(new if t is old else t for t in self.successors)


@dataclass(eq=False)
class Function:
    name: str
    params: tuple[Reg, ...] = ()
    results: tuple[Reg, ...] = ()  # only their types count: RETURN gives the values
    blocks: list[Block] = field(default_factory=list)
    frame_size: int = 0  # bytes of local variables
    frame_align: int = 1
    lanes: int = 0  # the width of vectors if this is per warp, and 0 if it is per thread

    def __str__(self) -> str:
        return self.name

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    def instructions(self) -> Iterator[Inst]:
        for block in self.blocks:
            yield from block.insts

    @property
    def size(self) -> int:
        return sum(len(block.insts) for block in self.blocks)


@dataclass(eq=False)
class Program:
    """One kernel, with every function that it can call."""

    kernel: Function
    callees: dict[str, Function] = field(default_factory=dict)
    warp_size: int = 32
    argument_size: int = 0
    shared_size: int = 0  # static shared memory, padded to where the dynamic part begins
    implicit: Sequence[Implicit] = ()
    # Every lane of a warp runs, even one without a thread, and all take the same branches.
    lockstep: bool = False
    shared_variables: Sequence[SharedVariable] = ()

    @property
    def functions(self) -> list[Function]:
        return [self.kernel, *self.callees.values()]

    def instructions(self) -> Iterator[Inst]:
        for function in self.functions:
            yield from function.instructions()
