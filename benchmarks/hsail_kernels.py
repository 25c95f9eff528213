"""Three kernels in HSAIL, beside their twins in PTX and beside gccbrig, all on one thread."""

import os
import shutil
import time
from functools import partial
from pathlib import Path

import gccbrig
import numpy as np
from suite import WORKLOADS, ptx_of

import softwarp as sw

FOLDER = Path(__file__).with_name("hsail")
ROUNDS, PATIENCE = 30, 5.0  # a runner gets no more rounds once it has taken so many seconds


def cases(items, side):
    """Each one's grid, block, inputs, last argument and result."""
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, items)).astype(np.float32)
    a, b = (values[: side * side].reshape(side, side) for values in (x, y))
    return {
        "vector_add": ((items // 256,), (256,), (x, y), items, x + y),
        "reduce_sum": ((items // 256,), (256,), (x,), items, x.reshape(-1, 256).sum(1)),
        "matmul_tiled": ((-(-side // 16),) * 2, (16, 16), (a, b), side, a @ b),
    }


def measure(name, grid, block, inputs, count, expected):
    text = (FOLDER / f"{name}.hsail").read_text()
    twin = next(path for f in (FOLDER, WORKLOADS) if (path := f / f"{name}.cu").exists())
    runners = {
        "hsail": (sw.load(text.encode())[name][grid, block], sw.to_device),
        "ptx": (sw.load(ptx_of(twin))[name][grid, block], sw.to_device),
    }
    if shutil.which(gccbrig.COMPILER):
        runners["gccbrig"] = (
            partial(gccbrig.launch, gccbrig.build(text)[name], grid, block),
            np.copy,
        )
    arrays = {r: [*map(put, (*inputs, 0 * expected))] for r, (_, put) in runners.items()}
    times = {runner: [] for runner in runners}
    for _ in range(ROUNDS):
        for runner, (launch, _) in runners.items():
            if sum(times[runner]) < PATIENCE:
                start = time.perf_counter()
                launch(*arrays[runner], count)
                times[runner].append(time.perf_counter() - start)
    for held in arrays.values():
        np.testing.assert_allclose(np.asarray(held[-1]), expected, atol=1e-3)
    print(name, *(f"{runner} {1e3 * min(each):.2f} ms" for runner, each in times.items()), sep="\t")


if __name__ == "__main__":
    os.environ["SOFTWARP_THREADS"] = "1"
    for name, case in cases(1 << 20, 256).items():
        measure(name, *case)
