"""printf, assert, malloc and the clocks, as nvcc calls them."""

import ctypes
import time

import numpy as np
import pytest
from support import oracles, ptx

import softwarp as sw


def kernel(body, parameters="", *flags):
    source = f'#include <cassert>\n#include <cstdio>\nextern "C" __global__ void k({parameters}) {{ {body} }}'
    return sw.load(oracles.nvcc(source, *flags))["k"]


@pytest.mark.parametrize("flags", [(), ("-G",)])
def test_printf_formats_as_the_hosts_does(flags, capsys):
    arguments = (
        r'"%d|%5u|%-6x|%+.3d|%hd|%lld|%llX|%c|%%|%f|%10.2e|%g|%a|%s|%.2s|%8s|%*.*f|%p|%zu|%#o|é\n",'
        ' -1, 2u, 255, 4, 70000, -(1ll << 40), ~0ull, 65, 1.5f, 1e10, 1e-5, 0.5, "one", "two", "six",'
        " 7, 2, 3.14159, (void *)16, sizeof(int), 8"
    )
    host = oracles.host_library(
        f'#include <cstdio>\nextern "C" void k(char *out) {{ sprintf(out, {arguments}); }}'
    )
    expected = ctypes.create_string_buffer(1000)
    host.k(expected)
    kernel(f"printf({arguments});", "", *flags)[1, 1]()
    assert capsys.readouterr().out == expected.value.decode()


def test_printf_reads_strings_in_every_space_and_prints_lanes_in_order(capsys):
    body = r"""
        __shared__ char common[2];
        char own[] = {'t', char('0' + threadIdx.x % 10), '-', 'x', 'y', 0};
        common[0] = 's', common[1] = 0;
        __syncthreads();
        if (threadIdx.x % 2) printf("%d %s %s %s\n", threadIdx.x, own, common, given);
    """
    kernel(body, "char *given")[1, 70](np.frombuffer(b"g\0", np.uint8))
    assert capsys.readouterr().out == "".join(f"{t} t{t % 10}-xy s g\n" for t in range(1, 70, 2))


def test_printf_loses_and_mixes_no_lines(capsys):
    kernel(r'printf("%07d\n", blockIdx.x * 256 + threadIdx.x);')[500, 256]()
    assert sorted(capsys.readouterr().out.split()) == [f"{i:07}" for i in range(128_000)]


def test_a_format_is_never_a_command(capsys):
    text = np.frombuffer(b"%n %99999999999d%\0", np.uint8)
    kernel("printf(format, 7);", "char *format")[1, 1](text)
    assert capsys.readouterr().out == "%n " + "7".rjust(65536) + "%"


def test_printf_of_a_wild_string_faults_after_what_came_before(capsys):
    with pytest.raises(sw.KernelFault, match="illegal address"):
        kernel(r'printf("before\n"); printf("%s", wild);', "char *wild")[1, 1](12345)
    assert capsys.readouterr().out == "before\n"


def test_a_kernel_that_prints_for_ever_can_time_out(capsys):
    with pytest.raises(sw.KernelTimeout):
        kernel('for (;;) printf("x");').launch(1, 1, timeout=0.1)
    assert set(capsys.readouterr().out) == {"x"}


def test_assert_names_its_place_and_thread():
    check = kernel("assert(blockIdx.x != 2 || threadIdx.y < limit);", "int limit")
    check[4, (2, 8)](8)
    message = r"block \(2, 0, 0\): an assertion at .*kernel.cu:3: void k\(int\): `.* < limit` is false in thread \(0, 5, 0\)"
    with pytest.raises(sw.KernelFault, match=message):
        check[4, (2, 8)](5)


def test_malloc_gives_memory_that_outlives_the_launch_and_runs_out():
    body = """
        int t = blockIdx.x * blockDim.x + threadIdx.x, n = 1 + t % 50 * scale;
        if (step == 0 && (own[t] = (int *)malloc(n * sizeof(int))))
            for (int i = 0; i < n; i++) own[t][i] = t;
        if (step == 1 && own[t]) {
            for (int i = 0; i < n; i++) assert(own[t][i] == t);
            free(own[t]);
        }
    """
    use, pointers = kernel(body, "int **own, int step, int scale"), sw.zeros(2048, np.uint64)
    for scale, all_fit in ((1, True), (100, False), (10, True)):
        use[16, 128](pointers, 0, scale)
        assert pointers.get().all() == all_fit and not (pointers.get() % 16).any()
        use[16, 128](pointers, 1, scale)
    with pytest.raises(sw.KernelFault, match="already free"):
        kernel("free(own[0]);", "int **own")[1, 1](pointers)


def test_the_clocks_follow_wall_time():
    body = """
        mov.u64 %d1, %globaltimer;
    wait:
        nanosleep.u32 1000;
        mov.u64 %d2, %globaltimer; sub.u64 %d2, %d2, %d1; setp.lt.u64 %p0, %d2, 20000000;
        @%p0 bra wait;
        mov.u64 %d3, %clock64; st.global.u64 [%data], %d3;
    """
    clock, before = np.zeros(1, np.uint64), time.monotonic_ns()
    ptx.run(body, data=clock)
    assert before + 20_000_000 <= clock[0] <= time.monotonic_ns()


def test_dynamic_parallelism_needs_the_stand_in_driver():
    source = (
        '__global__ void child() {}\nextern "C" __global__ void parent() { child<<<1, 1>>>(); }'
    )
    with pytest.raises(sw.LaunchError, match="launches kernels, which needs `softwarp run`"):
        sw.load(oracles.nvcc(source, "-rdc=true"))["parent"][1, 1]()
