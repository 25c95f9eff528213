"""Counters against values that are worked out from their definitions."""

import json
import math

import numpy as np
import pytest
from hsail import running
from support import ptx

import softwarp as sw

AT = "mad.wide.u32 %d1, %t, {}, %data;"
IN_SHARED = "mov.u32 %r2, tile; mad.lo.u32 %r2, {}, {}, %r2;"
LOADS, CONFLICTS = (
    ("global_load_requests", "global_load_sectors"),
    ("shared_requests", "shared_bank_conflicts"),
)
BRANCHES = ("branches", "divergent_branches")
FRAME = 17  # instructions around the body

# Each runs as 3 blocks of 2 warps. The values are for one warp.
CASES = {
    "coalesced": (AT.format(4) + "ld.global.u32 %out, [%d1];", LOADS, (1, 4)),
    "offset": (AT.format(4) + "ld.global.u32 %out, [%d1+4];", LOADS, (1, 5)),
    "stride two": (AT.format(8) + "ld.global.u32 %out, [%d1];", LOADS, (1, 8)),
    "a sector each": (AT.format(128) + "ld.global.u32 %out, [%d1];", LOADS, (1, 32)),
    "broadcast": ("ld.global.u32 %out, [%data];", LOADS, (1, 1)),
    "bytes": (AT.format(1) + "ld.global.u8 %out, [%d1];", LOADS, (1, 1)),
    "vectors": (AT.format(16) + "ld.global.v4.u32 {%out, %r2, %r3, %r4}, [%d1];", LOADS, (1, 16)),
    "generic and unused": (AT.format(4) + "ld.u32 %r2, [%d1];", LOADS, (1, 4)),
    "a quarter": (AT.format(4) + "setp.lt.u32 %p1, %laneid, 8; @%p1 ld.global.u32 %out, [%d1];", LOADS, (1, 1)),
    "nobody": ("setp.gt.u32 %p1, %t, 999; @%p1 ld.global.u32 %out, [%data];", LOADS, (0, 0)),
    "stores": (AT.format(32) + "st.global.u32 [%d1], 1;", ("global_store_requests", "global_store_sectors", "global_wasted_sectors"), (2, 36, 28)),
    "atomics": ("red.global.add.u32 [%data], 1;", ("global_atomic_requests", "global_atomic_sectors", "atomics"), (1, 1, 32)),
    "banks in order": (IN_SHARED.format("%laneid", 4) + "st.shared.u32 [%r2], 1;", CONFLICTS, (1, 0)),
    "two-way": (IN_SHARED.format("%laneid", 8) + "ld.shared.u32 %out, [%r2];", CONFLICTS, (1, 1)),
    "one bank": (IN_SHARED.format("%laneid", 128) + "ld.shared.u32 %out, [%r2];", CONFLICTS, (1, 31)),
    "padded": (IN_SHARED.format("%laneid", 132) + "ld.shared.u32 %out, [%r2];", CONFLICTS, (1, 0)),
    "shared words": ("shr.u32 %r3, %laneid, 3;" + IN_SHARED.format("%r3", 128) + "ld.shared.u32 %out, [%r2];", CONFLICTS, (1, 3)),
    "doubles": (IN_SHARED.format("%laneid", 8) + "ld.shared.u64 %d2, [%r2];", CONFLICTS, (1, 0)),
    "doubles apart": (IN_SHARED.format("%laneid", 16) + "ld.shared.u64 %d2, [%r2];", CONFLICTS, (1, 2)),
    "quads": (IN_SHARED.format("%laneid", 16) + "ld.shared.v2.u64 {%d2, %d3}, [%r2];", CONFLICTS, (1, 0)),
    "ldmatrix": (IN_SHARED.format("%laneid", 64) + "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%out, %r3}, [%r2];", CONFLICTS, (1, 6)),
    "uniform branch": ("setp.lt.u32 %p1, %t, 64; @%p1 bra end; mov.u32 %out, 1; end:", BRANCHES, (1, 0)),
    "divergent branch": (
        "setp.lt.u32 %p1, %laneid, 5; @%p1 bra end; mov.u32 %out, 1; end:",
        (*BRANCHES, "warp_instructions", "thread_instructions"), (1, 1, FRAME + 3, 32 * (FRAME + 2) + 27),
    ),
    "uneven loop": ("and.b32 %r2, %t, 3; top: setp.ne.u32 %p1, %r2, 0; sub.u32 %r2, %r2, 1; @%p1 bra top;", BRANCHES, (4, 3)),
    "indexed branch": ("rem.u32 %r2, %t, 3; list: .branchtargets a, b, c; brx.idx %r2, list; a: b: c:", BRANCHES, (1, 1)),
    "arithmetic": (
        "setp.lt.u32 %p1, %laneid, 4; fma.rn.f32 %f1, %f1, %f1, %f1; @%p1 add.f64 %fd1, %fd1, %fd1; add.f16x2 %r2, %r2, %r2; bar.sync 0;",
        ("flops_single", "flops_double", "flops_half", "float_instructions", "barriers"), (64, 4, 64, 3, 1),
    ),
}  # fmt: skip


