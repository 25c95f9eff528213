"""A native program keeps its signals and its tools, and a run that went wrong is never green."""

import json
import re
import signal
import subprocess
import sys

import pytest
from support import oracles, running

import softwarp as sw

pytestmark = pytest.mark.xdist_group("host side")
SOURCE = r"""
#include <csignal>
#include <cstdio>
#include <string>
#include <unistd.h>
#include <sys/resource.h>
__global__ void put(int *x, int at) { x[at] = 7; }
__global__ void refused(int *x) { asm volatile("frobnicate.b32 %0;" : "=r"(*x)); }
int main(int, char **words) {
    std::string action = words[1];
    int *x, found = 0;
    if (action == "handled") signal(SIGSEGV, [](int) { _exit(42); });
    cudaMalloc(&x, 4);
    put<<<1, 1>>>(x, 0);
    cudaLaunchHostFunc(0, [](void *) {}, nullptr);
    cudaMemcpy(&found, x, 4, cudaMemcpyDeviceToHost);
    if (action == "refuse") {
        refused<<<1, 1>>>(x);
        cudaGetLastError();
        put<<<1, 1>>>(x, 0);
        printf("%d\n", cudaDeviceSynchronize());
    }
    for (int number = 1; action == "dispositions" && number < 32; number++) {
        struct sigaction now;
        sigaction(number, nullptr, &now);
        if (now.sa_handler != SIG_DFL) printf("%d\n", number);
    }
    if (action == "touch" || action == "handled") return x[0];
    if (action == "wild") return *(volatile int *)8;
    if (action == "interrupt") raise(SIGINT), sleep(1);
    if (action == "leak") x = nullptr, words[0] = new char[123], words[0] = nullptr;
    if (action == "no room") {
        rlimit none = {0, 0};
        signal(SIGXFSZ, SIG_IGN), setrlimit(RLIMIT_FSIZE, &none);
        return cudaMemset(x, 0, 8), cudaFree(x);
    }
    cudaFree(x);
    return found != 7;
}
"""


def softwarp(*words, status=0):
    done = subprocess.run([sys.executable, "-m", "softwarp", *map(str, words)], capture_output=True, text=True, timeout=300)  # fmt: skip
    assert done.returncode == status, done.stdout + done.stderr
    return done


def built(folder, *flags):
    oracles.program("g++")
    (folder / "a.cu").write_text(SOURCE)
    softwarp("cc", "-g", *flags, folder / "a.cu", "-o", folder / "a")
    return folder / "a"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return built(tmp_path_factory.mktemp("program"))


def test_a_refused_kernel_fails_the_context_and_the_run(program):
    done = running.run("sh", "-c", f"{program} refuse; true", status=1)
    assert done.stdout == "218\n" and re.search(r"frobnicate(?s:.*)the run fails", done.stderr)
    nested = running.command(program, "refuse")
    running.run("sh", "-c", '"$@"; true', "sh", *nested, status=1)
    assert (
        "incomplete"
        in softwarp("check", "--only", "race", "--", program, "refuse", status=1).stderr
    )


def test_no_signal_is_taken(program):
    assert running.run(program, "dispositions").stdout == f"{signal.SIGSEGV:d}\n"  # see below
    running.run(program, "interrupt", status=-signal.SIGINT)
    said = softwarp("check", "--", program, "interrupt", status=-signal.SIGINT).stderr
    assert "incomplete" in said and "no findings" not in said


def test_the_host_crashes_on_device_memory_and_is_told_why(program):
    said = running.run(program, "touch", status=-signal.SIGSEGV).stderr
    assert re.search("touched device memory .* at offset 0 of the 4-byte allocation", said)
    assert "device memory" not in running.run(program, "wild", status=-signal.SIGSEGV).stderr
    running.run(program, "handled", status=42)


def test_a_report_that_lost_findings_says_so(program, tmp_path):
    words = ["check", "--json", tmp_path / "a.json", "--", program, "no room"]
    assert "the report is incomplete" in softwarp(*words, status=1).stderr
    assert "could not write" in json.loads((tmp_path / "a.json").read_text())["incomplete"]


@pytest.mark.parametrize("flag", ["--json", "--sarif"])
def test_a_private_report_stays_private(flag, tmp_path):
    (tmp_path / "report").touch(0o600)
    softwarp("check", flag, tmp_path / "report", "--", "true")
    assert (tmp_path / "report").stat().st_mode & 0o777 == 0o600
    assert json.loads((tmp_path / "report").read_text())


def test_a_notebook_shows_the_findings():
    with sw.checking() as report:
        sw.compile("__global__ void k(int *x) { x[4] = 1; }")["k"][1, 1](sw.zeros(4, "i4"))
    assert repr(report).startswith("out-of-bounds: a write") and repr(report).endswith("1 finding")


def test_gdb(program):
    commands = ["-ex", "break exit", "-ex", "run", "-ex", "info sharedlibrary", "-ex", "continue"]
    gdb = [oracles.program("gdb"), "-q", "-batch", "-ex", "set breakpoint pending on", *commands]
    assert "exited normally" in running.run(*gdb, "--args", program, "plain").stdout


def test_address_sanitizer_reports_only_the_programs_leaks(tmp_path):
    program = built(tmp_path, "-Xcompiler", "-fsanitize=address")
    assert running.run(program, "plain").stderr == ""
    assert running.run("env", "ASAN_OPTIONS=", program, "plain").stderr == ""
    assert "123 byte(s) leaked in 1 allocation" in running.run(program, "leak", status=1).stderr
