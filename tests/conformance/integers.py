"""Integer, logic and bit instructions, modelled on Python's unbounded integers."""

import operator
from functools import partial
from itertools import product

from conformance.form import Form, plain
from conformance.numbers import signed, width

TYPES = ["u16", "s16", "u32", "s32", "u64", "s64"]
BITS = ["b16", "b32", "b64"]
RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def value(bits, type_):
    return signed(bits, width(type_)) if type_[0] == "s" else bits % 2 ** width(type_)


def clamp(x, type_):
    size = width(type_)
    low, high = (-(2 ** (size - 1)), 2 ** (size - 1) - 1) if type_[0] == "s" else (0, 2**size - 1)
    return max(low, min(x, high))


def typed(instruction, result, operands, model):
    """The model takes values, not bits."""
    types = operands.replace("amount", "u32").replace("pred", "u1").split()
    return plain(instruction, result, operands, lambda *bits: model(*map(value, bits, types)))


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def arithmetic(t):
    size, two, three = width(t), f"{t} {t}", f"{t} {t} {t}"

    def defined(a, b):
        return b != 0 and clamp(quotient(a, b), t) == quotient(a, b)

    for name, model in {
        "add": operator.add, "sub": operator.sub, "min": min, "max": max, "mul.lo": operator.mul,
        "mul.hi": lambda a, b: a * b >> size,
        "div": lambda a, b: quotient(a, b) if defined(a, b) else None,
        "rem": lambda a, b: a - b * quotient(a, b) if defined(a, b) else None,
    }.items():  # fmt: skip
        yield typed(f"{name}.{t}", t, two, model)
    yield Form(f"div.{t} d, a, 7", t, t, lambda a: quotient(value(a, t), 7))
    yield typed(f"mad.lo.{t}", t, three, lambda a, b, c: a * b + c)
    yield typed(f"mad.hi.{t}", t, three, lambda a, b, c: (a * b >> size) + c)
    yield typed(f"sad.{t}", t, three, lambda a, b, c: abs(a - b) + c)
    yield typed(f"shr.{t}", t, f"{t} amount", lambda a, n: a >> min(n, size))
    yield typed(f"selp.{t}", t, f"{two} pred", lambda a, b, p: a if p else b)
    yield typed(f"slct.{t}.s32", t, f"{two} s32", lambda a, b, c: a if c >= 0 else b)
    if size < 64:
        wide = f"{t[0]}{2 * size}"
        yield typed(f"mul.wide.{t}", wide, two, operator.mul)
        yield typed(f"mad.wide.{t}", wide, f"{two} {wide}", lambda a, b, c: a * b + c)
    if t[0] == "s":
        yield typed(f"abs.{t}", t, t, abs)
        yield typed(f"neg.{t}", t, t, operator.neg)


def comparisons(t):
    aliases = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"} if t[0] == "u" else {}
    for name in [*RELATIONS, *aliases]:
        test = RELATIONS[aliases.get(name, name)]
        yield typed(f"setp.{name}.{t}", "pred", f"{t} {t}", test)
    yield typed(f"set.lt.u32.{t}", "u32", f"{t} {t}", lambda a, b: -(a < b))
    yield typed(f"set.ge.f32.{t}", "f32", f"{t} {t}", lambda a, b: 0x3F800000 * (a >= b))

    def pair(combine, a, b, c):
        less = value(a, t) < value(b, t)
        return combine(less, not c), combine(not less, not c)

    for name, combine in LOGIC.items():
        yield Form(
            f"setp.lt.{name}.{t} d|q, a, b, !c",
            "pred pred",
            f"{t} {t} pred",
            partial(pair, combine),
        )


