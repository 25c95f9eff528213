"""Tensor-core instructions, on small integers, whose sums are exact in any order.

Each layout is the specification's formula for element i of a lane in group g and at position t.
"""

import re
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np
from support.ptx import HEADER

from conformance.numbers import FORMATS

BITS = {"f64": 64, "f32": 32, "s32": 32, "tf32": 32, "f16": 16, "bf16": 16, "e4m3": 8, "e5m2": 8, "s8": 8, "u8": 8, "s4": 4, "u4": 4, "b1": 1}  # fmt: skip
REGION = 8192  # bytes for each of A, B, C, the metadata and D


def random_matrix(generator, type_, *shape):
    low, high = (0, 2) if type_ == "b1" else (-4, 5)
    if type_[0] in "su":
        low = -(2 ** (BITS[type_] - 1)) * (type_[0] == "s")
        high = low + 2 ** BITS[type_]
    matrix = generator.integers(low, high, shape)
    # Some sums must overflow.
    return (
        np.where(matrix % 3, matrix, np.sign(matrix) * (2**31 - 1 - matrix % 100))
        if type_ == "s32"
        else matrix
    )


def encode(values, type_):
    size, format_ = BITS[type_], FORMATS.get("f32" if type_ == "tf32" else type_)
    codes = [
        format_.encode(Fraction(x)) if format_ else x % 2**size for x in np.ravel(values).tolist()
    ]
    return sum(code << size * i for i, code in enumerate(codes)).to_bytes(
        len(codes) * size // 8, "little"
    )


def multiply(instruction, a, b, c):
    total = c + ((a[..., None] ^ b).sum(-2) if ".xor" in instruction else a @ b)
    return total.clip(-(2**31), 2**31 - 1) if ".satfinite" in instruction else total


class MatrixCase(NamedTuple):
    name: str
    body: str
    make: object  # gives the bytes of A, B, C and the metadata, and those that D must have

    def ptx(self):
        return f"""{HEADER}
.visible .entry test(.param .u64 data) {{
    .shared .align 32 .b8 tile[512];
    .reg .b64 %data, %at, %A<8>, %B<8>, %C<8>, %D<8>; .reg .b32 %lane, %e, %a<8>, %b<8>, %c<8>, %d<8>;
    ld.param.u64 %data, [data]; mov.u32 %lane, %laneid;
{self.body}
    ret;
}}"""

    def observations(self, device):
        *inputs, expected = self.make(np.random.default_rng(0))
        data = np.frombuffer(
            b"".join(x.ljust(REGION, b"\0") for x in inputs).ljust(5 * REGION, b"\0"), np.uint32
        ).copy()
        device.load(self.ptx().encode())["test"].launch(1, 32, data, timeout=60)
        pairs = zip(
            data[REGION:].tolist(), np.frombuffer(expected, np.uint32).tolist(), strict=False
        )
        return (((self.name, (word,)), got, want) for word, (got, want) in enumerate(pairs))


def vector(role, type_, count):
    letter = role.upper() if type_ == "f64" else role
    return "{" + ", ".join(f"%{letter}{i}" for i in range(count)) + "}"


def per_lane(role, type_, count, region):
    """Each lane's registers lie one after another. Those of D are stored, and the others loaded."""
    size, lines = max(BITS[type_], 32), []
    for i, register in enumerate(vector(role, type_, count)[1:-1].split(", ")):
        place = f"[%at + {region * REGION + i * size // 8}]"
        lines.append(
            f"st.global.b{size} {place}, {register};"
            if role == "d"
            else f"ld.global.b{size} {register}, {place};"
        )
    return f"mad.wide.u32 %at, %lane, {count * size // 8}, %data; " + " ".join(lines)


def deal(matrices, count, layout):
    """The elements of each lane in turn. A layout gives a row and a column, and maybe first a matrix."""
    return [matrices[layout(lane >> 2, lane % 4, i)] for lane in range(32) for i in range(count)]


