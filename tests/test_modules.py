"""Fatbins, variables and linking."""

import contextlib
import random

import numpy as np
import pytest
from support import oracles, ptx

import softwarp as sw

SOURCE = """
__constant__ float weights[4] = {1, 2, 3, 4};
namespace stats { __device__ int calls = 10; }
extern "C" __global__ void weigh(float *x) {
    for (int i = 0; i < 64; i++) x[threadIdx.x + 4 * i] *= weights[threadIdx.x] * (__CUDA_ARCH__ / 800.0f);
    atomicAdd(&stats::calls, 1);
}
"""
PACKINGS = ["none", "speed", "size"]  # the last two are LZ4 and zstd


def fatbin(*flags, architectures=(80,)):
    targets = (f"-gencode=arch=compute_{n},code=[compute_{n},sm_{n}]" for n in architectures)
    return oracles.nvcc(SOURCE, *targets, *flags, output="-fatbin")


def weighed(module):
    x = np.ones(256, np.float32)
    module["weigh"][1, 4](x)
    return x[:4].tolist()


@pytest.mark.parametrize("packing", PACKINGS)
def test_fatbin(packing):
    data = fatbin(f"--compress-mode={packing}")
    assert (b"\x28\xb5\x2f\xfd" in data) == (packing == "size")  # the magic number of zstd
    assert weighed(sw.load(data)) == [1, 2, 3, 4]


def test_the_newest_ptx_that_runs_in_full_is_chosen():
    assert weighed(sw.load(fatbin(architectures=(75, 80, 90)))) == [1, 2, 3, 4]


def test_a_fatbin_without_ptx_says_how_to_get_some():
    with pytest.raises(sw.LoadError, match=r"no PTX, only code for sm_80.*code=compute_80"):
        sw.load(oracles.nvcc(SOURCE, "-gencode=arch=compute_80,code=sm_80", output="-fatbin"))


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_damaged_fatbin_gives_only_load_errors(packing):
    data = oracles.nvcc(
        SOURCE,
        "-gencode=arch=compute_80,code=compute_80",
        f"--compress-mode={packing}",
        output="-fatbin",
    )
    for size in (5, 20, 90, len(data) - 1):
        with pytest.raises(sw.LoadError, match=r"offset \d+: the fatbin is cut short"):
            sw.load(data[:size])
    generator = random.Random(0)
    for at in range(4, 200):
        with contextlib.suppress(sw.LoadError):
            sw.load(data[:at] + bytes([generator.randrange(256)]) + data[at + 1 :])


def test_variables_can_be_read_and_written():
    module = sw.load(oracles.nvcc(SOURCE))
    assert module.variables == ["weights", "_ZN5stats5callsE"]
    weights = module.variable("weights", np.float32)
    assert weights.get().tolist() == [1, 2, 3, 4]
    weights.set([5, 6, 7, 8])
    assert weighed(module) == [5, 6, 7, 8]
    assert module.variable("stats::calls").get().tolist() == [14]
    assert module.variable("calls", np.int32, ()).get() == 14
    with pytest.raises(sw.ArrayError, match="is 12 bytes, and there are 16"):
        module.variable("weights", np.float32, 3)
    with pytest.raises(sw.LaunchError, match="nearest is `weights`"):
        module.variable("weight")


def giving(linkage, name, value):
    return f"{linkage} .func (.reg .u32 %y) {name}() {{ mov.u32 %y, {value}; ret; }}"


CALL = ".extern .func (.reg .u32 %y) f();", "call (%out), f, ();"
READ = ".extern .global .u32 v;", "ld.global.u32 %out, [v];"


def link(declarations, body, *others):
    units = [ptx.kernel_text(body, declarations), *others]
    out = np.zeros(1, np.uint32)
    sw.load([(ptx.HEADER + unit).encode() for unit in units])["test"][1, 1](out, 0)
    return out[0]


@pytest.mark.parametrize(
    "units",
    [
        (*CALL, giving(".visible", "f", 7)),
        (*CALL, giving(".weak", "f", 1), giving(".visible", "f", 7), giving(".weak", "f", 2)),
        (*CALL, giving("", "f", 1), giving(".weak", "f", 7)),
        (giving("", "f", 7), CALL[1], giving(".visible", "f", 1)),
        (*CALL, giving(".visible", "g", 7) + ".visible .func (.reg .u32 %y) f(); .alias f, g;"),
        (*READ, ".weak .global .u32 v = 1;", ".visible .global .u32 v = 7;"),
        (
            ".common .global .u32 v[1];" + CALL[0],
            "st.global.u32 [v + 4], 7;" + CALL[1],
            ".common .global .u32 v[2]; .visible .func (.reg .u32 %y) f() { ld.global.u32 %y, [v + 4]; ret; }",
        ),
        (
            ".extern .shared .u32 v[];" + CALL[0],
            "st.shared.u32 [v + 4], 7;" + CALL[1],
            ".visible .shared .u32 v[2]; .visible .func (.reg .u32 %y) f() { ld.shared.u32 %y, [v + 4]; ret; }",
        ),
    ],
)
def test_linking(units):
    assert link(*units) == 7


@pytest.mark.parametrize(
    ("units", "cause"),
    [
        (CALL, r"line \d+: .*`f` is declared but never defined"),
        ((*CALL, giving("", "f", 1)), "`f` is declared but never defined"),
        (READ, "`v` is never defined"),
        (
            (*CALL, giving(".visible", "f", 1), giving(".visible", "f", 2)),
            "<bytes 2>, line 4: `f` is already defined in <bytes 1>",
        ),
    ],
)
def test_linking_errors(units, cause):
    with pytest.raises(sw.LoadError, match=cause):
        link(*units)