def words(t):
    def low24(x):
        return value(x, f"{t[0]}24")

    for mode, shift in (("lo", 0), ("hi", 16)):
        yield typed(
            f"mul24.{mode}.{t}", t, f"{t} {t}", lambda a, b, n=shift: low24(a) * low24(b) >> n
        )
        yield typed(
            f"mad24.{mode}.{t}",
            t,
            f"{t} {t} {t}",
            lambda a, b, c, n=shift: (low24(a) * low24(b) >> n) + c,
        )
    for mode in ("clamp", "wrap"):
        yield plain(
            f"szext.{mode}.{t}",
            t,
            f"{t} amount",
            lambda a, n, m=mode: limit(n, m) and value(a, f"{t[0]}{limit(n, m)}"),
        )

    def dot(other, count, first, a, b, c):
        size = 32 // count
        return c + sum(
            value(a >> size * i, f"{t[0]}{size}") * value(b >> 8 * (first + i), f"{other[0]}8")
            for i in range(count)
        )

    for other, (name, count, first) in product(
        ("u32", "s32"), [("dp4a", 4, 0), ("dp2a.lo", 2, 0), ("dp2a.hi", 2, 2)]
    ):
        yield plain(f"{name}.{t}.{other}", "u32", "u32 u32 u32", partial(dot, other, count, first))


def saturating():
    yield typed("add.sat.s32", "s32", "s32 s32", lambda a, b: clamp(a + b, "s32"))
    yield typed("sub.sat.s32", "s32", "s32 s32", lambda a, b: clamp(a - b, "s32"))
    yield typed(
        "mad.hi.sat.s32", "s32", "s32 s32 s32", lambda a, b, c: clamp((a * b >> 32) + c, "s32")
    )
    yield plain(
        "mad24.hi.sat.s32",
        "s32",
        "s32 s32 s32",
        lambda a, b, c: clamp((signed(a, 24) * signed(b, 24) >> 16) + signed(c, 32), "s32"),
    )


def carries(t):
    size, four = width(t), f"{t} {t} {t} {t}"

    def halves(total):
        return total, total >> size

    yield Form(
        f"add.cc.{t} d, a, b; addc.{t} q, c, e",
        f"{t} {t}",
        four,
        lambda a, b, c, e: halves(a + b + (c + e << size)),
    )
    yield Form(
        f"sub.cc.{t} d, a, b; subc.{t} q, c, e",
        f"{t} {t}",
        four,
        lambda a, b, c, e: halves(a - b + (c - e << size)),
    )
    yield Form(
        f"add.cc.{t} d, a, b; addc.cc.{t} d, c, e; addc.{t} q, 0, 0",
        f"{t} {t}",
        four,
        lambda a, b, c, e: halves((a + b >> size) + c + e),
    )
    yield Form(
        f"sub.cc.{t} d, a, b; subc.cc.{t} d, c, e; subc.{t} q, 0, 0",
        f"{t} {t}",
        four,
        lambda a, b, c, e: halves((a - b >> size) + c - e),
    )
    # There is one flag, in which a subtraction keeps the complement of its borrow.
    yield Form(
        f"add.cc.{t} d, a, b; subc.{t} q, c, e",
        f"{t} {t}",
        four,
        lambda a, b, c, e: (a + b, c - e - 1 + (a + b >> size)),
    )
    yield Form(
        f"mad.lo.cc.{t} d, a, b, c; madc.hi.{t} q, a, b, e",
        f"{t} {t}",
        four,
        lambda a, b, c, e: halves(value(a, t) * value(b, t) + c + (e << size)),
    )


def limit(amount, mode):
    return min(amount, 32) if mode == "clamp" else amount % 32


def bit_list(x, size):
    return [x >> i & 1 for i in range(size)]


def from_bits(bits):
    return sum(bit << i for i, bit in enumerate(bits))


def fields(t):
    size = width(t)

    def extract(a, position, length):
        position, length, bits = position % 256, length % 256, bit_list(a, size)
        fill = t[0] == "s" and length > 0 and bits[min(position + length - 1, size - 1)]
        return from_bits(
            bits[position + i] if i < length and position + i < size else fill for i in range(size)
        )

    def leading(a):
        return (~a if a < 0 else a).bit_length() - 1

    yield plain(f"bfe.{t}", t, f"{t} amount amount", extract)
    yield typed(f"bfind.{t}", "u32", t, leading)
    yield typed(
        f"bfind.shiftamt.{t}", "u32", t, lambda a: -1 if leading(a) < 0 else size - 1 - leading(a)
    )


