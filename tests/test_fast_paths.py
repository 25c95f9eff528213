"""Code that is chosen at run time gives the same results on either side of its test."""

import numpy as np
import pytest

import softwarp as sw

SOURCE = """
extern "C" {
__global__ void divide(int *out, int first, int divisor) {
    int x = first + threadIdx.x, y = x * 0x9E3779B1u;
    int results[] = {x / divisor, x % divisor, y / divisor, y % divisor,
        int(unsigned(x) / divisor), int(unsigned(x) % divisor), int(unsigned(y) / divisor), int(unsigned(y) % divisor)};
    for (int i = 0; i < 8; i++) out[i * 128 + threadIdx.x] = results[i];
}
__global__ void add_floats(float *sums, const int *places, float *olds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (places[i] >= 0) olds[i] = atomicAdd(sums + places[i], 1.0f);
}
__global__ void chase(const int *next, int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, at = i, seen[4] = {};
    for (int left = next[i] % 5; left; left--) seen[(at = next[at]) % 4]++;
    out[i] = at + seen[i % 4];
}
// In each round one thread waits for a later warp, and the last warps leave early.
__global__ void relay(int *out, int rounds) {
    __shared__ volatile int flag;
    __shared__ int tile[256];
    int t = threadIdx.x, total = 0;
    flag = -1;
    for (int round = 0; round < rounds; round++) {
        __syncthreads();
        if (t >= 256 - 16 * round) break;
        if (round % 3 == 1 && t == 21 * round % 96) while (flag != round) {}
        if (t == 100) flag = round;
        tile[t] = t * round;
        __syncthreads();
        total += tile[(t + 37) % 96];
    }
    out[blockIdx.x * 256 + t] = total;
}
}
"""


@pytest.fixture(scope="module")
def module():
    return sw.compile(SOURCE)


@pytest.fixture(autouse=True)
def _compiled(monkeypatch):
    monkeypatch.setenv("SOFTWARP_TIER", "compiled")


@pytest.mark.parametrize("first", [0, 40, -70, 2**31 - 129, -(2**31) + 1])
def test_division_by_a_uniform_value(module, first):
    random, out = np.random.default_rng(first % 7), np.zeros((8, 128), np.int32)
    x = first + np.arange(128)
    y = (x * 0x9E3779B1).astype(np.int32).astype(int)
    for divisor in [1, -1, 3, 64, 100, -64, 2**31 - 1, -(2**31), *random.integers(1, 2**31, 20)]:
        module["divide"].launch(1, 128, out, np.int32(first), np.int32(divisor))
        signed = [(a - np.fmod(a, divisor), np.fmod(a, divisor)) for a in (x, y)]
        want = [row for whole, rest in signed for row in (whole // divisor, rest)]
        want += [row for a in (x, y) for row in divmod(a % 2**32, int(divisor) % 2**32)]
        np.testing.assert_array_equal(out, np.array(want).astype(np.int32), f"by {divisor}")


@pytest.mark.parametrize("shift", [0, 1, 3])
def test_float_atomics_of_neighbouring_lanes_all_count(module, shift):
    random, places = np.random.default_rng(shift), (np.arange(40_000) + shift) % 24
    places = np.where(random.random(40_000) < 0.05, random.integers(-1, 24, 40_000), places)
    sums, olds = np.zeros(24, np.float32), np.zeros(40_000, np.float32)
    module["add_floats"].launch(200, 200, sums, places.astype(np.int32), olds)
    for place, total in enumerate(sums):
        assert total == (places == place).sum()
        np.testing.assert_array_equal(np.sort(olds[places == place]), np.arange(total))


def test_rival_widths_share_a_launch(module):
    count, kernel = 1 << 17, module["chase"]
    following = np.random.default_rng(0).permutation(count).astype(np.int32)
    at, seen, threads = np.arange(count), np.zeros((count, 4), int), np.arange(count)
    for step in range(4):
        goes_on = following % 5 > step
        at = np.where(goes_on, following[at], at)
        seen[threads, at % 4] += goes_on
    out = np.zeros(count, np.int32)
    kernel.launch(count // 128, 128, following, out)
    np.testing.assert_array_equal(out, at + seen[threads, threads % 4])
    (code,) = kernel._loaded._variants.values()
    assert sorted(tier.manifest["lanes"] for tier in code.tiers) == [1, 8, 64]


def test_a_block_goes_to_the_scheduler_and_back(module):
    out, t, rounds = np.zeros((3, 256), np.int32), np.arange(256), np.arange(9)[:, None]
    module["relay"].launch(3, 256, out, np.int32(9))
    want = ((t + 37) % 96 * rounds * (t < 256 - 16 * rounds)).sum(0)
    np.testing.assert_array_equal(out, [want] * 3)
