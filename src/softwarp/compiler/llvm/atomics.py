"""Atomic updates, applied in the order of the lanes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from softwarp.abi.kernels import DEFERRED_SUMS, Context
from softwarp.compiler.llvm import context
from softwarp.compiler.llvm.code import (
    BOOL,
    LONG,
    POINTER,
    VOID,
    Code,
    Term,
    Ty,
    constant,
    constants,
)
from softwarp.compiler.llvm.indexed import Indexed
from softwarp.ir import Atomic, AtomicOp, Space

Update = Callable[..., Term]  # (code, old, *operands) to the new value, on scalars

_TOGETHER = 4  # words in the widest compare-and-exchange
_READ_MODIFY_WRITE = {
    AtomicOp.ADD: "add", AtomicOp.AND: "and", AtomicOp.OR: "or", AtomicOp.XOR: "xor",
    AtomicOp.MIN_S: "min", AtomicOp.MIN_U: "umin", AtomicOp.MAX_S: "max", AtomicOp.MAX_U: "umax",
    AtomicOp.EXCHANGE: "xchg",
}  # fmt: skip


def update_lanes(
    c: Code, access: Atomic, where: Indexed, operands: Sequence[Term], update: Update, wanted: bool
) -> Term:
    """The old values, if they are `wanted`. A scalar index means one address for all lanes."""
    ty, element = operands[0].ty, operands[0].ty.scalar
    # Only one thread ever touches a block's shared memory.
    contended = access.space is Space.GLOBAL
    instruction = isinstance(access.update, AtomicOp) and _READ_MODIFY_WRITE.get(access.update)

    def build(c: Code, mask: Term, base: Term, indices: Term, olds: Term, *inputs: Term) -> None:
        def given(lane: Term) -> list[Term]:
            return [
                c.load(element, c.offset(p, lane, element.size)) for p in inputs[: len(operands)]
            ]

        def report(lane: Term, old: Term) -> None:
            if wanted:
                c.store(old, c.offset(olds, lane, element.size))

        def step(cell: Term, lane: Term) -> None:
            old = c.load(element, cell)
            report(lane, old)
            c.store(update(c, old, *given(lane)), cell)

        if access.deferred:
            with c.each_bit(mask) as lane:
                index = lane if where.index.ty.lanes else Term(mask.ty, "0")
                _add_later(c, where.place(c, base, indices, index), given(lane)[0], inputs[-1])
            return
        if not where.index.ty.lanes:
            place = where.place(c, base, indices, Term(mask.ty, "0"))
            with _exclusive(c, place, element, contended) as cell, c.each_bit(mask) as lane:
                step(cell, lane)
            return
        if contended:
            # A locked instruction waits for its line, so the lanes' misses would come one by one.
            with c.each_bit(mask) as lane:
                context.prefetch(c, where.place(c, base, indices, lane), to_write=True)
        left = c.slot(LONG)
        with c.each_bit(mask, left) as lane:
            place, done = where.place(c, base, indices, lane), c.fresh("updated")
            if contended and element.size == 4 and ty.lanes >= _TOGETHER and not instruction:
                with c.when(_begins_quad(c, where, mask, lane, place, indices), go_to=done):
                    with _exclusive(c, place, Ty("i128"), contended) as cell:
                        for i in range(_TOGETHER):
                            step(c.offset(cell, i, element.size), c.binary("add", lane, i))
                    taken = c.binary("shl", constant(LONG, (1 << _TOGETHER) - 1), lane)
                    c.store(c.binary("and", c.load(LONG, left), c.binary("xor", taken, -1)), left)
            if contended and instruction:
                text = f"atomicrmw {instruction} {place}, {given(lane)[0]} monotonic"
                report(lane, c.op(element, text))
            else:
                with _exclusive(c, place, element, contended) as cell:
                    step(cell, lane)
            c.jump(done)
            c.begin(done)

    olds = c.buffer("data", ty)
    inputs = [c.buffer(f"operand{i}", ty, operand) for i, operand in enumerate(operands)]
    inputs += [context.word(c, Context.SUMS, POINTER)] if access.deferred else []
    how = f"{access.update}{'.later' * access.deferred}"
    name = f"atomic.{how}.{access.space}.{ty.suffix}.{where.name}{'.old' * wanted}"
    c.helper(name, VOID, [*where.operands(c), olds, *inputs], "noinline", build)
    return c.op(ty, f"freeze {c.load(ty, olds)}")


def _begins_quad(
    c: Code, where: Indexed, mask: Term, lane: Term, place: Term, indices: Term
) -> Term:
    """Whether this lane and the next three fill 16 aligned bytes, which one exchange can update."""
    ones, index = (1 << _TOGETHER) - 1, where.index.ty.scalar
    first = c.intrinsic("umin", lane, constant(LONG, where.index.ty.lanes - _TOGETHER))
    found = c.load(Ty(index.element, _TOGETHER), c.offset(indices, first, index.size))
    bytes_ = c.binary("mul", c.resize(found, 64, signed=where.signed), where.scale)
    starts = c.binary("sub", bytes_, constants(LONG, range(0, 4 * _TOGETHER, 4)))
    are_adjacent = c.compare(starts, "eq", c.shuffle(starts, [0] * _TOGETHER))
    are_on = c.compare(c.binary("and", c.binary("lshr", mask, lane), ones), "eq", ones)
    is_aligned = c.compare(c.binary("and", c.cast("ptrtoint", place, LONG), 15), "eq", 0)
    adjacent = c.intrinsic("vector.reduce.and", are_adjacent, result=BOOL)
    return c.binary("and", c.binary("and", adjacent, are_on), is_aligned)


def _add_later(c: Code, place: Term, amount: Term, table: Term) -> None:
    """The first addition to a place is made at once, so that a wrong address faults here."""
    number = c.binary("lshr", c.cast("ptrtoint", place, LONG), amount.ty.size.bit_length() - 1)
    entry = c.offset(table, c.binary("and", number, DEFERRED_SUMS - 1), 2 * LONG.size)
    total, done = c.offset(entry, LONG.size), c.fresh("added")
    owner, owed = c.load(POINTER, entry, 8), c.load(amount.ty, total, 8)
    with c.when(c.compare(owner, "ne", place), likely=False, go_to=done):
        c.op(amount.ty, f"atomicrmw add {place}, {amount} monotonic")
        with c.when(c.compare(owed, "ne", 0)):
            c.op(amount.ty, f"atomicrmw add {owner}, {owed} monotonic")
        c.store(place, entry, 8)
        c.store(constant(LONG, 0), total, 8)
        c.store(constant(LONG, amount.ty.size), c.offset(table, 2 * DEFERRED_SUMS, LONG.size), 8)
    c.store(c.binary("add", owed, amount), total, 8)
    c.jump(done)
    c.begin(done)


@contextmanager
def _exclusive(c: Code, place: Term, ty: Ty, contended: bool) -> Iterator[Term]:
    """Gives a copy of the value to change. That is repeated until it can be put back unraced."""
    cell, bits = c.slot(ty), ty.integer()
    if not contended:
        c.store(c.load(ty, place), cell)
        yield cell
        c.store(c.load(ty, cell), place)
        return
    retry = c.here()
    # The exchange fails if this was torn or stale.
    old = c.op(bits, f"freeze {c.op(bits, f'load volatile {bits}, {place}, align {ty.size}')}")
    c.store(old, cell)
    yield cell
    pair = c.op(
        Ty(f"{{{bits}, i1}}"), f"cmpxchg {place}, {old}, {c.load(bits, cell)} monotonic monotonic"
    )
    stored = c.fresh("stored")
    c.branch(c.op(BOOL, f"extractvalue {pair}, 1"), stored, retry, likely=True)
    c.begin(stored)
