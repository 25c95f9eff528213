"""What only the hardware decides: the bits of a NaN, room for blocks, and the architecture."""

import sys

import numpy as np
import pytest
from support import ptx, running

import softwarp as sw

NAN, OWN_NAN = 0x7FFFFFFF, 0xFFC01234
SCENE = f"mov.b32 %f1, {OWN_NAN}; ld.global.f32 %f2, [%data]; setp.lt.u32 %p1, %t, 16;"


@pytest.mark.parametrize(
    ("body", "first_half", "second_half"),
    [
        ("add.f32 %f3, %f1, %f2;", NAN, NAN),
        ("div.rn.f32 %f3, %f2, %f2;", NAN, NAN),
        ("sub.f32 %f3, %f2, 0f3F800000; sqrt.rn.f32 %f3, %f3;", NAN, NAN),
        ("mov.f32 %f3, %f1;", OWN_NAN, OWN_NAN),
        ("mov.f32 %f3, %f1; @%p1 mul.f32 %f3, %f3, %f2;", NAN, OWN_NAN),
        ("mul.f32 %f4, %f1, %f2; selp.f32 %f3, %f1, %f4, %p1;", OWN_NAN, NAN),
        ("mul.f32 %f4, %f1, %f2; shfl.sync.bfly.b32 %f3, %f4, 16, 31, -1;", NAN, NAN),
        ("mov.f32 %f3, %f1; mov.u32 %r2, %t; L: @%p1 add.f32 %f3, %f3, %f2; add.u32 %r2, %r2, 1;"
         " setp.lt.u32 %p2, %r2, 9; @%p2 bra L;", NAN, OWN_NAN),
    ],
)  # fmt: skip
def test_arithmetic_gives_one_nan_and_a_copy_keeps_its_bits(body, first_half, second_half):
    found = ptx.run(f"{SCENE} {body} mov.b32 %out, %f3;")
    assert found.tolist() == [first_half] * 16 + [second_half] * 16


BARRIER = """
    setp.ne.u32 %p1, %r1, 0; @%p1 bra DONE;
    red.global.add.u32 [%data], 1; mov.u32 %r2, %nctaid.x;
    SPIN: ld.volatile.global.u32 %out, [%data]; setp.lt.u32 %p1, %out, %r2; @%p1 bra SPIN;
    DONE: bar.sync 0;
"""


def test_a_barrier_among_more_blocks_than_fit_is_a_deadlock():
    room = 128  # the code is for sm_89, whose multiprocessors each hold one such block
    assert np.all(ptx.run(BARRIER, grid=room, block=1024)[::1024] == room)
    with pytest.raises(sw.KernelFault, match=f"deadlock: the device holds {room} of its 129"):
        ptx.run(BARRIER, grid=room + 1, block=1024)


WHICH = r"""
#include <cstdio>
__global__ void which() {
#ifdef __CUDA_ARCH__
    printf("%d ", __CUDA_ARCH__);
#endif
}
int main() {
    cudaDeviceProp p;
    cudaGetDeviceProperties(&p, 0);
    which<<<1, 1>>>();
    int status = cudaGetLastError();
    cudaDeviceSynchronize();
    printf("on %d%d gives %d", p.major, p.minor, status);
}
"""
TWO = ["-gencode=arch=compute_75,code=sm_75", "-gencode=arch=compute_86,code=sm_86"]


@pytest.mark.parametrize("compiler", [["nvcc"], [sys.executable, "-m", "softwarp", "cc"]])
@pytest.mark.parametrize(
    ("flags", "outputs"),
    [
        (["-arch=sm_75"], {"": "750 on 80 gives 0", "sm_89": "750 on 89 gives 0"}),
        (["-arch=sm_89"], {"": "890 on 89 gives 0", "sm_80": "on 80 gives 209"}),
        (TWO, {"": "750 on 75 gives 0", "sm_89": "860 on 89 gives 0", "sm_80": "on 80 gives 209"}),
    ],
)
def test_the_architecture_that_is_asked_for_runs(compiler, flags, outputs, tmp_path):
    (tmp_path / "a.cu").write_text(WHICH)
    running.build(*compiler, *flags, "a.cu", "-o", "a", cwd=tmp_path)
    for device, expected in outputs.items():
        done = running.run(tmp_path / "a", SOFTWARP_ARCH=device)
        assert done.stdout == expected
        assert ("Build it with -arch=sm_80" in done.stderr) == ("209" in expected)


def test_a_shuffle_from_a_lane_that_has_exited_gives_zero():
    body = "add.u32 %r2, %t, 1; setp.gt.u32 %p1, %t, 19; @%p1 exit; shfl.sync.down.b32 %out, %r2, 4, 31, -1;"
    assert ptx.run(body).tolist() == [*range(5, 21), *[0] * 16]
