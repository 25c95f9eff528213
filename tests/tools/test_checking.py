"""The ways in, and what reports say."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from sarif_pydantic import Sarif
from support import oracles, ptx

import softwarp as sw

SOURCE = """__device__ __forceinline__ int next(const int *x, int i) { return x[i + 1]; }
namespace demo { __global__ void shift(const int *in, int *out) {
    out[threadIdx.x] = next(in, threadIdx.x); } }
__global__ void far(int *x) { x[1024 + threadIdx.x % 4] = 7; }
__global__ void count(int *x) { x[0] += 1; }
__global__ void order(int *x) { if (threadIdx.x % 32 == 0) x[1 + atomicAdd(x, 1)] = blockIdx.x * 4 + threadIdx.x / 32; }
"""


@pytest.fixture(scope="module")
def module():
    return sw.compile(SOURCE)


def softwarp(*words, status, **options):
    command = [sys.executable, "-m", "softwarp", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.mark.parametrize("only", [None, ["out-of-bounds"]])
def test_a_finding_and_its_zero(module, only):
    out = np.ones(256, "i4")
    with sw.checking(only) as report:
        module["shift"][1, 256](np.full(256, 5, "i4"), out)
    (finding,) = report.findings
    assert "4 bytes past the end of a 1,024-byte allocation" in finding.message
    assert (finding.kernel, finding.block, finding.thread) == (
        "demo::shift(int const*, int*)",
        (0, 0, 0),
        (255, 0, 0),
    )
    assert finding.calls == (("<source>", 1), ("<source>", 3))
    assert finding.text == SOURCE.splitlines()[0]
    assert out.tolist() == [5] * 255 + [0]
    assert json.loads(report.to_json())["findings"][0]["line"] == 1


def test_a_million_bad_stores_are_one_finding(module):
    x = sw.zeros(1024, "i4")
    with sw.checking() as report:
        module["far"][1024, 1024](x)
    assert [finding.count for finding in report.findings] == [1 << 20]


def test_without_lines_it_shows_the_instruction():
    with sw.checking() as report:
        ptx.run("ld.global.u32 %out, [%data + 4096];")
    assert report.findings[0].instruction == "ld.global.u32 %out, [%data + 4096];"
    assert "-lineinfo" in str(report)


def test_an_empty_array_from_before_is_unset_until_something_is_given_it(module):
    untouched, copied, launched = (sw.empty(257, "i4") for _ in range(3))
    copied.set(np.zeros(257, "i4"))
    module["count"][1, 1](launched)
    for array, kinds in ((untouched, ["uninitialized"]), (copied, []), (launched, [])):
        with sw.checking() as report:
            module["shift"][1, 256](array, sw.empty(256, "i4"))
        assert [finding.kind for finding in report.findings] == kinds


def test_the_host_sets_bytes_by_copies_and_through_numpy(module):
    with sw.checking() as report:
        partly, shared = sw.empty(257, "i4"), sw.empty(257, "i4")
        partly[:101].set(np.zeros(101, "i4"))
        np.asarray(shared)[:] = 1
        for array in (partly, shared):
            module["shift"][1, 256](array, sw.empty(256, "i4"))
    assert [(finding.count, finding.thread) for finding in report.findings] == [(156, (100, 0, 0))]


def test_only_and_suppressions(module, tmp_path):
    (tmp_path / "known").write_text("# intended\nrace kernel=count file=<source> line=5\n")
    for options, suppressed in (({"only": ["barrier"]}, 0), ({"suppress": tmp_path / "known"}, 1)):
        with sw.checking(**options) as report:
            module["count"][2, 1](sw.zeros(1, "i4"))
        assert (report.findings, bool(report.suppressed)) == ([], suppressed)
    (tmp_path / "known").write_text("\nrace lines=5\n")
    with pytest.raises(sw.SettingsError, match="known, line 2: 'lines=5'"):
        sw.checking(suppress=tmp_path / "known").__enter__()
    with pytest.raises(sw.SettingsError, match="'races' is no kind"):
        sw.checking(["races"]).__enter__()


def test_shuffling_is_repeatable_and_loses_nothing():
    script = f"x = np.zeros(801, 'i4'); sw.compile({SOURCE!r})['order'][200, 128](x); print(x[1:].tolist())"
    first, again, other = (json.loads(ptx.python(script, SOFTWARP_SHUFFLE=seed)) for seed in "112")
    assert first == again != other
    assert sorted(first) == [*range(800)]
    assert [x // 4 for x in first] != sorted(x // 4 for x in first)
    assert [x % 4 for x in first] != [0, 1, 2, 3] * 200


PROGRAM = """#include <cstdlib>
__global__ void fill(int *x) { x[threadIdx.x] = 1; }
int main(int count, char **) {
    int *x, *lost, host[9];
    cudaMalloc(&x, 32);
    cudaMalloc(&lost, 64);
    fill<<<1, 9>>>(x);
    if (count > 1) abort();
    cudaMemcpy(host, x, 36, cudaMemcpyDeviceToHost);
    cudaFree(x);
    fill<<<1, 1>>>(x);
}"""


def test_the_command(tmp_path):
    oracles.program("g++")
    (tmp_path / "a [1].cu").write_text(PROGRAM)
    done = softwarp(
        "check", "--json", "r.json", "--sarif", "r.sarif", "a [1].cu", status=1, cwd=tmp_path
    )
    stored = json.loads((tmp_path / "r.json").read_text())
    expected = [
        ("out-of-bounds", 2),
        ("out-of-bounds", 9),
        ("use-after-free", 2),
        ("api", 9),
        ("leak", 6),
    ]
    assert [(each["kind"], each["line"]) for each in stored["findings"]] == expected
    assert [note.rpartition(":")[2] for note in stored["findings"][2]["notes"]] == ["5", "10", "11"]
    assert (stored["version"], done.stdout) == (1, "")
    sarif = Sarif.model_validate_json((tmp_path / "r.sarif").read_text())
    place = sarif.runs[0].results[4].locations[0].physical_location
    assert (place.artifact_location.uri, place.region.start_line) == ("a%20%5B1%5D.cu", 6)

    crashed = softwarp("check", "a [1].cu", "--", "abort", status=-signal.SIGABRT, cwd=tmp_path)
    assert "ended by signal 6; findings: 1" in crashed.stderr


def test_an_interrupted_child_still_gets_its_report():
    script = """import numpy as np, softwarp as sw, os, signal, threading
