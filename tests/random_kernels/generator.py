"""Writes a kernel that has no race and no undefined behaviour, and that ends."""

import math
import random
from dataclasses import dataclass

INPUT_WORDS = 1 << 15
SLOTS = 8  # output words of each thread, in each of the two layouts
COUNTERS = 16

BLOCKS = [
    (1, 1, 1), (7, 1, 1), (32, 1, 1), (33, 1, 1), (64, 1, 1), (100, 1, 1), (256, 1, 1), (16, 16, 1),
    (24, 10, 1), (8, 4, 2), (5, 3, 7), (1, 40, 1), (3, 1, 20), (48, 2, 1), (32, 4, 1), (8, 8, 1),
]  # fmt: skip
TYPES = ["i8", "u8", "i16", "u16", "i32", "u32", "u32", "i32", "i64", "u64"]
EDGES = [0, 1, 2, 3, 5, 16, 31, 32, 64, 255, 0x7FFFFFF0, 0x80000000, 0xFFFFFFF0, 0xFFFFFFFF]
MASKS = [0x7F, 0xFF, 0x3FF, 0xFFFF, 0x7FFFFF, 0xFFFFFF, 0x1FFFFFF, 0xFFFFFFFFFF]
DIVISORS = [1, 2, 3, 7, 10, 127, 255, 641, 0xFFFF, 0x1FB3B3, 0xFFFFFF]
IDS = ["tx", "ty", "tz", "tid", "gid", "gx", "gy"]


@dataclass(frozen=True)
class RandomKernel:
    name: str
    source: str
    grid: tuple
    block: tuple
    n: int

    @property
    def threads(self):
        return math.prod(self.grid) * math.prod(self.block)


def generate(seed):
    return _Generator(seed).kernel()


