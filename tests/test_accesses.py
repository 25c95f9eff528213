"""Loads and stores that the compiler joins, splits or copies in chunks, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import ptx, variants

import softwarp as sw

TYPES = {"unsigned char": np.uint8, "short": np.int16, "int": np.int32, "long long": np.int64}
LANES = np.arange(64)


def index_patterns(count, random):
    """A warp each: the spacings that the helpers look for, and ones that only seem so."""
    even = [LANES * spacing + 5 for spacing in (count, 1, 0, 2 * count)]
    flawed = [pattern + (LANES % 16 == 7) for pattern in even]
    return np.concatenate([*even, *flawed, even[0][::-1], random.integers(0, 500, 64)])


def masks(length, random):
    yield np.ones(length, bool)
    yield random.random(length) < 0.5
    yield np.arange(length) % 64 != 3  # a partial chunk before full ones
    yield np.arange(length) % 64 < 37


@pytest.fixture(params=["default", "sse4"])
def variant(request, monkeypatch):
    variants.select(monkeypatch, request.param)


@pytest.mark.parametrize(("name", "count"), [*zip(TYPES, [3, 4, 1, 2], strict=True), ("int", 3)])
def test_gathers_and_scatters(name, count, variant):
    module = sw.compile(f"""
        typedef {name} T;
        __global__ void gather(const T *in, T *out, const int *places, const bool *on) {{
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (!on[i]) return;
            T got[{count}];
            const T *from = in + places[i];
            for (int k = 0; k < {count}; k++) got[k] = from[k];
            for (int k = 0; k < {count}; k++) out[(long)i * {count} + k] = got[k];
        }}
        __global__ void scatter(const T *in, T *out, const int *places, const bool *on) {{
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (on[i]) out[600 * blockIdx.x + places[i]] = in[i];
        }}""")
    random = np.random.default_rng(count)
    places = index_patterns(count, random).astype(np.int32)
    data, warps = random.integers(1, 100, 1000).astype(TYPES[name]), len(places) // 64
    for on in masks(len(places), random):
        found = np.zeros((len(places), count), data.dtype)
        module["gather"][warps, 64](data, found, places, on)
        assert_array_equal(found, data[places[:, None] + np.arange(count)] * on[:, None])

        found, expected = np.zeros((2, warps, 600), data.dtype)
        module["scatter"][warps, 64](data, found, places, on)
        for i in np.flatnonzero(on):  # the last lane wins
            expected[i // 64, places[i]] = data[i]
        assert_array_equal(found, expected)


# What each does to a thread's row of four words, and its %out.
@pytest.mark.parametrize(
    ("body", "row", "out"),
    [
        ("ld R2,[0]; ld R3,[4]; ld R4,[8]; st [8],R2; st [0],R3; st [4],R4; mov.u32 %out,R4", "bcad", "c"),
        ("ld R2,[0]; st [4],R2; ld %out,[4]", "aacd", "a"),
        ("ld R2,[8]; ld R3,[12]; st [0],R2; ld %out,[0]; st [4],R3", "cdcd", "c"),
        ("ld R2,[8]; ld R3,[12]; st [0],R2; st [0],R3; st [4],R2; ld %out,[4]", "dccd", "c"),
        ("ld R2,[8]; ld R3,[12]; st [0],R2; ALIAS [0],R3; st [4],R2; ld %out,[0]", "dccd", "d"),
        ("ld R2,[0]; ALIAS [4],R2; ld %out,[4]", "aacd", "a"),
        ("ld R2,[0]; atom.global.exch.b32 R3,[4],R2; ld %out,[4]; st [8],R3", "aabd", "a"),
    ],
)  # fmt: skip
def test_neighbours_are_joined_only_past_what_cannot_touch_them(body, row, out):
    body = body.replace("ld ", "ld.global.u32 ").replace("st ", "st.global.u32 ").replace("R", "%r")
    body = body.replace("[", "[%d1+").replace("ALIAS [%d1", "st.global.u32 [%d2")
    start = "mad.wide.u32 %d1, %t, 16, %data; mov.u32 %r5, %ctaid.y; mad.wide.u32 %d2, %r5, 4, %d1;"
    data = np.arange(400, dtype=np.uint32).reshape(100, 4)
    expected = data[:, ["abcd".index(letter) for letter in row + out]]
    found = ptx.run(f"{start} {body};", block=100, data=data)
    assert_array_equal(np.column_stack([data, found]), expected)


def test_a_later_store_wins_where_threads_overlap():
    body = "mad.wide.u32 %d1, %t, 4, %data; st.global.u32 [%d1], 1; st.global.u32 [%d1+4], 2;"
    data = np.zeros(33, np.uint32)
    ptx.run(body, data=data)
    assert data.tolist() == [1, *[2] * 32]


@pytest.mark.parametrize("target", ["ptx", "gcn3"])
def test_a_stencil_in_full_and_partial_warps(target, variant):
    source = """__global__ void blur(const int *in, int *out, int w, int h) {
        int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
        if (x >= w || y >= h) return;
        const int *row = in + y * (w + 2) + x;
        int sum = row[0] + 2 * row[1] + 3 * row[2];
        while (sum > 50) sum -= row[1];
        out[y * w + x] = sum;
    }"""
    data, found = (
        np.random.default_rng(0).integers(1, 30, (9, 72), np.int32),
        np.zeros((9, 70), np.int32),
    )
    sw.compile(source, target=target)["blur"][(3, 3), (32, 4)](data, found, 70, 9)
    middle = data[:, 1:-1]
    sums = data[:, :-2] + 2 * middle + 3 * data[:, 2:]
    assert_array_equal(found, sums - middle * np.maximum(0, -((50 - sums) // middle)))
