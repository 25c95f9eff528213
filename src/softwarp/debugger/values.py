"""Typed values, as formulas that the stopped program evaluates for any thread."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from softwarp.abi.debugging import Problem, Term
from softwarp.debugger.c_types import Array, CType, Kind, Member, Pointer, Record, Scalar
from softwarp.errors import DebuggerError

Formula = tuple[int, ...]


class Unknown(DebuggerError):
    """A value that cannot be had. The message is what stands in its place."""


class Piece(NamedTuple):
    """Some bytes of a value that is not in memory."""

    offset: int
    size: int
    bits: Formula


@dataclass(frozen=True)
class Value:
    """It has at most one of these. Without any, the compiler has not kept it."""

    type: CType
    address: Formula = ()
    computed: Formula = ()  # an integer extended as its type says, or a double
    pieces: tuple[Piece, ...] = ()

    @property
    def number(self) -> Formula:
        type_ = self.type
        if not isinstance(type_, Scalar | Pointer):
            raise DebuggerError(f"a value of type {type_.name} is not a number")
        return self.computed or _from_bits(self.bits(), type_)

    def bits(self) -> Formula:
        size = self.type.size
        if self.address:
            return (*self.address, Term.LOAD, size)
        parts = [piece for piece in self.pieces if -piece.size < piece.offset < size]
        if sum(min(p.offset + p.size, size) - max(p.offset, 0) for p in parts) < size:
            raise Unknown("<optimized out>")
        bits = number(0)
        for offset, length, piece in parts:
            shift = (*number(8 * abs(offset)), Term.SHL if offset > 0 else Term.LSHR)
            bits += (*narrowed(piece, 8 * length, signed=False), *shift, Term.OR)
        return bits

    def part(self, offset: int, type_: CType) -> "Value":
        if self.address:
            return Value(type_, (*self.address, *number(offset), Term.ADD))
        return Value(type_, pieces=tuple(p._replace(offset=p.offset - offset) for p in self.pieces))

    def member(self, member: Member) -> "Value":
        whole = self.part(member.offset, member.type)
        if not member.bits:
            return whole.followed()
        is_signed = isinstance(member.type, Scalar) and member.type.kind is Kind.SIGNED
        shifted = (*whole.number, *number(member.bits.start), Term.LSHR)
        return Value(member.type, computed=narrowed(shifted, len(member.bits), signed=is_signed))

    def named(self, name: str) -> "Value | None":
        """A member, which may be one of a base class."""
        members = self.type.members if isinstance(self.type, Record) else []
        own = (self.member(member) for member in members if member.name == name)
        inherited = (self.member(member).named(name) for member in members if not member.name)
        return next(own, None) or next(filter(None, inherited), None)

    def decayed(self) -> "Value":
        """An array stands for its first element's address."""
        if isinstance(self.type, Array) and self.address:
            return Value(Pointer(self.type.element), computed=self.address)
        return self

    def target(self) -> "Value":
        pointer = self.decayed()
        if not isinstance(pointer.type, Pointer) or not pointer.type.target.size:
            raise DebuggerError(f"a value of type {self.type.name} points at nothing to look at")
        return Value(pointer.type.target, pointer.number)

    def followed(self) -> "Value":
        """A reference stands for what it refers to."""
        if not (isinstance(self.type, Pointer) and self.type.is_reference):
            return self
        return Value(self.type.target, self.number if self.address or self.pieces else ())


def number(value: int) -> Formula:
    return Term.NUMBER, value % 2**64


def narrowed(formula: Formula, bits: int, *, signed: bool) -> Formula:
    if bits >= 64:
        return formula
    return (*formula, Term.EXTEND, bits) if signed else (*formula, *number(2**bits - 1), Term.AND)


def _from_bits(bits: Formula, type_: Scalar | Pointer) -> Formula:
    if isinstance(type_, Pointer):
        within = (*narrowed(bits, 32, signed=False), *number(type_.window), Term.ADD)
        return within if type_.window else bits
    if type_.kind is Kind.BFLOAT:
        return (*bits, *number(16), Term.SHL, Term.WIDEN, 4)
    if type_.kind is Kind.FLOAT:
        return (*bits, Term.WIDEN, type_.size)
    return narrowed(bits, 8 * type_.size, signed=type_.kind is Kind.SIGNED)


def either(condition: Formula, then: Formula, otherwise: Formula) -> Formula:
    return (
        *condition, Term.SKIP_IF_ZERO, len(then) + 2, *then, Term.SKIP, len(otherwise), *otherwise,
    )  # fmt: skip


def by_latest(cases: list[tuple[list[int], Formula]]) -> Formula:
    """The formula of the case that has the point which the thread passed last."""
    bodies: Formula = ()
    starts = []
    for _, formula in reversed(cases):
        bodies = (*formula, Term.SKIP, len(bodies), *bodies)
        starts.append(len(bodies))
    unset = (Term.FAIL, Problem.UNSET)
    distances = (len(unset) + len(bodies) - start for start in reversed(starts))
    pairs = [(p, far) for (points, _), far in zip(cases, distances, strict=True) for p in points]
    return (Term.LATEST, len(pairs), *chain(*pairs), *unset, *bodies)