class _Generator:
    def __init__(self, seed):
        self.name = f"kernel{seed}"
        self.random = random.Random(seed)
        self.choice, self.below = self.random.choice, self.random.randrange
        self.block, self.grid = (
            self.choice(BLOCKS),
            (self.choice([1, 2, 3]), self.choice([1, 2]), 1),
        )
        self.size = math.prod(self.block)
        self.total = self.size * math.prod(self.grid)
        # "together": barriers where all threads agree; "apart": barriers anywhere.
        styles = ["alone", "together", "together", "apart"] + ["warp"] * 2 * (self.size % 32 == 0)
        self.style = self.choice(styles)
        self.variables = {f"v{i}": self.choice(TYPES) for i in range(self.random.randint(3, 7))}
        self.loop_counters, self.counters, self.budget = [], [], self.random.randint(8, 36)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *weighted):
        return self.random.choices([f for _, f in weighted], [w for w, _ in weighted])[0]()

    def uniform(self):
        return self.choice(["n", "BLOCK(x)", "BLOCK(y)", "BLOCK_SIZE(x)", f"{self.choice(EDGES)}u"])

    def affine(self):
        """A u32 that is mostly linear in the thread's index, and may wrap around."""
        term = self.choice(IDS)
        return self.choice(
            [
                term,
                f"({term} + {self.uniform()})",
                f"({self.uniform()} - {term})",
                f"({term} * {self.choice([2, 3, 4, 33])} + {self.below(4)})",
                f"(gy * n + gx + {self.choice(self.loop_counters or ['1'])})",
                f"({term} {self.choice(['>>', *'&^|%/'])} {self.choice([1, 2, 4, 7, 16])})",
            ]
        )

    def load(self):
        index, words, bias = self.affine(), INPUT_WORDS, self.choice([0x7FFFFFF0, 0xFFFFFFF0])
        narrow = self.choice(["u8", "i8", "i16", "u16", "u64"])
        return self.choice(
            [
                f"in[{self.expression(1)} % {words}]",
                f"({index} < {words} ? in[{index}] : 1u)",
                f"((i32){index} >= 0 && (i32){index} < {words} ? in[(i32){index}] : 2u)",
                f"({index} < {words // 2} ? (u32)((const {narrow} *)in)[{index}] : 3u)",
                # The 32-bit index wraps in the middle of a warp, and only one side is in range.
                f"(gid + {bias}u >= {bias}u ? in[(u64)(gid + {bias}u) - {bias}u] : 4u)",
                # NVVM assumes that adding a constant never wraps, so it must not see this one.
                "(gid >= 16 ? in[(i64)(i32)(gid + (0x7FFFFFF0u | BLOCK(z))) + 0x80000000ll] : 5u)",
                f"in[gid + {self.below(9)}]",
                f"in[{self.uniform()} % {words}]",
                f"local[{self.expression(0)} % 8]",
            ]
        )

    def expression(self, depth=2):
        """Of type u32."""
        variable = self.choice(list(self.variables))
        if depth == 0 or self.chance(0.15):
            leaves = [f"(u32){variable}"] * 3 + [self.affine(), self.uniform(), *self.loop_counters]
            return self.choice(leaves)
        a, b = self.expression(depth - 1), self.expression(depth - 1)
        return self.pick(
            (8, lambda: f"({a} {self.choice('+-*&|^')} {b})"),
            (2, lambda: f"({a} {self.choice(['<<', '>>'])} ({b} & 31))"),
            (1, lambda: f"(u32)((i32){a} >> {self.below(32)})"),
            (1, lambda: f"(u32)((u64){variable} * {b} >> {self.below(64)})"),
            (1, lambda: f"divide({a}, {b})"),
            (1, lambda: f"(u32)remainder_of({variable}, {b})"),
            (1, lambda: f"(u32)to_integer((float)(i16){a} * 0.37f + (float){b} / 3.0f)"),
            (2, lambda: f"({self.condition(depth - 1)} ? {a} : {b})"),
            (5, self.load),
            (5, lambda: self.operation(a, b)),
            (0.3, lambda: f"recurse({a}, {b} % 4)"),
        )

    def narrowed(self, word):
        """Of any type, and with as few bits as masks, shifts and casts leave."""
        noise = f"in[gid + {self.below(9)}]"
        value = self.choice([word, f"({word} ^ {noise})", f"((u64){noise} << 32 | {word})"])
        for _ in range(self.random.randint(1, 3)):
            value = self.pick(
                (3, lambda v=value: f"({self.choice(TYPES)}){v}"),
                (2, lambda v=value: f"({v} & {self.choice(MASKS)})"),
                (1, lambda v=value: f"({v} >> {self.choice([1, 7, 8, 9, 16, 24])})"),
            )
        return value

    def operation(self, a, b):
        """Any operator on narrowed operands. What could overflow is done without a sign."""
        a, b, unsigned = self.narrowed(a), self.narrowed(b), self.choice(["u32", "u64"])
        divisor = self.choice(
            [
                f"({b} | 1)",
                f"(({b} & {self.choice(MASKS)}) + 1)",
                f"({self.choice(TYPES)})({b} | 1)",
                f"{self.choice(DIVISORS)}{self.choice(['', 'u', 'll', 'ull'])}",
            ]
        )
        value = self.pick(
            (5, lambda: f"(not_least({a}) {self.choice('/%')} {divisor})"),
            (2, lambda: f"(({unsigned}){a} {self.choice('+-*')} ({unsigned}){b})"),
            (1, lambda: f"({a} {self.choice('&|^')} {b})"),
            (1, lambda: f"({a} {self.choice(['<', '<=', '==', '>'])} {b})"),
            (1, lambda: self.choice([f"({a} >> ({b} & 31))", f"(({unsigned}){a} << ({b} & 31))"])),
            (0.5, lambda: self.choice([f"(~{a})", f"(-({unsigned}){a})", f"(!{a})"])),
        )
        return f"(u32)({self.choice(TYPES)}){value}"

    def partly_set(self):
        """Some threads leave a value unset, compute with it and pass it on, but never use it."""
        variable, type_ = self.choice(list(self.variables)), self.choice([*TYPES, "bool"])
        derived = self.choice(["(u32)unset", "(u32)unset * 3 + tx", "doubled(unset)"])
        return (
            f"{{ {type_} unset UNSET; bool has = {self.condition()}; if (has) unset = {self.expression()};"
            f" {variable} = either(has, {derived}, {self.expression(1)}); }}"
        )

    def broadcast(self):
        """Only one lane of each warp sets the value."""
        variable, lane = self.choice(list(self.variables)), self.below(32)
        offered = self.choice(
            [
                "(u32)unset",
                "doubled(unset)",
                "1000u / (u32)unset",
                "(unset > 9 ? recurse(unset, 1) : 5u)",
            ]
        )
        return (
            f"{{ {self.choice(TYPES)} unset UNSET; if (tid % 32 == {lane}) unset = {self.expression()} | 1;"
            f" {variable} = (u32)SHUFFLE({offered}, {lane}); }}"
        )

    def condition(self, depth=1):
        relation, cast = self.choice(["<", "<=", ">", "==", "!="]), self.choice(["", "(i32)"])
        bound = self.choice([self.uniform(), self.below(70)])
        return self.pick(
            (3, lambda: f"({self.expression(depth)} & {self.choice([1, 2, 3, 8])})"),
            (
                2,
                lambda: (
                    f"({cast}{self.expression(depth)} {relation} {cast}{self.expression(depth)})"
                ),
            ),
            (
                3,
                lambda: f"({cast}{self.affine()} {relation} {cast}{bound})",
            ),
            (1, lambda: f"({self.uniform()} & 1)"),
        )

    def assignment(self):
        variable, value = self.choice(list(self.variables)), self.expression()
        if self.chance(0.3):
            return f"{variable} = {self.choice(['', '(i32)'])}{self.affine()};"
        return f"{variable} = (u64){variable} * {self.choice([1, 3, 0x100000001])} + {value};"

    def store(self):
        value, slot = self.expression(), self.below(SLOTS)
        mine = [f"out[gid * {SLOTS} + {slot}]", f"out[{(SLOTS + slot) * self.total} + gid]"]
        mine += [
            f"out[gid * {SLOTS} + {self.expression(1)} % {SLOTS}]",
            f"local[{self.expression(1)} % 8]",
        ]
        quad, my_quad = f"((const Quad *)in)[gid + {slot}]", f"((Quad *)out)[gid * 2 + {slot % 2}]"
        return self.pick(
            (6, lambda: f"{self.choice(mine)} {self.choice(['=', '+=', '^='])} {value};"),
            (1, lambda: f"((u8 *)&{self.choice(mine)})[{slot % 4}] = {value};"),
            (
                1,
                lambda: f"{{ Quad q = {quad}; q.y += {value}; {my_quad} = q; }}",
            ),
            (0.5, lambda: f"add_by_exchange(&counters[{self.affine()} % {COUNTERS}], {value});"),
            (1, lambda: f"ATOMIC_ADD(&counters[{self.expression(1)} % {COUNTERS}], {value});"),
            (
                1,
                lambda: (
                    f"mix_into({self.condition()} ? &{self.choice(mine)} : &own[tid], {value});"
                ),
            ),
        )

    def exchange(self):
        variable, value = self.choice(list(self.variables)), self.expression()
        if self.style == "warp" and self.chance(0.3):
            return self.broadcast()
        if self.style == "warp" and self.chance(0.6):
            lane = self.choice([self.expression(1), self.affine(), self.uniform()])
            forms = [f"(u32)SHUFFLE({value}, {lane} % 32)", f"BALLOT({self.condition()} != 0)"]
            return f"{variable} = {self.choice(forms)};"
        sync, other = (
            "SYNC_APART();" if self.style == "apart" else "SYNC();",
            self.choice([self.affine(), self.expression(1)]),
        )
        read = self.choice(
            [
                f"{variable} ^= tile[{other} % {self.size}];",
                f"if ({other} < {self.size}) {variable} = tile[{other}];",
            ]
        )
        guard = f"if {self.condition()} " * self.chance(0.3)
        return f"{guard}tile[tid] = {value}; {sync} {read} {sync}"

    def loop(self, depth, together):
        counter = f"step{len(self.counters)}"
        self.counters.append(counter)
        together = together and self.chance(0.6)
        start = "0" if together or self.chance(0.6) else f"{self.affine()} % 4"
        limit = self.uniform() if together or self.chance(0.3) else self.expression(1)
        self.loop_counters.append(counter)
        jumps = [] if together else ["break;", "continue;"]
        body = self.statements(depth + 1, together, jumps)
        self.loop_counters.pop()
        return f"for ({counter} = {start}; {counter} <= {limit} % 4; {counter}++) {{\n{body}\n}}"

    def strided_loop(self):
        """CUDA's commonest loop. nvcc unrolls it behind a remainder that differs by lane."""
        variable, type_ = self.choice(list(self.variables)), self.choice(["i32", "u32", "i64"])
        start, step = self.choice(["tx", "tid", "tid % 32", "gid"]), self.choice([32, 64, 256])
        end = f"n * {self.choice([1, 8, 32])} + {self.choice([0, 100, 1024])}"
        term = self.choice(["in[i]", "in[2 * i + 1]", "in[n + i] ^ in[i]", "in[i / (n + 1)] * i"])
        guard = self.choice(["", "", "if (i < n + 70) ", "if (i != n) "])
        return (
            f"for ({type_} i = {start}; i < ({type_})({end}); i += {step})"
            f" {guard}{variable} = (u32){variable} * 3 + ({term});"
        )

    def row_and_column(self):
        """An index that is split by a width that only the launch knows, or by a power of two."""
        variable, type_ = self.choice(list(self.variables)), self.choice(["i32", "u32", "u64"])
        index = f"({type_})({self.choice(['tx', 'gid', 'gid + n', 'gid - 70'])})"
        width = f"({type_})({self.choice(['n + 1', 'n * 2 + 64', '-1 - n', '16', '32'])})"
        place = f"(u32)({index} / {width}) * n + (u32)({index} % {width})"
        return f"{variable} = (u32){variable} + ({place} < {INPUT_WORDS} ? in[{place}] : {place});"

    def branch(self, depth, together, jumps):
        together = together and self.chance(0.25)
        condition = f"({self.uniform()} & 1)" if together else self.condition()
        arms = [self.statements(depth + 1, together, jumps) for _ in range(self.choice([1, 2]))]
        return f"if {condition} " + " else ".join(f"{{\n{arm}\n}}" for arm in arms)

    def switch(self, depth):
        cases = (
            f"case {i}: {self.statements(depth + 2, False, ['break;'])}"
            + " break;" * self.chance(0.6)
            for i in range(4)
        )
        return f"switch ({self.expression(1)} % 5) {{\n" + "\n".join(cases) + "\n}"

    def tangle(self, depth):
        """Gotos in both directions, which mostly make a loop with several entries."""
        labels = [f"label{len(self.counters)}_{i}" for i in range(self.random.randint(2, 4))]
        self.counters.append(fuel := f"fuel{len(self.counters)}")

        def goto():
            return (
                f"if ({fuel} < 6 && {self.condition()}) {{ {fuel}++; goto {self.choice(labels)}; }}"
            )

        parts = [
            f"{label}: {self.statements(depth + 2, False, [goto()])}\n{goto()}" for label in labels
        ]
        return "\n".join([goto(), *parts])

    def statements(self, depth, together, jumps):
        lines = []
        for _ in range(self.budget if depth == 0 else self.random.randint(1, 3)):
            self.budget -= 1
            nests = depth < 3 and self.budget > 0
            meets = self.style == "apart" or (together and self.style != "alone")
            lines.append(
                self.pick(
                    (4, self.assignment),
                    (3, self.store),
                    (1, self.partly_set),
                    (1, self.strided_loop),
                    (1, self.row_and_column),
                    (3 * meets, self.exchange),
                    (3 * nests, lambda: self.branch(depth, together, jumps)),
                    (2 * nests, lambda: self.loop(depth, together)),
                    (0.5 * nests, lambda: self.switch(depth)),
                    (1 * nests, lambda: self.tangle(depth)),
                    (2 * bool(jumps), lambda: f"if {self.condition()} {{ {self.choice(jumps)} }}"),
                    (
                        0.3 * (self.style in ("alone", "apart")),
                        lambda: f"if ({self.condition()} && {self.condition()}) return;",
                    ),
                )
            )
            if self.budget <= 0:
                break
        return "\n".join(lines)

    def kernel(self):
        body = self.statements(0, True, [])
        starts = [
            f"{type_} {name} = {self.choice([self.affine(), 'in[gid]', self.uniform()])};"
            for name, type_ in self.variables.items()
        ]
        ends = [
            f"out[gid * {SLOTS} + {i}] += {name} ^ (u64){name} >> 32;"
            for i, name in enumerate(self.variables)
        ]
        newline = "\n"
        source = f"""
KERNEL void {self.name}(const u32 *in, u32 *out, u32 *counters, u32 n) {{
SHARED u32 tile[{self.size}], own[{self.size}];
u32 tx = THREAD(x), ty = THREAD(y), tz = THREAD(z);
u32 gx = BLOCK(x) * BLOCK_SIZE(x) + tx, gy = BLOCK(y) * BLOCK_SIZE(y) + ty;
u32 tid = (tz * BLOCK_SIZE(y) + ty) * BLOCK_SIZE(x) + tx;
u32 gid = (BLOCK(y) * {self.grid[0]} + BLOCK(x)) * {self.size} + tid;
u32 local[8] = {{tx, 1, n}}{"".join(f", {counter} = 0" for counter in self.counters)};
{newline.join(starts)}
own[tid] = gid;
{"" if self.style == "alone" else "tile[tid] = gx; SYNC(); SYNC();"}
{body}
{newline.join(ends)}
out[gid * {SLOTS} + {SLOTS - 1}] += own[tid] + local[n % 8];
}}
"""
        return RandomKernel(
            self.name, source, self.grid, self.block, self.choice([0, 1, 5, 37, 64, 100])
        )