def counters_of(name):
    with sw.profiling() as profile:
        body = CASES[name][0].replace("%laneid", "%r9")
        ptx.run(
            f"and.b32 %r9, %t, 31; {body}",
            ".shared .align 16 .b8 tile[8192];",
            3,
            64,
            np.zeros(8192, "u4"),
        )
    return profile.launches[0].counters


@pytest.mark.parametrize("name", CASES)
def test_ptx(name):
    _, names, values = CASES[name]
    assert [counters_of(name)[each] for each in names] == [6 * value for value in values]


def test_one_thread_and_two_count_the_same():
    script = "import json; from tools.test_counters import *; print(json.dumps([*map(counters_of, CASES)]))"
    one, two = (json.loads(ptx.python(script, SOFTWARP_THREADS=threads)) for threads in "12")
    assert one == two and len(one) == len(CASES)


def test_gcn3():
    source = """__global__ void k(const float *in, float *out) {
        __shared__ float tile[64 * 32];
        int t = threadIdx.x;
        tile[t * 32] = in[t * 2];
        __syncthreads();
        if (t < 16)
            out[t] = 3 * tile[t * 32 + 32];
    }"""
    with sw.profiling() as profile:
        sw.compile(source, target="gcn3")["k"][1, 64](sw.zeros(128, "f4"), sw.zeros(16, "f4"))
    (launch,) = profile.launches
    lines = {
        line.line: [line.counters[name] for name in (*LOADS, *CONFLICTS)] for line in launch.lines
    }
    assert (lines[4], lines[7]) == ([1, 16, 1, 2 * 31], [0, 0, 1, 15])
    assert [
        launch.counters[name] for name in ("divergent_branches", "flops", "global_store_sectors")
    ] == [1, 16, 2]
    assert launch.counters["arithmetic_intensity"] == 16 / (18 * 32)


def test_hsail():
    body = """shl_u32 $s1, $s0, 3; st_group_u32 $s0, [%a][$s1]; cmp_lt_b1_u32 $c0, $s0, 70; cbr_b1 $c0, @end;
        mad_f32 $s2, 1.0f, 2.0f, 3.0f; st_global_f32 $s2, [$d0]; @end:"""
    with sw.profiling() as profile:
        running.run(running.load(body, head="group_u32 %a[256];"), block=128)
    counters = profile.launches[0].counters
    assert [
        counters[name] for name in (*CONFLICTS, *BRANCHES, "flops", "global_store_sectors")
    ] == [2, 4, 2, 1, 116, 58]
    assert math.isclose(counters["lane_utilisation"], (128 * 8 + 58 * 2) / (64 * 18))


def test_many_launches_are_merged_and_kernels_can_be_chosen():
    module = sw.load(f"{ptx.HEADER} .entry a() {{ ret; }} .entry b() {{ ret; }}".encode())
    with sw.profiling(kernels="a*") as profile:
        for _ in range(1500):
            module["a"][2, 32]()
        module["b"][1, 1]()
    (kernel,) = profile.kernels
    assert (len(profile.launches), kernel.launches, kernel.counters["warp_instructions"]) == (
        1000,
        1500,
        3000,
    )
