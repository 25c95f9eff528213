"""CUDA programs that get stuck, or that run short of memory or addresses."""

import pytest
from support import oracles, running

pytestmark = pytest.mark.xdist_group("limits_of_the_core")
PROGRAM = r"""
#include <cstdio>
#include <cstring>
__global__ void waits(volatile int *flag) { while (!*flag) {} }
__global__ void would_release(int *flag) { *flag = 1; }
__global__ void takes(void **out) { *out = malloc(1 << 20); }

int deadlock() {
    int *flag;
    cudaStream_t first, second;
    cudaEvent_t done;
    cudaMalloc(&flag, 4), cudaMemset(flag, 0, 4);
    cudaStreamCreate(&first), cudaStreamCreate(&second), cudaEventCreate(&done);
    would_release<<<1, 1>>>(flag), cudaMemset(flag, 0, 4);
    waits<<<1, 1, 0, first>>>(flag);
    cudaEventRecord(done, first), cudaStreamWaitEvent(second, done);
    would_release<<<1, 1, 0, second>>>(flag);
    return cudaStreamSynchronize(second);
}

int exhaust() {
    int *flag, value = 0;
    void *last = nullptr, *next;
    cudaMalloc(&flag, 4);
    cudaError_t status;
    while (!(status = cudaMallocHost(&next, 200 << 20)))
        last = next;
    cudaFreeHost(last);
    would_release<<<1, 1>>>(flag);
    cudaMemcpy(&value, flag, 4, cudaMemcpyDefault);
    would_release<<<1, 1>>>(&value);
    return printf("%d %d ", status, value), cudaDeviceSynchronize();
}

int resets() {
    int served = 0;
    for (void **out; served < 12; served++, cudaDeviceReset()) {
        cudaDeviceSetLimit(cudaLimitMallocHeapSize, 48 << 20), cudaMallocManaged(&out, 8);
        takes<<<1, 1>>>(out);
        if (cudaGetLastError() || cudaDeviceSynchronize() || !*out)
            break;
    }
    return served;
}

int main(int, char **words) {
    printf("%d\n", !strcmp(words[1], "deadlock") ? deadlock() : !strcmp(words[1], "exhaust") ? exhaust() : resets());
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    (folder / "limits.cu").write_text(PROGRAM)
    running.build("nvcc", "limits.cu", "-o", "limits", cwd=folder)
    return folder / "limits"


def test_a_deadlock_between_streams_ends_with_both_kernels_named(program):
    done = running.run(program, "deadlock", flags=["--timeout", "0.3"])
    assert done.stdout == "702\n"
    assert "`waits(int volatile*)` was stopped" in done.stderr
    assert "also waiting to start: `would_release(int*)`" in done.stderr


@pytest.mark.parametrize("limit", ["unlimited", 16 << 20])
def test_running_out_is_cudas_error_and_host_memory_stays_closed(program, limit):
    done = running.run("sh", "-c", f'ulimit -v {limit} && exec "$0" exhaust', program)
    assert done.stdout == "2 1 700\n" and "Traceback" not in done.stderr


def test_a_reset_frees_the_heap(program):
    assert running.run(program, "resets", SOFTWARP_MEMORY="64M").stdout == "12\n"


@pytest.mark.heavy
def test_a_program_runs_under_valgrind(program):
    valgrind = [oracles.program("valgrind"), "-q", "--undef-value-errors=no"]
    assert running.run(*valgrind, program, "resets").stdout == "12\n"