spin = sw.compile("__global__ void k(volatile int *x) { x[1] = 1; while (!x[0]); }")["k"]
spin[1, 1](np.ones(2, "i4"))
threading.Timer(1, os.kill, (os.getpid(), signal.SIGKILL)).start()
spin[1, 1](np.zeros(1, "i4"))"""
    done = softwarp(
        "check", "--", "sh", "-c", '"$0" -c "$1"; exit 0', sys.executable, script, status=1
    )
    assert "4 bytes past the end of a 4-byte allocation" in done.stderr


def test_launch(tmp_path):
    (tmp_path / "k.ptx").write_text(ptx.HEADER + ptx.kernel_text(""))
    np.save(tmp_path / "x.npy", np.zeros(8, "i4"))
    words = ["launch", "k.ptx", "test", "--grid", 1, "x.npy", 0, "--block"]
    assert "k.ptx:16" in softwarp(*words, 9, "--check", status=1, cwd=tmp_path).stderr
    assert "no findings" in softwarp(*words, 8, "--check", status=0, cwd=tmp_path).stderr
    assert "lanes on" in softwarp(*words, 8, "--profile", status=0, cwd=tmp_path).stderr
    assert (
        "cannot write"
        in softwarp(*words, 8, "--check", "--json", "no/r", status=2, cwd=tmp_path).stderr
    )


@pytest.mark.parametrize("flags", [["--softwarp-check", "-n2"], []], ids=["xdist", "under-check"])
def test_the_plugin_fails_the_test_at_fault(flags, tmp_path):
    (tmp_path / "test_it.py").write_text(f"""import pytest, softwarp as sw
@pytest.mark.parametrize("threads", [1, 2, 1.0])
def test_it(threads):
    sw.compile({SOURCE!r})["count"][int(threads), 1](sw.zeros(1, "i4"))""")
    outer = [] if flags else [sys.executable, "-m", "softwarp", "check", "--"]
    done = subprocess.run(
        [*outer, sys.executable, "-m", "pytest", "-q", *flags],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert "FAILED test_it.py::test_it[2]" in done.stdout and "1 failed, 2 passed" in done.stdout
    assert "a barrier does not span blocks" in done.stdout
