"""Values, instructions, blocks, functions and programs."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from softwarp.abi.implicit import Implicit
from softwarp.abi.kernels import Fault, Service
from softwarp.ir.attributes import (
    Access,
    AtomicOp,
    Compare,
    Fence,
    FrameSlot,
    IndexedAccess,
    Notice,
    Parking,
    Query,
    Rounding,
    RowAccess,
    Space,
    Span,
    Waiting,
)
from softwarp.ir.marks import NO_MARKS, Marks
from softwarp.ir.ops import Op
from softwarp.ir.tracing import SharedVariable, Step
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


@dataclass(frozen=True)
class Atomic(Access):
    """A read-modify-write. Its update is built in, or a pure function of (old, operands)."""

    update: "AtomicOp | Function" = AtomicOp.ADD
    # What replaces `update` when the address turns out to be in shared memory.
    shared_update: "Function | None" = None
    deferred: bool = False  # it need only have happened when the launch ends


# `attribute_types.py` says which operation takes which.
Attribute = (
    Access | RowAccess | IndexedAccess | Fence | Waiting | Parking | FrameSlot | Notice
    | Compare | Rounding | Space | Query | Step | Service | Fault | Op
    | bool | int | str | tuple[int, ...] | None
)  # fmt: skip


@dataclass(eq=False, slots=True)
class Inst:
    """An operation with its operands and results.

    Use `attr` to copy or compare the attribute, and the property for its type to look into it.
    """

    op: Op
    dests: tuple[Reg, ...] = ()
    args: tuple[Value, ...] = ()
    attr: Attribute = None
    site: Site | None = None
    targets: "tuple[Block, ...]" = ()
    marks: Marks = NO_MARKS

    @property
    def dest(self) -> Reg:
        return self.dests[0]

    @property
    def access(self) -> Access:
        """What a memory operation means, at either level."""
        if isinstance(self.attr, Access):
            return self.attr
        assert isinstance(self.attr, RowAccess | IndexedAccess)
        return self.attr.access

    @property
    def accessed(self) -> tuple[Value, ...]:
        """The values that a thread's access loads or stores."""
        return self.dests or self.args[1 : len(self.args) - self.access.guarded]

    @property
    def span(self) -> Span:
        """Of a thread's access."""
        element = self.accessed[0].type.size
        size = element * len(self.accessed)
        return Span(size, self.access.align or (size if size.bit_count() == 1 else element))

    @property
    def atomic(self) -> Atomic:
        access = self.access
        assert isinstance(access, Atomic)
        return access

    @property
    def row_access(self) -> RowAccess:
        assert isinstance(self.attr, RowAccess)
        return self.attr

    @property
    def indexed_access(self) -> IndexedAccess:
        assert isinstance(self.attr, IndexedAccess)
        return self.attr

    @property
    def fence(self) -> Fence:
        assert isinstance(self.attr, Fence)
        return self.attr

    @property
    def waiting(self) -> Waiting:
        assert isinstance(self.attr, Waiting)
        return self.attr

    @property
    def parking(self) -> Parking:
        assert isinstance(self.attr, Parking)
        return self.attr

    @property
    def frame_slot(self) -> FrameSlot:
        assert isinstance(self.attr, FrameSlot)
        return self.attr

    @property
    def notice(self) -> Notice:
        assert isinstance(self.attr, Notice)
        return self.attr

    @property
    def relation(self) -> Compare:
        assert isinstance(self.attr, Compare)
        return self.attr

    @property
    def space(self) -> Space:
        assert isinstance(self.attr, Space)
        return self.attr

    @property
    def query(self) -> Query:
        assert isinstance(self.attr, Query)
        return self.attr

    @property
    def service(self) -> Service:
        assert isinstance(self.attr, Service)
        return self.attr

    @property
    def fault(self) -> Fault:
        assert isinstance(self.attr, Fault)
        return self.attr

    @property
    def reduction(self) -> Op:
        """The operation by which a REDUCE combines the lanes."""
        assert isinstance(self.attr, Op)
        return self.attr

    @property
    def callee(self) -> str:
        assert isinstance(self.attr, str)
        return self.attr

    @property
    def offset(self) -> int:
        """Where an ARGUMENT lies in the kernel's arguments, in bytes."""
        assert isinstance(self.attr, int)
        return self.attr

    @property
    def alignment(self) -> int:
        """The alignment of an ALLOCA, in bytes."""
        assert isinstance(self.attr, int)
        return self.attr

    @property
    def index(self) -> int:
        """Which counter, word or value a TALLY, a TOOL_WORD or a RECEIVE means."""
        assert isinstance(self.attr, int)
        return self.attr

    @property
    def numbers(self) -> tuple[int, ...]:
        """A TABLE's entries, a value or a source for each lane, or a SUSPEND's resume points."""
        assert isinstance(self.attr, tuple)
        return self.attr

    @property
    def likely(self) -> bool | None:
        """The likely outcome of a BRANCH, if it has one."""
        assert self.attr is None or isinstance(self.attr, bool)
        return self.attr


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
    # An access faults if it is misaligned, or outside the block's shared memory.
    strict: bool = False

    @property
    def functions(self) -> list[Function]:
        return [self.kernel, *self.callees.values()]

    def instructions(self) -> Iterator[Inst]:
        for function in self.functions:
            yield from function.instructions()