def a_layout(type_, m):
    per = max(1, 32 // BITS[type_])
    if m == 8:
        return lambda g, t, i: (g, t * per + i)
    return lambda g, t, i: (g + 8 * (i // per % 2), t * per + i % per + 4 * per * (i // (2 * per)))


def b_layout(type_):
    per = max(1, 32 // BITS[type_])
    return lambda g, t, i: (t * per + i % per + 4 * per * (i // per), g)


def c_layout(g, t, i):
    return g + 8 * (i >= 2), t * 2 + (i & 1)


def sparse(generator, stored, type_, selector):
    """The dense matrix that random metadata makes of the stored one, and each lane's metadata."""
    size, chunk = BITS[type_], {32: 2, 4: 8}.get(BITS[type_], 4)
    dense, nibbles = (
        np.zeros((16, 2 * stored.shape[1]), int),
        np.zeros((16, 2 * stored.shape[1] // chunk), int),
    )
    for row, number in np.ndindex(nibbles.shape):
        first, second = (
            [(0, 1), (2, 3)][generator.integers(2)]
            if size == 32
            else sorted(generator.choice(4, 2, replace=False))
        )
        nibbles[row, number] = first | second << 2
        columns = {32: [first // 2], 4: [2 * first, 2 * first + 1, 2 * second, 2 * second + 1]}.get(
            size, [first, second]
        )
        dense[row, number * chunk + np.array(columns)] = stored[
            row, number * chunk // 2 : (number + 1) * chunk // 2
        ]
    metadata = np.full((8, 4, 8), 4)
    for g in range(8):
        if size >= 16:
            held = np.hstack([nibbles[g].reshape(-1, 4), nibbles[g + 8].reshape(-1, 4)])
        else:
            held = np.hstack([nibbles[g].reshape(-1, 8), nibbles[g + 8].reshape(-1, 8)]).reshape(
                -1, 8
            )
        metadata[g, selector * len(held) : (selector + 1) * len(held)] = held
    return dense, encode(metadata, "u4")


def mma(instruction, selector=None):
    (m, n, k), (dt, at, bt, ct) = (
        shape_of(instruction),
        [word for word in instruction.split(".") if word in BITS],
    )
    quad_pairs, stored_k = (at, k) == ("f16", 4), k if selector is None else k // 2
    batch = (4,) * quad_pairs
    counts = [
        rows * columns // (8 if quad_pairs else 32)
        for rows, columns in ((m, stored_k), (k, n), (m, n), (m, n))
    ]
    registers = [
        max(1, count * min(BITS[type_], 32) // 32)
        for count, type_ in zip(counts, (at, bt, ct, dt), strict=True)
    ]
    layouts = (
        quad_pair_layouts(instruction, ct, dt)
        if quad_pairs
        else [a_layout(at, m), b_layout(bt), c_layout, c_layout]
    )

    def make(generator):
        a, b, c = (
            random_matrix(generator, t, *batch, *s)
            for t, s in ((at, (m, stored_k)), (bt, (k, n)), (ct, (m, n)))
        )
        dense, metadata = (a, b"") if selector is None else sparse(generator, a, at, selector)
        matrices = a, b, c, multiply(instruction, dense, b, c)
        *inputs, d = (
            encode(deal(*x), t)
            for *x, t in zip(matrices, counts, layouts, (at, bt, ct, dt), strict=True)
        )
        return *inputs, metadata, d

    parts = list(zip("abcd", (at, bt, ct, dt), registers, strict=True))
    a, b, c, d = (vector(*part) for part in parts)
    lines = [per_lane(*part, region) for region, part in enumerate(parts[:3])]
    lines.append(f"mad.wide.u32 %at, %lane, 4, %data; ld.global.b32 %e, [%at + {3 * REGION}];")
    lines += [
        f"{instruction} {d}, {a}, {b}, {c}{'' if selector is None else f', %e, {selector}'};",
        per_lane(*parts[3], 4),
    ]
    return MatrixCase(
        instruction + ("" if selector is None else f" {selector}"), "\n".join(lines), make
    )


def quad_pair_layouts(instruction, *sum_types):
    a_order, b_order = re.findall("row|col", instruction)
    formulas = [
        (lambda t, i, high: (t + high, i))
        if a_order == "row"
        else (lambda t, i, high: (i + high, t)),
        (lambda t, i, high: (t, i + high))
        if b_order == "row"
        else (lambda t, i, high: (i, t + high)),
        *(
            (lambda t, i, high: (t + high, i))
            if type_ == "f16"
            else (lambda t, i, high: ((t & 1) + (i & 2) + high, (i & 4) + (t & 2) + (i & 1)))
            for type_ in sum_types
        ),
    ]
    return [lambda g, t, i, f=f: (g % 4, *f(t, i, 4 * (g >= 4))) for f in formulas]


def shape_of(instruction):
    return map(int, re.search(r"m(\d+)n(\d+)k(\d+)", instruction).groups())


def wmma(shape, orders, dt, at, ct, options="", padded=False):
    """The fragments' layouts are unspecified, so only memory is compared."""
    m, n, k = shape_of(shape)
    operation = {".xor": ".xor.popc", ".and": ".and.popc"}.get(options, "")
    types = f"{dt}.{ct}" if at == "f16" else f"{dt}.{at}.{at}.{ct}"
    instruction = f"wmma.mma{operation}.sync.aligned.{orders[0]}.{orders[1]}.{shape}.{types}{options * (not operation)}"
    parts = list(
        zip("abcd", (at, at, ct, dt), ((m, k), (k, n), (m, n), (m, n)), orders, strict=True)
    )

    def laid_out(matrix, type_, order):
        lines = matrix if order == "row" else matrix.T
        return encode(np.pad(lines, [(0, 0), (0, lines.shape[1] * padded)]), type_)

    def make(generator):
        a, b, c = (random_matrix(generator, type_, *size) for _, type_, size, _ in parts[:3])
        matrices = a, b, c, multiply(instruction, a, b, c)
        *inputs, d = (
            laid_out(x, type_, order)
            for x, (_, type_, _, order) in zip(matrices, parts, strict=True)
        )
        return *inputs, b"", d

    lines, fragments = [], []
    for region, (role, type_, (rows, columns), order) in zip((0, 1, 2, 4), parts, strict=True):
        count = (
            8 if type_ == "f16" and role in "ab" else rows * columns * min(BITS[type_], 32) // 1024
        )
        fragments.append(vector(role, type_, count))
        place, stride = (
            f"[%data + {region * REGION}]",
            f", {2 * (columns if order == 'row' else rows)}" * padded,
        )
        operands = f"{place}, {fragments[-1]}" if role == "d" else f"{fragments[-1]}, {place}"
        lines.append(
            f"wmma.{'store' if role == 'd' else 'load'}.{role}.sync.aligned.{order}.{shape}{'.global' * padded}.{type_} {operands}{stride};"
        )
    lines.insert(3, f"{instruction} {fragments[3]}, {', '.join(fragments[:3])};")
    return MatrixCase(f"{instruction} {orders[2]} {orders[3]}", "\n".join(lines), make)


def movement(count, transposes):
    """`ldmatrix` from rows in a scrambled order, or with no count, `movmatrix`."""
    matrices = np.arange(256).reshape(32, 8)
    if count:
        name = f"ldmatrix.sync.aligned.m8n8.x{count}{'.trans' * transposes}.shared.b16"
        body = f"""{per_lane("a", "s32", 4, 0)}
            mov.u32 %e, tile; mad.lo.u32 %b0, %lane, 16, %e; st.shared.v4.b32 [%b0], {vector("a", "s32", 4)};
            bar.warp.sync -1;
            xor.b32 %b0, %lane, 21; mad.lo.u32 %b0, %b0, 16, %e;
            {name} {vector("d", "s32", count)}, [%b0];"""
    else:
        name = "movmatrix.sync.aligned.m8n8.trans.b16"
        body = f"{per_lane('a', 's32', 1, 0)} {name} %d0, %a0;"
    tiles = matrices[np.arange(32) ^ 21 * bool(count)].reshape(4, 8, 8)
    dealt = deal(
        tiles.transpose(0, 2, 1) if transposes else tiles,
        2 * (count or 1),
        lambda g, t, i: (i // 2, g, 2 * t + i % 2),
    )
    contents = matrices.astype(np.uint16).tobytes(), np.array(dealt, np.uint16).tobytes()
    return MatrixCase(name, body + per_lane("d", "s32", count or 1, 4), lambda _: contents)


def cases():
    for orders, sums in zip(
        product(["row", "col"], repeat=2),
        ["f16.f16.f16.f16", "f32.f16.f16.f16", *["f32.f16.f16.f32"] * 2],
        strict=True,
    ):
        yield mma(f"mma.sync.aligned.m8n8k4.{'.'.join(orders)}.{sums}")
    for types, dense, packed in [
        ("f32.f16.f16.f32", "m16n8k8 m16n8k16", "m16n8k16:3 m16n8k32:1"),
        ("f16.f16.f16.f16", "m16n8k8 m16n8k16", "m16n8k16:0"),
        ("f32.bf16.bf16.f32", "m16n8k8 m16n8k16", "m16n8k32:0"),
        ("f32.tf32.tf32.f32", "m16n8k4 m16n8k8", "m16n8k8:2 m16n8k16:1"),
        ("f32.e4m3.e5m2.f32", "m16n8k32", "m16n8k64:0"),
        ("f64.f64.f64.f64", "m8n8k4", ""),
        ("s32.s8.u8.s32", "m8n8k16 m16n8k16", "m16n8k32:1"),
        ("satfinite.s32.u8.s8.s32", "m16n8k32", "m16n8k64:0"),
        ("s32.s4.u4.s32", "m8n8k32 m16n8k32", "m16n8k64:1"),
        ("satfinite.s32.u4.s4.s32", "m16n8k64", "m16n8k128:0"),
        ("s32.b1.b1.s32.xor.popc", "m8n8k128 m16n8k256", ""),
        ("s32.b1.b1.s32.and.popc", "m16n8k128", ""),
    ]:
        for shape in dense.split():
            yield mma(f"mma.sync.aligned.{shape}.row.col.{types}")
        for shape, selector in (item.split(":") for item in packed.split()):
            yield mma(
                f"mma.sp::ordered_metadata.sync.aligned.{shape}.row.col.{types}", int(selector)
            )
    orders = [
        ("row", "col", "row", "row"),
        ("col", "row", "col", "row"),
        ("row", "row", "row", "col"),
        ("col", "col", "col", "col"),
    ]
    kinds = [
        ("f32", "f16", "f32"),
        ("f16", "f16", "f16"),
        ("f32", "bf16", "f32"),
        ("s32", "s8", "s32"),
        ("s32", "u8", "s32", ".satfinite"),
    ]
    for i, (kind, shape) in enumerate(product(kinds, ["m16n16k16", "m8n32k16", "m32n8k16"])):
        yield wmma(shape, orders[i % 4], *kind, padded=i % 2)
    for order in orders[:2]:
        yield wmma("m16n16k8", order, "f32", "tf32", "f32")
        yield wmma("m8n8k4", order, "f64", "f64", "f64", padded=True)
    yield wmma("m8n8k32", orders[0], "s32", "s4", "s32", padded=True)
    yield wmma("m8n8k128", orders[0], "s32", "b1", "s32", ".xor", padded=True)
    yield from (movement(count, transposes) for count in (1, 2, 4) for transposes in (False, True))
    yield movement(0, True)
