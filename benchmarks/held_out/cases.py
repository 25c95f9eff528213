"""Launches and NumPy references for kernels in the style of expert code.

They show the speed of code that the compiler has not seen. So never tune it on them.
"""

import zlib

import numpy as np
from launches import Array, Case, Launch, blank, blocks, expect, f32, i32, size, uniform


def integers(seed: int, below: int, *shape: int) -> Array:
    return np.random.default_rng(seed).integers(below, size=shape, dtype=np.uint32)


def softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def rms_norm(scale: float) -> Launch:
    rows, columns = size(3000, scale), 3000
    x, weight = uniform(1, rows, columns), uniform(2, columns)
    check = expect({2: x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5) * weight}, atol=1e-5)
    return Launch((rows,), (256,), (x, weight, blank(rows, columns), i32(columns)), check)


def softmax_float4(scale: float) -> Launch:
    groups, columns = size(1500, scale), 1000
    x = uniform(1, 4 * groups, columns, low=-5, high=5)
    check = expect({1: softmax(x)}, rtol=1e-3)
    return Launch((groups,), (128,), (x, blank(*x.shape), i32(columns // 4)), check)


def sgemm_registers(scale: float) -> Launch:
    tiles = size(14, scale, 3)
    n = 64 * tiles
    a, b = uniform(1, n, n), uniform(2, n, n)
    check = expect({2: a.astype(float) @ b}, atol=1e-6 * n)
    return Launch((tiles, tiles), (256, 1), (a, b, blank(n, n), i32(n)), check)


def gemv_q4(scale: float) -> Launch:
    rows, words = 4 * size(2000, scale), 512
    packed, x = integers(1, 2**32, rows, words), uniform(2, 8 * words)
    scales = uniform(3, rows, words // 4)
    weights = (packed[..., None] >> np.arange(0, 32, 4, np.uint32) & 15).astype(f32) - 8
    want = (weights.reshape(rows, -1, 32) * scales[..., None]).reshape(rows, -1) @ x
    args = (packed, scales, x, blank(rows), i32(rows), i32(words))
    return Launch((rows // 4,), (128,), args, expect({3: want}, atol=1e-2))


def gemm_dp4a(scale: float) -> Launch:
    tiles = size(12, scale, 3)
    n = 64 * tiles
    a, b = (integers(seed, 256, n, n).astype(np.int8) for seed in (1, 2))
    b_words = np.ascontiguousarray(b.reshape(n // 4, 4, n).transpose(0, 2, 1)).view(i32)
    args = (a.view(i32), b_words, blank(n, n), i32(n), i32(n // 4), f32(0.25))
    check = expect({2: a.astype(float) @ b * 0.25}, rtol=1e-6)
    return Launch((n // 16, n // 16), (16, 16), args, check)


def swiglu_half2(scale: float) -> Launch:
    tokens, width = size(2500, scale), 2752
    both = uniform(1, tokens, 2, width, low=-4, high=4).astype(np.float16)
    gate, value = both.astype(f32).transpose(1, 0, 2)
    check = expect({1: gate / (1 + np.exp(-gate)) * value}, rtol=2e-3, atol=1e-6)
    args = (both, blank(tokens, width, dtype=np.float16), i32(width // 2))
    return Launch((tokens,), (256,), args, check)


def adam_float4(scale: float) -> Launch:
    n = 4 * size(1_500_000, scale)
    w, g, m, v = uniform(1, n), uniform(2, n), uniform(3, n), uniform(4, n, low=0.1)
    means, squares = 0.9 * m + 0.1 * g, 0.99 * v + 0.01 * g * g
    want = {0: w - 0.01 * means / (np.sqrt(squares) + 1e-6), 2: means, 3: squares}
    args = (w, g, m, v, i32(n // 4), f32(0.01))
    return Launch((1024,), (256,), args, expect(want, atol=1e-5), reset=(0, 2, 3))


def rotary(scale: float) -> Launch:
    tokens, heads, turns = size(2000, scale), 32, 64
    x, angles = uniform(1, tokens, heads, 2, turns), uniform(2, 4096, 2, turns)
    positions = integers(3, 4096, tokens).view(i32)
    cosine, sine = angles[positions, None, 0], angles[positions, None, 1]
    a, b = x[:, :, 0], x[:, :, 1]
    want = np.stack([a * cosine - b * sine, b * cosine + a * sine], axis=2)
    args = (x, angles, positions, blank(*x.shape), i32(heads), i32(turns))
    return Launch((tokens,), (512,), args, expect({3: want}, atol=1e-6))


def max_pool(scale: float) -> Launch:
    planes, side = size(500, scale), 112
    image = uniform(1, planes, side, side)
    padded = np.pad(image, ((0, 0), (1, 1), (1, 1)), constant_values=-np.inf)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    want = windows[:, ::2, ::2].max((3, 4))
    args = (image, blank(*want.shape), *map(i32, (want.size, side, side // 2, 3, 2, 1)))
    return Launch((blocks(want.size, 256),), (256,), args, expect({1: want}))


def embedding_grad(scale: float) -> Launch:
    count, width, words = size(4000, scale), 768, 5000
    gradients, tokens = uniform(1, count, width), integers(2, words, count).view(i32)
    want = np.zeros((words, width))
    np.add.at(want, tokens, gradients)
    args = (gradients, tokens, np.zeros((words, width), f32), i32(count * width), i32(width))
    check = expect({2: want}, atol=1e-5)
    return Launch((blocks(count * width, 256),), (256,), args, check, reset=(2,))


def cross_entropy(scale: float) -> Launch:
    rows, classes = size(120, scale), 50257
    logits, labels = uniform(1, rows, classes, low=-5, high=5), integers(2, classes, rows).view(i32)
    gradients = softmax(logits.astype(float))
    losses = -np.log(gradients[range(rows), labels])
    gradients[range(rows), labels] -= 1
    args = (logits, labels, blank(rows), blank(rows, classes), i32(classes))
    return Launch((rows,), (256,), args, expect({2: losses, 3: gradients}, rtol=1e-4))


def spmv_warps(scale: float) -> Launch:
    rows = 4 * size(12_000, scale)
    lengths = 1 + integers(1, 200, rows)
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(i32)
    columns, values = integers(2, rows, starts[-1]).view(i32), uniform(3, starts[-1])
    x = uniform(4, rows)
    check = expect({4: np.add.reduceat(values * x[columns].astype(float), starts[:-1])}, atol=1e-4)
    args = (starts, columns, values, x, blank(rows), i32(rows))
    return Launch((rows // 4,), (128,), args, check)


def attention_decode(scale: float) -> Launch:
    heads, length = size(160, scale), 900
    queries = uniform(1, heads, 64)
    keys, values = uniform(2, heads, length, 64), uniform(3, heads, length, 64)
    weights = softmax(np.einsum("hd,hld->hl", queries, keys) / 8)
    check = expect({3: np.einsum("hl,hld->hd", weights, values)}, atol=1e-5)
    return Launch((heads,), (128,), (queries, keys, values, blank(heads, 64), i32(length)), check)


def compact_ballot(scale: float) -> Launch:
    parts, each = size(1500, scale), 4096
    x = uniform(1, parts, each)
    want = np.take_along_axis(np.maximum(x, 0), np.argsort(x <= 0, kind="stable"), 1)
    args = (x, np.zeros_like(x), blank(parts, dtype=i32), i32(each))
    return Launch((parts,), (256,), args, expect({1: want, 2: (x > 0).sum(1)}))


def crc32(scale: float) -> Launch:
    count, words = 256 * size(200, scale), 100
    data = integers(1, 2**32, words, count)
    table = np.array([zlib.crc32(bytes([b]), 0xFFFFFFFF) ^ 0xFFFFFFFF for b in range(256)], "u4")
    want = np.array([zlib.crc32(message.tobytes()) for message in data.T], "u4")
    args = (data, table, blank(count, dtype="u4"), i32(count), i32(words))
    return Launch((count // 256,), (256,), args, expect({2: want}))


CASES = [
    Case(make.__name__, make)
    for make in (
        rms_norm, softmax_float4, sgemm_registers, gemv_q4, gemm_dp4a, swiglu_half2, adam_float4,
        rotary, max_pool, embedding_grad, cross_entropy, spmv_warps, attention_decode,
        compact_ballot, crc32,
    )
]  # fmt: skip
