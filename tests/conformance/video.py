"""The video instructions, in a seeded sample of their many forms."""

import operator
import random
from functools import partial

from conformance.form import Form
from conformance.integers import RELATIONS, clamp, limit, value

PARTS = {"": (0, 32), ".h0": (0, 16), ".h1": (16, 16), **{f".b{i}": (8 * i, 8) for i in range(4)}}
OPERATIONS = {
    "add": operator.add,
    "sub": operator.sub,
    "absdiff": lambda x, y: abs(x - y),
    "min": min,
    "max": max,
}


def part(bits, sign, selector):
    position, size = PARTS[selector]
    return value(bits >> position, f"{sign}{size}")


def merge(word, x, position, size):
    return word & ~(2**size - 1 << position) | x % 2**size << position


def scalar(name, choose):
    d, a, b = (choose("us") for _ in range(3))
    into, left, right = choose([choose(list(PARTS)), ""]), choose(list(PARTS)), choose(list(PARTS))
    second, sat = "" if into else choose(["", "add", "min", "max"]), choose(["", ".sat"])
    if name == "set":
        d, sat, relation = "u", "", choose(list(RELATIONS))
        types, operate = f"{a}32.{b}32.{relation}", RELATIONS[relation]
    elif name in ("shl", "shr"):
        b, mode = "u", choose(["clamp", "wrap"])
        types = f"{d}32.{a}32.u32{sat}.{mode}"

        def operate(x, y):
            return x << limit(y, mode) if name == "shl" else x >> limit(y, mode)
    else:
        types, operate = f"{d}32.{a}32.{b}32{sat}", OPERATIONS[name]

    def model(x, y, z):
        result = int(operate(part(x, a, left), part(y, b, right)))
        if (
            (sat or second in ("min", "max"))
            and clamp(result, "s33") != result
            and not (sat and name != "shl")
        ):
            return (
                None  # the specification does not say what an overflow of its 33 or 34 bits gives
            )
        result = clamp(result, f"{d}{PARTS[into][1]}") if sat else result
        return (
            OPERATIONS[second](result, value(z, f"{d}32"))
            if second
            else merge(z, result, *PARTS[into])
        )

    text = f"v{name}.{types}{'.' * bool(second)}{second} d{into}, a{left}, b{right}{', c' * bool(into or second)}"
    return Form(text, "b32", "b32 b32 b32", model)


def multiply_add(choose):
    d, a, b = (choose("us") for _ in range(3))
    left, right, sat, shift = (
        choose(list(PARTS)),
        choose(list(PARTS)),
        choose(["", ".sat"]),
        choose([0, 7, 15]),
    )
    variant = choose(["", "po", "a", "c"])
    sign = "s" if "s" in (a, b) or variant in ("a", "c") else "u"

    def model(x, y, z):
        product, addend = part(x, a, left) * part(y, b, right), value(z, f"{sign}32")
        total = {
            "": product + addend,
            "po": product + addend + 1,
            "a": addend - product,
            "c": product - addend,
        }
        return clamp(total[variant] >> shift, f"{sign}32") if sat else total[variant] >> shift

    options = ".po" * (variant == "po") + sat + f".shr{shift}" * bool(shift)
    text = f"vmad.{d}32.{a}32.{b}32{options} d, {'-' * (variant == 'a')}a{left}, b{right}, {'-' * (variant == 'c')}c"
    return Form(text, "b32", "b32 b32 b32", model)


def packed(name, count, choose):
    size, letter, (d, a, b) = (
        32 // count,
        "h" if count == 2 else "b",
        (choose("us") for _ in range(3)),
    )
    left, right = ([choose(range(2 * count)) for _ in range(count)] for _ in range(2))
    kept = [i for i in range(count) if choose([1, 1, 0])] or [0]
    finish = choose(["", ".add"] if name == "set" else ["", ".add", ".sat"])
    relation = choose(list(RELATIONS))
    operate = {
        **OPERATIONS,
        "set": RELATIONS[relation],
        "avrg": lambda x, y: x + y + (x + y >= 0) >> 1,
    }[name]

    def model(x, y, z):
        both = x | y << 32
        for i in kept:
            result = int(
                operate(
                    value(both >> size * left[i], f"{a}{size}"),
                    value(both >> size * right[i], f"{b}{size}"),
                )
            )
            result = clamp(result, f"{d}{size}") if finish == ".sat" else result
            z = z + result if finish == ".add" else merge(z, result, size * i, size)
        return z

    into, first, second = (letter + "".join(map(str, picks[::-1])) for picks in (kept, left, right))
    types = f"{a}32.{b}32.{relation}" if name == "set" else f"{d}32.{a}32.{b}32"
    return Form(
        f"v{name}{count}.{types}{finish} d.{into}, a.{first}, b.{second}, c",
        "b32",
        "b32 b32 b32",
        model,
    )


def forms():
    choose = random.Random(0).choice
    makers = [partial(scalar, name) for name in (*OPERATIONS, "shl", "shr", "set")] + [
        multiply_add
    ] * 3
    makers += [
        partial(packed, name, count) for name in (*OPERATIONS, "avrg", "set") for count in (2, 4)
    ]
    for make in makers:
        yield from (make(choose) for _ in range(8))
    yield Form(
        "vadd4.u32.u32.u32 d, a, b, c",
        "b32",
        "b32 b32 b32",
        lambda a, b, c: sum(((a >> i) + (b >> i)) % 256 << i for i in (0, 8, 16, 24)),
    )