def bitwise(t):
    size = width(t)

    def insert(a, b, position, length):
        inside = range(position % 256, position % 256 + length % 256)
        return from_bits(
            a >> i - inside.start & 1 if i in inside else b >> i & 1 for i in range(size)
        )

    for name, model in LOGIC.items():
        yield plain(f"{name}.{t}", t, f"{t} {t}", model)
    yield plain(f"not.{t}", t, t, operator.invert)
    if size > 1:
        yield plain(f"cnot.{t}", t, t, operator.not_)
        yield plain(f"shl.{t}", t, f"{t} amount", lambda a, n: a << min(n, size))
        yield plain(f"shr.{t}", t, f"{t} amount", lambda a, n: a >> min(n, size))
    if size >= 32:
        yield plain(f"popc.{t}", "u32", t, int.bit_count)
        yield plain(f"clz.{t}", "u32", t, lambda a: size - a.bit_length())
        yield plain(f"brev.{t}", t, t, lambda a: from_bits(bit_list(a, size)[::-1]))
        yield plain(f"bfi.{t}", t, f"{t} {t} amount amount", insert)
        half = f"b{size // 2}"
        yield Form(f"mov.{t} d, {{a, b}}", t, f"{half} {half}", lambda a, b: a | b << size // 2)
        yield Form(f"mov.{t} {{d, q}}, a", f"{half} {half}", t, lambda a: (a, a >> size // 2))


def permute(mode, a, b, c):
    source, s = (a | b << 32).to_bytes(8, "little"), c % 4
    if not mode:
        picks = [c >> 4 * i & 15 for i in range(4)]
        return from_bytes(255 * (source[p % 8] >> 7) if p & 8 else source[p] for p in picks)
    pick = {
        ".f4e": lambda i: s + i, ".b4e": lambda i: (s - i) % 8, ".rc8": lambda i: s,
        ".ecl": lambda i: max(i, s), ".ecr": lambda i: min(i, s), ".rc16": lambda i: s % 2 * 2 + i % 2,
    }[mode]  # fmt: skip
    return from_bytes(source[pick(i)] for i in range(4))


def from_bytes(values):
    return int.from_bytes(bytes(values), "little")


def nth_set_bit(mask, base, offset):
    if base > 31:
        return None
    offset = signed(offset, 32)
    walk = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
    found = [position for position in walk if mask >> position & 1]
    return found[max(abs(offset), 1) - 1] if len(found) >= max(abs(offset), 1) else -1


def others():
    def lookup(table, a, b, c):
        return from_bits(
            table >> 4 * (a >> i & 1) + 2 * (b >> i & 1) + (c >> i & 1) & 1 for i in range(32)
        )

    for table in (0, 1, 0x1E, 0x80, 0x96, 0xCA, 0xE8, 0xFF):
        yield Form(f"lop3.b32 d, a, b, c, {table}", "b32", "b32 b32 b32", partial(lookup, table))
    for mode in ("", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"):
        yield plain(f"prmt.b32{mode}", "b32", "b32 b32 b32", partial(permute, mode))
    for mode in ("clamp", "wrap"):
        yield plain(
            f"shf.l.{mode}.b32",
            "b32",
            "b32 b32 amount",
            lambda a, b, n, m=mode: (a | b << 32) << limit(n, m) >> 32,
        )
        yield plain(
            f"shf.r.{mode}.b32",
            "b32",
            "b32 b32 amount",
            lambda a, b, n, m=mode: (a | b << 32) >> limit(n, m),
        )
        yield plain(
            f"bmsk.{mode}.b32",
            "b32",
            "amount amount",
            lambda p, n, m=mode: 2 ** limit(n, m) - 1 << limit(p, m),
        )
    yield Form(
        "sub.u32 c, c, 4; fns.b32 d, a, b, c",
        "b32",
        "b32 amount amount",
        lambda a, b, c: nth_set_bit(a, b, c - 4),
    )


def forms():
    for family, types in [
        (arithmetic, TYPES), (comparisons, TYPES), (words, TYPES[2:4]), (carries, TYPES[2:]),
        (fields, TYPES[2:]), (bitwise, ["pred", *BITS]),
    ]:  # fmt: skip
        for type_ in types:
            yield from family(type_)
    yield from saturating()
    yield from others()
