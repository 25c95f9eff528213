"""What each atomic does to one cell, in each space."""

import operator
from itertools import cycle

from conformance.floats import elements, packed, rounded
from conformance.form import Form
from conformance.integers import LOGIC, value
from conformance.numbers import add, element_of, width

_UPDATES = [
    ("add", "u32 s32 u64", operator.add),
    ("min", "u32 s32 u64 s64", min),
    ("max", "u32 s32 u64 s64", max),
    ("inc", "u32", lambda old, limit: 0 if old >= limit else old + 1),
    ("dec", "u32", lambda old, limit: limit if old == 0 or old > limit else old - 1),
    ("exch", "b32 b64", lambda old, new: new),
    ("cas", "b16 b32 b64", lambda old, expected, new: new if old == expected else old),
    *((name, "b32 b64", update) for name, update in LOGIC.items()),
    ("add", "f32 f64", None),
    ("add.noftz", "f16 f16x2", None),
]


def form(opcode, space, name, t, update):
    size, operands = width(t), ["b", "c"][: 1 + (name == "cas")]

    def new(*bits):
        if update:
            return update(*(value(x, t) for x in bits))
        format_, options = element_of(t)[0], "ftz" * (t == "f32" and space == "global")
        sums = map(add, *(elements(x, t, options) for x in bits))
        return packed(format_.bits, [rounded(format_, x, "rn", options) for x in sums])

    cell, returns = f"[%in_{space}]", opcode.startswith("atom")
    operation = f"{opcode}.{space}.{name}.{t} {'q, ' * returns}{cell}, {', '.join(operands)}"
    text = f"st.{space}.b{size} {cell}, a; {operation}; ld.{space}.b{size} d, {cell}"
    return Form(
        text,
        f"{t} {t}" if returns else t,
        " ".join([t] * (1 + len(operands))),
        lambda *x: (new(*x), x[0])[: 1 + returns],
    )


def forms():
    orders = cycle(["", ".relaxed.cta", ".acquire.gpu", ".release.sys", ".acq_rel.gpu"])
    for name, types, update in _UPDATES:
        for t in types.split():
            for space in ("global", "shared"):
                yield form(f"atom{next(orders)}", space, name, t, update)
            if name not in ("exch", "cas"):
                yield form("red", "global", name, t, update)
