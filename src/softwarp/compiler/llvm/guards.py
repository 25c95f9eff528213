"""Tests the addresses of an access, where clamping them would not keep a kernel from the host.

Each place remembers in a slot the range that it was last in, and calls the runtime if a lane may be
outside that. Only what active lanes ask for is tested. A vector load may also span the gaps between
such lanes, but those are shorter than a page, so they cannot fault; stores are masked.

Scratch memory needs no test: `interleave_stacks` has compared each address with the stack's size.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import count

from softwarp.abi.kernels import SERVICE_SLOT, SHARED_SLOT, Context, Guards
from softwarp.compiler.llvm import context
from softwarp.compiler.llvm.code import LONG, POINTER, VOID, Code, Term, Ty, constant, constants
from softwarp.compiler.llvm.context import CONTEXT
from softwarp.compiler.llvm.indexed import Indexed
from softwarp.ir import Inst, Op, Space

_SPACES = {
    Guards.NONE: (),
    Guards.GLOBAL: (Space.GLOBAL,),
    Guards.ALL: (Space.GLOBAL, Space.SHARED),
}
_READING = (Op.LOAD_ONE, Op.LOAD_ROWS, Op.GATHER)


class Guard:
    """For one function. Each method comes before an access, and adds nothing if none is needed."""

    def __init__(self, c: Code, guards: Guards) -> None:
        self.c, self._spaces, self._places = c, _SPACES[guards], count()

    def one(self, inst: Inst, is_on: Term, pointer: Term) -> None:
        if inst.access.space in self._spaces:
            self._spread(inst, is_on, [pointer], (0,))

    def rows(self, inst: Inst, mask: Term, pointers: Sequence[Term]) -> None:
        if inst.access.space in self._spaces:
            self._spread(inst, mask, pointers, inst.row_access.lane_offsets)

    def indexed(self, inst: Inst, where: Indexed) -> None:
        c, lanes = self.c, where.index.ty.lanes
        if inst.access.space not in self._spaces:
            return
        if not lanes:  # an atomic at one address, which is touched whatever the mask
            index = c.resize(where.index, 64, signed=where.signed)
            self.one(inst, constant(LONG, 1), c.offset(where.base, index, where.scale))
            return

        def build(c: Code, *params: Term) -> None:
            given_context, slot, size, mask, base, indices = params
            c.line(f"  {CONTEXT.text} = bitcast {given_context} to ptr")  # as `context` names it
            index = c.resize(c.load(where.index.ty, indices), 64, signed=where.signed)
            addresses = c.binary("add", c.splat(base, lanes), c.binary("mul", index, where.scale))
            start, room = (c.splat(term, lanes) for term in _room(c, slot, size))
            outside = c.compare(c.binary("sub", addresses, start), "uge", room)
            strays = c.binary(
                "and", c.resize(c.cast("bitcast", outside, Ty(f"i{lanes}")), 64), mask
            )
            with c.when(c.compare(strays, "ne", 0), likely=False):
                _require(c, slot, strays, addresses, size)

        mask, base, indices = where.operands(c)
        size = constant(LONG, _size(inst))
        args = CONTEXT, self._slot(inst), size, mask, self._address(inst, base), indices
        c.helper(f"guard.{where.name}", VOID, args, "noinline", build)

    def _spread(
        self, inst: Inst, mask: Term, pointers: Sequence[Term], offsets: Sequence[int]
    ) -> None:
        """One scalar test for each row covers all its lanes. The runtime looks at the active."""
        c, slot, size, low = self.c, self._slot(inst), _size(inst), min(offsets)
        bases, mask = [self._address(inst, pointer) for pointer in pointers], c.resize(mask, 64)
        start, room = _room(c, slot, constant(LONG, max(offsets) - low + size))
        start = c.binary("sub", start, low)
        outside = [c.compare(c.binary("sub", base, start), "uge", room) for base in bases]
        with c.when(reduce(lambda a, b: c.binary("or", a, b), outside), likely=False):
            spread = c.concatenate([c.splat(base, len(offsets) // len(bases)) for base in bases])
            addresses = c.binary("add", spread, constants(LONG, offsets))
            _require(c, slot, mask, addresses, constant(LONG, size))

    def _slot(self, inst: Inst) -> Term:
        if inst.access.space is Space.SHARED:
            return constant(LONG, SHARED_SLOT)
        return constant(LONG, 2 * next(self._places) % SERVICE_SLOT + (inst.op not in _READING))

    def _address(self, inst: Inst, pointer: Term) -> Term:
        """As the ranges have it: absolute if global, and else a signed offset."""
        c, address = self.c, self.c.cast("ptrtoint", pointer, LONG)
        if inst.access.space is Space.GLOBAL:
            return address
        return c.binary("sub", address, context.word(c, Context.SHARED))


def _size(inst: Inst) -> int:
    """The bytes that each lane touches."""
    if inst.op is Op.STORE_ROWS:
        values = inst.args[1 + inst.row_access.rows :]
    else:
        values = inst.dests or inst.args[2 if inst.op is Op.STORE_ONE else 3 :]
    return sum(value.type.size for value in values)


def _room(c: Code, slot: Term, size: Term) -> tuple[Term, Term]:
    """The start of the slot's range, and at how many addresses in it so many bytes can begin."""
    pair = c.offset(context.word(c, Context.RANGES, POINTER), slot, 2 * LONG.size)
    start, length = c.load(LONG, pair, 8), c.load(LONG, c.offset(pair, LONG.size), 8)
    return start, c.intrinsic("usub.sat", length, c.binary("sub", size, 1))


def _require(c: Code, slot: Term, mask: Term, addresses: Term, size: Term) -> None:
    spilled = c.buffer("addresses", addresses.ty, addresses)
    function = context.word(c, Context.REQUIRE_REACHABLE, POINTER).text
    c.call(VOID, function, CONTEXT, slot, mask, spilled, size, attributes="cold nomerge")
