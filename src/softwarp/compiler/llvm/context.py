"""What a kernel reads from the runtime, and how its addresses become safe pointers."""

from collections.abc import Iterator
from contextlib import contextmanager

from softwarp.abi.kernels import PADDING, Context
from softwarp.compiler.llvm.code import INT, LONG, POINTER, VOID, Code, Term, Ty, constant
from softwarp.ir import Access, Order, Scope, Space

CONTEXT = Term(POINTER, "%context")
_INVARIANT = ", !invariant.load !{}"
_ORIGINS = {
    Space.GLOBAL: Context.WINDOW,
    Space.SHARED: Context.SHARED,
    Space.SCRATCH: Context.SCRATCH,
}


def word(c: Code, which: Context, ty: Ty = LONG) -> Term:
    changes = which in (Context.WAITING_LANES, Context.GOES_ROUND)
    return c.load(ty, c.offset(CONTEXT, int(which), 8), 8, "" if changes else _INVARIANT)


def argument(c: Code, offset: int, ty: Ty) -> Term:
    return c.load(ty, c.offset(CONTEXT, 8 * len(Context) + offset), 1, _INVARIANT)


def origin(c: Code, space: Space) -> Term:
    return word(c, _ORIGINS[space], POINTER)


def distance(c: Code, address: Term, space: Space) -> Term:
    """From the space's origin to the real place, even if the address is closed to the host.

    Whatever the address, this cannot reach the host's memory, unless guards will test it.
    """
    if space is not Space.GLOBAL:
        return c.resize(address, 64, signed=True)

    def for_lanes(term: Term) -> Term:
        return c.splat(term, address.ty.lanes) if address.ty.lanes else term

    closed, size = word(c, Context.CLOSED_OFFSET), for_lanes(word(c, Context.WINDOW_SIZE))
    given = c.binary("sub", address, for_lanes(word(c, Context.WINDOW)))
    if c.unit.is_guarded:
        opened = c.binary("sub", given, for_lanes(closed))
        return c.select(c.compare(opened, "ult", size), opened, given)
    return c.intrinsic("umin", c.binary("and", given, for_lanes(c.binary("xor", closed, -1))), size)


def pointer(c: Code, address: Term, access: Access) -> Term:
    base = c.offset(origin(c, access.space), distance(c, address, access.space))
    return c.offset(base, access.offset)


def harmless_unless(c: Code, wanted: Term, place: Term) -> Term:
    """The place, or else padding that anything may read and write."""
    return c.select(wanted, place, c.offset(origin(c, Space.SHARED), -PADDING))


def prefetch(c: Code, place: Term, *, to_write: bool = False) -> None:
    hints = (constant(INT, hint) for hint in (to_write, 3 if to_write else 2, 1))  # L1 or L2, data
    c.external("llvm.prefetch.p0", VOID, place, *hints)


def fence(c: Code, order: Order, scope: Scope) -> None:
    """A block runs on one thread, so within it only the compiler could reorder accesses."""
    if scope is Scope.BLOCK or order is Order.RELAXED:
        c.line('  fence syncscope("singlethread") seq_cst')
    else:
        c.line(f"  fence {order}")


@contextmanager
def ordered(c: Code, access: Access, *, atomic: bool = False) -> Iterator[None]:
    """Puts an access between the fences that its order asks for."""
    order = Order.WEAK if atomic and access.order is Order.RELAXED else access.order
    scope = access.scope if access.space is Space.GLOBAL else Scope.BLOCK
    if order is not Order.WEAK:
        fence(c, Order.RELAXED if order is Order.ACQUIRE else order, scope)
    yield
    if order is not Order.WEAK:
        fence(c, Order.RELAXED if order is Order.RELEASE else order, scope)
