"""What atomic operations do to the old value."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache

from softwarp.ir import AtomicOp, Builder, Function, Op, Reg, Type, Value

Update = AtomicOp | Function

_BODIES: dict[str, Callable[..., Value]] = {
    "sub": lambda b, old, x: b.sub(old, x),
    "rsub": lambda b, old, x: b.sub(x, old),
    "inc": lambda b, old, limit: b.select(b.compare(old, "uge", limit), 0, b.add(old, 1)),
    "dec": lambda b, old, limit: b.min_u(b.sub(old, 1), limit),
}


def function(name: str, type_: Type, body: Callable[..., Value]) -> Function:
    """`body` takes a builder, the old value and the operands, and must not branch."""
    params = tuple(Reg(type_, name) for name in list(inspect.signature(body).parameters)[1:])
    b = Builder(Function(f"{name}.{type_}", params, params[:1]))
    b.end(Op.RETURN, (body(b, *params),))
    return b.function


@cache
def named(name: str, type_: Type) -> Update:
    """A built-in one, or `sub`, `rsub`, `inc` or `dec`."""
    return function(name, type_, _BODIES[name]) if name in _BODIES else AtomicOp(name)


def applied(b: Builder, update: Update, old: Value, operands: Sequence[Value]) -> Value:
    """The new value."""
    if update is AtomicOp.EXCHANGE:
        return operands[0]
    if update is AtomicOp.COMPARE_EXCHANGE:
        return b.select(b.compare(old, "eq", operands[0]), operands[1], old)
    if isinstance(update, AtomicOp):
        return b.apply(Op[update.name], old, *operands)
    values: dict[Value, Value] = dict(zip(update.params, (old, *operands), strict=True))
    *body, end = update.entry.insts
    for inst in body:
        args = [values.get(arg, arg) for arg in inst.args]
        values[inst.dest] = b.compute(inst.op, inst.dest.type, args, inst.attr)
    return values.get(end.args[0], end.args[0])
