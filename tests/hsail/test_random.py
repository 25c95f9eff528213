"""Seeded integer kernels with branches and loops, against gccbrig."""

import os
import random
from pathlib import Path

import numpy as np
import pytest
from support import oracles

import softwarp as sw
from hsail import running

COUNT = int(os.environ.get("HSAIL_KERNELS", "6"))
BINARY = ("add", "sub", "mul", "min", "max")


def statements(generator, depth, labels):
    def register(size):
        return f"${'s' if size == 32 else 'd'}{generator.randrange(10, 15)}"

    def source(size):
        number = generator.choice([0, 1, -1, 2 ** (size - 1), generator.getrandbits(size)])
        return register(size) if generator.random() < 0.8 else number

    for _ in range(generator.randrange(3, 9)):
        size, sign = generator.choice([32, 64]), generator.choice("us")
        type_, d, x, y = f"{sign}{size}", register(size), register(size), source(size)
        relation = generator.choice(["eq", "ne", "lt", "le", "gt", "ge"])
        test, label = f"cmp_{relation}_b1_{type_} $c0, {x}, {y};", f"@l{next(labels)}"
        kind = generator.random()
        if depth and kind < 0.2:
            yield from (test, f"cbr_b1 $c0, {label};", *statements(generator, depth - 1, labels), f"{label}:")  # fmt: skip
        elif depth and kind < 0.35:
            left = f"$s{20 + depth}"
            yield f"and_b32 {left}, {register(32)}, 3; {label}:"
            yield from statements(generator, depth - 1, labels)
            yield f"sub_s32 {left}, {left}, 1; cmp_ge_b1_s32 $c0, {left}, 0; cbr_b1 $c0, {label};"
        else:
            yield generator.choice([
                *[f"{generator.choice(BINARY)}_{type_} {d}, {x}, {y};"] * 3,
                f"{generator.choice(['and', 'or', 'xor'])}_b{size} {d}, {x}, {y};",
                f"{generator.choice(['shl', 'shr'])}_{type_} {d}, {x}, {source(32)};",
                f"mad_{type_} {d}, {x}, {y}, {register(size)};",
                f"{generator.choice(['div', 'rem'])}_{type_} {d}, {x}, {generator.randrange(1, 999)};",
                f"bitextract_{type_} {d}, {x}, {generator.randrange(16)}, {generator.randrange(1, 16)};",
                f"bitselect_b{size} {d}, {x}, {y}, {register(size)};",
                f"{test} cmov_b{size} {d}, $c0, {x}, {y};",
                f"popcount_u32_b{size} {register(32)}, {x};",
                f"cvt_{sign}64_{sign}{generator.choice([8, 16, 32])} {register(64)}, {register(32)};",
                f"cvt_{sign}32_u64 {register(32)}, {register(64)};",
                f"add_pp_sat_{sign}8x4 {register(32)}, {register(32)}, {register(32)};",
            ])  # fmt: skip


def kernel_text(seed):
    generator, labels = random.Random(seed), iter(range(10**6))
    body = [f"mad_u32 $s{10 + i}, $s0, {generator.getrandbits(32)}, {i};" for i in range(5)]
    body += [f"mad_u64 $d{10 + i}, $d1, {generator.getrandbits(64)}, {i};" for i in range(5)]
    body += [line for _ in range(4) for line in statements(generator, 2, labels)]
    body += [f"st_global_u64 $d{10 + i}, [$d0+{8 * i}]; st_global_u32 $s{10 + i}, [$d0+{40 + 4 * i}];" for i in range(5)]  # fmt: skip
    return running.text("\n".join(body)).replace(running.EXTENSIONS, "")


@pytest.mark.parametrize("seed", range(COUNT))
def test_kernels_agree_with_gccbrig(seed, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    import gccbrig

    if os.uname().machine != "x86_64":
        pytest.skip("gccbrig is not packaged for this machine")
    oracles.program(gccbrig.COMPILER)
    oracles.program("HSAILasm")
    text, expected = kernel_text(seed), np.zeros((3 * 50, 16), np.uint32)
    gccbrig.launch(gccbrig.build(text).k, (3,), (50,), expected)
    found = running.run(sw.load(text.encode()), grid=3, block=50)
    np.testing.assert_array_equal(found, expected)
