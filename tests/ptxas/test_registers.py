"""Registers come from ptxas's report, and occupancy is what NVIDIA's calculator gives."""

import itertools
import re
import subprocess

import numpy as np
import pytest
from support import oracles, ptx

import softwarp as sw
from softwarp.host import nvidia
from softwarp.targets import TARGETS, occupancy

CALCULATOR = r"""
#include <cstdio>
#include <cuda_occupancy.h>
int main() {
    cudaOccDeviceProp d; cudaOccFuncAttributes f; cudaOccDeviceState state; cudaOccResult result;
    d.maxThreadsPerBlock = f.maxThreadsPerBlock = 1024, d.regsPerBlock = d.regsPerMultiprocessor = 65536;
    d.warpSize = 32, d.sharedMemPerBlock = 48 << 10, d.numSms = 1;
    f.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN, f.numBlockBarriers = 1;
    int threads; size_t shared;
    while (scanf("%d %d %d %zu %zu %d %zu %d", &d.computeMajor, &d.computeMinor, &d.maxThreadsPerMultiprocessor,
                 &d.sharedMemPerMultiprocessor, &d.reservedSharedMemPerBlock, &threads, &shared, &f.numRegs) == 8) {
        f.maxDynamicSharedSizeBytes = d.sharedMemPerBlockOptin = d.sharedMemPerMultiprocessor - d.reservedSharedMemPerBlock;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &d, &f, &state, threads, shared)) return 1;
        printf("%d\n", result.activeBlocksPerMultiprocessor);
    }
}
"""


def test_occupancy_is_the_calculators(tmp_path):
    include = oracles.from_cuda_wheel("include/cuda_occupancy.h").parent
    (tmp_path / "a.cpp").write_text(CALCULATOR)
    oracles.run([oracles.program("g++"), f"-I{include}", tmp_path / "a.cpp", "-o", tmp_path / "a"])
    launches = [*itertools.product(TARGETS.values(), (1, 33, 96, 256, 640, 1024), (0, 100, 5000, 33000, 65536), (8, 33, 64, 72, 255))]  # fmt: skip
    questions = "\n".join(
        f"{t.architecture // 10} {t.architecture % 10} {t.threads_per_multiprocessor}"
        f" {t.shared_per_multiprocessor} {t.reserved_shared} {threads} {shared} {registers}"
        for t, threads, shared, registers in launches
    )
    done = subprocess.run(tmp_path / "a", input=questions, capture_output=True, text=True, check=True)  # fmt: skip
    assert [occupancy.resident_blocks(*each) for each in launches] == [*map(int, done.stdout.split())]  # fmt: skip


def hungry_kernel(limit=""):
    loads = " ".join(f"ld.volatile.global.u32 %v{i}, [%data+{4 * i}];" for i in range(100))
    stores = " ".join(f"st.volatile.global.u32 [%data+{4 * i}], %v{99 - i};" for i in range(100))
    text = ptx.kernel_text(f".reg .b32 %v<100>; {loads} {stores}")
    return (ptx.HEADER + text.replace(".u64 data)", f".u64 data) {limit}")).encode()


def profiled(text, threads):
    with sw.profiling() as profile:
        sw.load(text)["test"].launch(1, threads, np.zeros(threads, "u4"), np.zeros(100, "u4"))
    return profile


@pytest.mark.parametrize("limit", ["", ".maxnreg 40"])
def test_a_profile_has_the_registers_and_spills_of_ptxas(limit, tmp_path, monkeypatch):
    ptxas, text = oracles.from_cuda_wheel("bin/ptxas"), hungry_kernel(limit)
    monkeypatch.setenv("PATH", str(ptxas.parent), prepend=":")
    said = subprocess.run([ptxas, "-v", "-arch=sm_80", "-o", tmp_path / "a", "-"], input=text.replace(b"sm_89", b"sm_80"), capture_output=True).stderr  # fmt: skip
    registers, spilt = (int(re.search(p, said)[1]) for p in (rb"Used (\d+)", rb"(\d+) bytes spill s"))  # fmt: skip
    profile = profiled(text.replace(b"sm_89", b"sm_80"), 64)
    found = profile.kernels[0].resources
    assert (found.registers, found.spill_stores) == (registers, spilt) and bool(spilt) == bool(
        limit
    )
    assert found.occupancy == (0.75 if limit else 0.25) and found.limited_by == "registers"
    assert f"{found.occupancy:.0%}" in str(profile)


def test_without_ptxas_the_count_is_unknown(monkeypatch):
    monkeypatch.setattr(nvidia, "programs", lambda name: iter(()))
    profile = profiled(hungry_kernel(), 1024)
    assert profile.kernels[0].resources.registers is None and "unknown" in str(profile)
