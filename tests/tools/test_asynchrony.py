"""Faults of order between streams, with the host and within kernels, each with a clean twin."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import oracles, ptx

import softwarp as sw

SOURCE = Path(__file__).with_name("asynchrony.cu")
CASES = dict(re.findall(r"^CASE\((\w+)\) { // (.*)", SOURCE.read_text(), re.MULTILINE))
one_build = pytest.mark.xdist_group("asynchrony")


def softwarp(*words):
    settings = os.environ | {"SOFTWARP_DEVICES": "2", "SOFTWARP_TIER": "auto"}
    command = [sys.executable, "-m", "softwarp", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, env=settings, timeout=120)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    oracles.program("g++")
    path = tmp_path_factory.mktemp("asynchrony") / "program"
    assert softwarp("cc", "-g", "-arch=sm_80", SOURCE, "-lcublas", "-o", path).stderr == ""
    return path


@one_build
@pytest.mark.parametrize("name", CASES)
def test_a_fault_and_its_clean_twin(program, name):
    faulty, clean = (softwarp("check", "--", program, name, twin) for twin in ("faulty", "clean"))
    assert re.search(CASES[name], faulty.stderr), faulty.stderr
    assert faulty.returncode == (not CASES[name].startswith("warning"))
    assert (clean.returncode, clean.stderr.strip().split("\n")[0]) == (0, "softwarp: no findings")


@one_build
@pytest.mark.parametrize("name", ["work_beside_a_graph", "result_read_too_early"])
def test_a_race_between_operations_has_both_lines(program, name, tmp_path):
    softwarp("check", "--json", tmp_path / "found.json", "--", program, name, "faulty")
    (finding,) = json.loads((tmp_path / "found.json").read_text())["findings"]
    assert re.search(r"MOVE\(b, y, x\)|sink = pinned", finding["text"])
    assert re.search(r"FILL\(a, x\)|cudaMemcpyAsync", finding["other"]["text"])


def test_shuffling_varies_the_order_of_streams(tmp_path):
    (tmp_path / "order.cu").write_text("""
        #include <cstdio>
        __global__ void say(int number) { printf("%d", number); }
        int main() {
            cudaStream_t streams[4];
            for (int round = 0; round < 2; round++, cudaDeviceSynchronize(), printf(" "))
                for (int i = 0; i < 4; i++) cudaStreamCreate(streams + i), say<<<1, 1, 0, streams[i]>>>(i);
        }""")
    orders = {
        softwarp("run", "--shuffle", seed, tmp_path / "order.cu").stdout.split()[1]
        for seed in range(4)
    }
    assert len(orders) > 1
    assert {"".join(sorted(order)) for order in orders} == {"0123"}


@pytest.mark.parametrize("tier", ["interpreter", "compiled"])
@pytest.mark.parametrize(
    ("wait", "has_landed"), [("wait_group 1", 0), ("wait_group 0", 1), ("wait_all", 1)]
)
def test_a_copy_lands_no_earlier_than_its_wait(tier, wait, has_landed, monkeypatch):
    monkeypatch.setenv("SOFTWARP_TIER", tier)
    body = f"""mov.u32 %r2, tile; mad.lo.u32 %r2, %t, 4, %r2; mad.wide.u32 %d1, %t, 4, %data;
        cp.async.ca.shared.global [%r2], [%d1], 4; cp.async.commit_group; cp.async.{wait};
        ld.shared.u32 %out, [%r2];"""
    data = np.arange(32, dtype=np.uint32)
    assert (
        (ptx.run(body, ".shared .align 4 .b8 tile[128];", data=data) == data) == has_landed
    ).all()


@pytest.mark.parametrize(
    ("target", "expression", "faulty", "message"),
    [
        ("ptx", "x * x", 1e30, "makes inf from finite operands: 1.00000002e+30"),
        ("gcn3", "x * x", 1e30, "makes inf from finite operands: 1.00000002e+30"),
        ("ptx", "sqrtf(x)", -4, "nan from finite operands: -4"),
        ("ptx", "logf(x)", -4, "nan from finite operands: -4"),
        ("ptx", "expf(x) + ilogbf(x / 8)", 100, "inf from finite operands: 100"),
        ("ptx", "1.0 - (double)x * 1e300", 1e30, "inf from finite operands"),
        ("gcn3", "1.0 - (double)x * 1e300", 1e30, "inf from finite operands"),
    ],
)
def test_the_operation_that_makes_a_nan(target, expression, faulty, message):
    source = f"__global__ void k(float *p, double *q) {{ float x = p[threadIdx.x];\nq[threadIdx.x] = {expression};\nq[64 + threadIdx.x] = q[threadIdx.x] + 1; }}"
    kernel, values = sw.compile(source, target)["k"], np.float32([1, np.inf, np.nan, 2])

    def findings(**options):
        with sw.checking(**options) as report:
            kernel[1, 4](values, np.zeros(128))
        return report.findings

    assert findings(only="nan") == []
    values[3] = faulty
    (found,) = findings(only="nan")
    assert (found.line, found.thread) == (2, (3, 0, 0))
    assert message in found.message
    assert findings() == []


@pytest.mark.parametrize(
    ("wait", "count"), [("", 1), ("s_waitcnt lgkmcnt(0)", 1), ("s_waitcnt vmcnt(0)", 0)]
)
def test_a_waves_load_needs_its_wait(wait, count):
    text = f"flat_load_dword %0, %1\\n{wait}\\nv_mov_b32 %0, %0\\ns_waitcnt 0"
    source = f'__global__ void k(int *p) {{ int v; asm volatile("{text}" : "=&v"(v) : "v"(p)); p[1] = v; }}'
    with sw.checking() as report:
        sw.compile(source, "gcn3")["k"][1, 1](np.zeros(2, np.int32))
    assert ["s_waitcnt" in finding.hint for finding in report.findings] == [True] * count


@pytest.mark.parametrize("target", ["ptx", "gcn3"])
def test_a_load_that_the_compiler_has_hoisted_is_no_race(target):
    source = """__global__ void k(int *out) {
        __shared__ int first;
        int t = threadIdx.x;
        if (t == 0) first = out[200];
        out[t] = t == out[201] ? first : t;
    }"""
    with sw.checking("race") as report:
        sw.compile(source, target)["k"][1, 128](np.zeros(256, np.int32))
    assert str(report) == "no findings"


def test_one_barrier_is_one_finding_without_lines():
    reads = "".join(
        f"ld.shared.u32 %r3, [%r2+{4 * i}]; add.u32 %out, %out, %r3;\n" for i in range(1, 9)
    )
    with sw.checking("race") as report:
        ptx.run(
            f"mov.u32 %r2, s; mad.lo.u32 %r2, %t, 4, %r2; st.shared.u32 [%r2], %t;\n{reads}",
            ".shared .align 4 .b8 s[512];",
            block=64,
        )
    assert [finding.hint[:21] for finding in report.findings] == ["put `__syncthreads()`"]
