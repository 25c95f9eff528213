"""The expected layouts are the specification's, written in NumPy."""

from fractions import Fraction

import numpy as np
import pytest
from support.new_gpus import WAIT, loaded, registers, run, staged, stored, swizzled, tier  # noqa: F401

import softwarp as sw

pytestmark = pytest.mark.usefixtures("tier")
B_AT, OUT_AT, COLUMNS = 16384, 32768, 64
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
ENCODINGS = {
    "f16": lambda x: x.astype("f2"),
    "bf16": lambda x: (x.astype("f4").view("u4") >> 16).astype("u2"),
    "tf32": lambda x: x.astype("f4"),
    "e5m2": lambda x: (x.astype("f2").view("u2") >> 8).astype("u1"),
    "s8": lambda x: x.astype("i1"),
}
THREAD, INDEX = np.ogrid[:128, : COLUMNS // 2]
SUM_ROWS, SUM_COLUMNS = (
    THREAD // 32 * 16 + THREAD % 32 // 4 + INDEX // 2 % 2 * 8,
    INDEX // 4 * 8 + THREAD % 4 * 2 + INDEX % 2,
)


def lay_out(data, start, matrix, span, is_transposed=False):
    """Gives the descriptor's bits that both kinds share."""
    rows, depth = np.indices(matrix.shape)
    size, leading, stride = matrix.itemsize, 2048 if is_transposed or span == 16 else 16, 8 * span
    if is_transposed:
        places = (
            rows * size % span
            + rows * size // span * leading
            + depth % 8 * span
            + depth // 8 * stride
        )
    else:
        places = rows * span + (
            depth * size if span > 16 else depth * size % 16 + depth * size // 16 * leading
        )
    data.view(matrix.dtype)[swizzled(start + places, span) // size] = matrix
    return start >> 4 | leading >> 4 << 16 | stride >> 4 << 32


def factors(type_, rows, depth=None):
    size = ENCODINGS[type_](np.zeros(1)).itemsize
    random = np.random.default_rng(3)
    return (random.integers(-4, 5, (n, depth or 32 // size)) for n in (rows, COLUMNS))


def described(a, b):
    return f".reg .b32 %v<64>, %a<4>; cvt.u64.u32 %d1, %r30; shr.u64 %d1, %d1, 4; and.b64 %d1, %d1, 0x3FFF; add.u64 %d2, %d1, {a}; add.u64 %d3, %d1, {b};\n"


def wgmma(form, operands, wait=0):
    return f"""wgmma.fence.sync.aligned; wgmma.mma_async{form} {operands};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned {wait};"""


@pytest.mark.parametrize(
    ("type_", "span", "is_transposed"),
    [("f16", 16, False), ("f16", 128, False), ("f16", 128, True), ("bf16", 64, True), ("tf32", 32, False), ("e5m2", 64, False), ("s8", 128, False)],
)  # fmt: skip
def test_wgmma_from_shared_memory(type_, span, is_transposed):
    (a, b), data = factors(type_, 64), np.zeros(65536, np.uint8)
    mode = {16: 0, 128: 1, 64: 2, 32: 3}[span] << 62
    descriptors = [
        mode | lay_out(data, at, ENCODINGS[type_](x), span, is_transposed)
        for at, x in ((0, a), (B_AT, b))
    ]
    sums = data[OUT_AT:][: 128 * COLUMNS * 2].view("i4" if type_ == "s8" else "f4").reshape(128, -1)
    sums[:] = 7
    rest = "" if type_ == "s8" else ", -1, 1" + f", {is_transposed:d}" * 2 * ("16" in type_)
    form = f".sync.aligned.m64n{COLUMNS}k{a.shape[1]}.{'s32' if type_ == 's8' else 'f32'}.{type_}.{type_}"
    body = (
        staged(32768)
        + described(*descriptors)
        + loaded(32, OUT_AT)
        + wgmma(form, f"{registers(32)}, %d2, %d3, 1{rest}")
    )
    run(body + stored(32, OUT_AT), data=data, block=128)
    assert (sums == 7 + (1 if type_ == "s8" else -1) * (a @ b.T)[SUM_ROWS, SUM_COLUMNS]).all()


@pytest.mark.parametrize("is_sparse", [False, True])
def test_wgmma_from_registers_into_halves(is_sparse):
    (a, _), (_, b), data = (
        factors("f16", 64),
        factors("f16", 64, 16 << is_sparse),
        np.zeros(65536, np.uint8),
    )
    own = a[SUM_ROWS[:, :8], SUM_COLUMNS[:, :8]].astype("f2")
    data[49152:][: own.nbytes] = own.view("u1").ravel()
    body = (
        staged(32768)
        + described(0, 1 << 62 | lay_out(data, B_AT, b.astype("f2"), 128))
        + loaded(4, 49152, "%a")
    )
    form = f"{'.sp' * is_sparse}.sync.aligned.m64n{COLUMNS}k{b.shape[1]}.f16.f16.f16"
    # Of each four, the upper rows have the places 0 and 3, and the lower ones 1 and 2.
    body += "mov.u32 %r5, 0x9999CCCC;" + wgmma(
        form, f"{registers(16)}, {registers(4, '%a')}, %d3, {'%r5, 0, ' * is_sparse} 0, 1, 1, 0"
    )
    run(body + stored(16, OUT_AT), data=data, block=128)
    if is_sparse:
        places = np.arange(16) // 2 * 4 + np.where(
            np.arange(64)[:, None] % 16 < 8, np.arange(16) % 2 * 3, np.arange(16) % 2 + 1
        )
        np.put_along_axis(dense := np.zeros((64, 32)), places, a, 1)
        a = dense
    assert (
        data[OUT_AT:][:8192].view("f2").reshape(128, -1) == (a @ b.T)[SUM_ROWS, SUM_COLUMNS]
    ).all()


@pytest.mark.parametrize(("groups_left", "count"), [(0, 0), (1, 1)])
def test_a_sum_that_is_used_too_early(groups_left, count):
    body = (
        staged(32768)
        + described(0, 0)
        + wgmma(
            ".sync.aligned.m64n8k8.f32.tf32.tf32", f"{registers(4)}, %d2, %d3, 0, 1, 1", groups_left
        )
    )
    with sw.checking() as report:
        run(body + stored(4, OUT_AT), data=np.zeros(65536, np.uint8), block=128)
    assert ["asynchronous product" in each.message for each in report.findings] == [True] * count


def in_tensor_memory(work, blocks=1, frees=True):
    """%r6 has the address of 128 columns, and %r7 that of the warp's own lanes there."""
    meet = "barrier.cluster.arrive; barrier.cluster.wait;"
    return f"""setp.lt.u32 %p6, %r29, 32; @%p7 mbarrier.init.shared.b64 [%r31], 1;
        @%p6 tcgen05.alloc.cta_group::{blocks}.sync.aligned.shared::cta.b32 [%r31+8], 128;
        {meet} ld.shared.u32 %r6, [%r31+8]; and.b32 %r7, %r29, 96; mad.lo.u32 %r7, %r7, 65536, %r6;
        {work} {meet}
        @%p6 tcgen05.relinquish_alloc_permit.cta_group::{blocks}.sync.aligned;
        {f"@%p6 tcgen05.dealloc.cta_group::{blocks}.sync.aligned.b32 %r6, 128;" * frees}"""


def product(instruction, blocks=1, wait=WAIT):
    return f"""mov.u32 %r1, %cluster_ctarank; setp.eq.and.u32 %p1, %r1, 0, %p7; mov.b16 %h1, {2 * blocks - 1}; mov.u32 %r8, {instruction};
        @%p1 tcgen05.mma.cta_group::{blocks}.kind::f16 [%r6], %d2, %d3, %r8, 0;
        @%p1 tcgen05.commit.cta_group::{blocks}.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [%r31], %h1;
        {wait} tcgen05.fence::after_thread_sync;
        tcgen05.ld.sync.aligned.32x32b.x64.b32 {registers(64)}, [%r7]; tcgen05.wait::ld.sync.aligned;"""


def instruction_for(rows):
    return 1 << 4 | COLUMNS >> 3 << 17 | rows >> 4 << 24


@pytest.mark.parametrize("blocks", [1, 2])
def test_a_product_in_tensor_memory(blocks):
    (a, b), data = factors("f16", 128 * blocks), np.zeros(131072, np.uint8)
    for rank, parts in enumerate(zip(np.split(a, blocks), np.split(b, blocks), strict=True)):
        descriptors = [
            2 << 61 | 1 << 46 | lay_out(data[32768 * rank :], at, x.astype("f2"), 128)
            for at, x in zip((0, B_AT), parts, strict=True)
        ]
    fill = (
        "mov.u32 %r1, %cluster_ctarank; mov.u64 %d8, %data; mad.wide.u32 %data, %r1, 32768, %data;"
        + staged(32768)
        + "mov.u64 %data, %d8; bar.sync 0;"
    )
    body = (
        fill
        + described(*descriptors)
        + in_tensor_memory(
            product(instruction_for(128 * blocks), blocks) + stored(64, 65536), blocks
        )
    )
    with sw.checking() as report:
        run(body, "100a", data, grid=blocks, block=128, cluster=blocks)
    assert (data[65536:].view("f4")[: a.shape[0] * COLUMNS].reshape(-1, COLUMNS) == a @ b.T).all()
    assert str(report) == "no findings"


def test_tensor_memory_that_is_read_too_early():
    body = described(1 << 46, 1 << 46) + in_tensor_memory(
        product(instruction_for(128), wait="bar.sync 0;")
    )
    with sw.checking("race") as report:
        run(body, "100a", block=128)
    assert "asynchronous product" in report.findings[0].message


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (in_tensor_memory("", frees=False), "without `tcgen05.dealloc`.*128 columns"),
        (in_tensor_memory(product(instruction_for(96))), "descriptor's M is 96"),
        (in_tensor_memory("mov.u64 %d3, 0;" + product(instruction_for(128))), "bits 46 to 48"),
        (
            in_tensor_memory("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%v0}, [%r6];"),
            "from lane 0 on, and may use only the lanes",
        ),
        (
            in_tensor_memory("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%v0}, [%r7+128];"),
            "not all allocated",
        ),
    ],
    ids=["leak", "shape", "descriptor", "lanes", "columns"],
)
def test_a_misuse_of_tensor_memory(body, words):
    with pytest.raises(sw.KernelFault, match=words):
        run(described(1 << 46, 1 << 46) + body, "100a", block=128)


def test_tensor_memory_in_the_layout_of_sums():
    data = np.arange(16384, dtype=np.uint32)
    work = f"""{loaded(8, 0)} tcgen05.st.sync.aligned.32x32b.x8.b32 [%r7], {registers(8)}; tcgen05.wait::st.sync.aligned;
        tcgen05.ld.sync.aligned.16x256b.x1.b32 {registers(4)}, [%r7]; tcgen05.wait::ld.sync.aligned; {stored(4, 8192)}"""
    run(described(0, 0) + in_tensor_memory(work), "100a", data, block=128)
    assert (
        data[2048:2560].reshape(128, 4)
        == 8 * (SUM_ROWS + THREAD // 32 * 16)[:, :4] + SUM_COLUMNS[:, :4]
    ).all()


def mma(form, gpu, a, b, c, more=""):
    """The matrices are of bytes, but for the sums. Each thread also gets a word in %r5."""
    lane, index = np.ogrid[:32, :16]
    data = np.zeros(4096, np.uint8)
    data[:512] = a[
        lane // 4 + index // 4 % 2 * 8, index // 8 * 16 + lane % 4 * 4 + index % 4
    ].ravel()
    data[512:768] = b[lane // 4, index[:, :8] // 4 * 16 + lane % 4 * 4 + index[:, :8] % 4].ravel()
    sums, places = (
        data[1024:1536].view("f4").reshape(32, 4),
        (SUM_ROWS[:32, :4], SUM_COLUMNS[:32, :4]),
    )
    sums[:] = c[places]
    body = f""".reg .b32 %v<4>, %a<4>, %b<2>; {loaded(4, 0, "%a")} {loaded(2, 512, "%b")} {loaded(4, 1024)}
        mad.lo.u32 %r5, %t, 0x101, 0x70787C70; and.b32 %r5, %r5, 0x7F7F;
        mma.sync.aligned.{form} {registers(4)}, {registers(4, "%a")}, {registers(2, "%b")}, {registers(4)}{more}; {stored(4, 1024)}"""
    run(body, gpu, data)
    (result := np.zeros((16, 8)))[places] = sums
    return result


def summed_as_published(x, y, total, group, bits, lowest=-14):
    """Khattak and Mikaitis' model, in exact arithmetic."""

    def exponent(value, least):
        return max(np.frexp(float(value))[1] - 1, least)

    def cut(value, place):
        return int(value / Fraction(2) ** int(place)) * Fraction(2) ** int(place)

    total = Fraction(float(total))
    for first in range(0, len(x), group):
        pairs = [(p, q) for p, q in zip(x[first:][:group], y[first:], strict=False) if p * q]
        top = max(
            [exponent(p, lowest) + exponent(q, lowest) for p, q in pairs]
            + [exponent(total, -126)] * bool(total)
        )
        total = sum(cut(term, top - bits) for term in [total, *(Fraction(p * q) for p, q in pairs)])
        total = cut(total, exponent(total, -126) - min(bits, 23))
    return float(total)


@pytest.mark.parametrize(
    ("gpu", "type_", "group", "bits", "mode"),
    [("89", "e5m2", 16, 13, "fast"), ("80", "f16", 8, 24, "hardware"), ("90", "f16", 16, 25, "hardware"), ("80", "bf16", 8, 24, "hardware")],
)  # fmt: skip
def test_the_hardwares_sums(gpu, type_, group, bits, mode, monkeypatch):
    monkeypatch.setenv("SOFTWARP_MMA", mode)
    random, depth = np.random.default_rng(5), 32 if type_ == "e5m2" else 16
    scale = 2.0**-57 if type_ == "bf16" else 1  # where an f32 cannot hold the products
    a, b = (
        ENCODINGS[type_](
            random.normal(size=(n, depth)) * 2.0 ** random.integers(-6, 6, (n, depth)) * scale
        )
        for n in (16, 8)
    )
    c = (random.normal(size=(16, 8)) * scale**2).astype("f4")
    result = mma(
        f"m16n8k{depth}.row.col.f32.{type_}.{type_}.f32", gpu, a.view("u1"), b.view("u1"), c
    )
    widen = {
        "e5m2": lambda x: (x.astype("u2") << 8).view("f2"),
        "bf16": lambda x: (x.astype("u4") << 16).view("f4"),
    }
    a, b = (widen.get(type_, np.asarray)(x).astype(float) for x in (a, b))
    lowest = -126 if type_ == "bf16" else -14
    assert result.tolist() == [
        [summed_as_published(x, y, c[i, j], group, bits, lowest) for j, y in enumerate(b)]
        for i, x in enumerate(a)
    ]


def test_fp4_with_scales():
    random = np.random.default_rng(7)
    a, b = (random.integers(0, 16, (n, 64), np.uint8) for n in (16, 8))
    form = "m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0"
    result = mma(
        form,
        "120a",
        *(x[:, ::2] | x[:, 1::2] << 4 for x in (a, b)),
        np.zeros((16, 8)),
        ", %r5, {0, 1}, %r5, {0, 3}",
    )

    def scaled(codes, lanes):
        exponents = (np.array([0x70, 0x7C]) + lanes[:, None]) % 128
        return E2M1[codes] * np.repeat(2.0 ** (exponents - 127), 32, 1)

    rows = np.arange(16)
    left, right = scaled(a, rows % 8 * 4 + 2 + rows // 8), scaled(b, rows[:8] * 4 + 3)
    assert (abs(result - left @ right.T) <= 2**-18 * abs(left) @ abs(right.T) + 1e-44).all()
