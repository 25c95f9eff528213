"""Code objects from outside compilers: each version, bundles, damaged files and the commands."""

import json
import random
import re
import struct
import subprocess
import sys

import numpy as np
import pytest
from support import amd, oracles

import softwarp as sw
from gcn3 import running
from softwarp.worker.formats import open_module

OPENCL = """
constant int primes[] = {2, 3, 5, 7, 11};
constant int *constant third = &primes[2];
global int calls = 40;
typedef struct { char tag; double weight; } Pair;

__attribute__((noinline)) int through_generic(int *p) { return *p + 1; }

kernel void reverse(global int *out, char by, local int *first, Pair pair, local long *second) {
    local int fixed[3];
    int t = get_local_id(0), n = get_local_size(0), own[7];
    first[t] = get_global_id(0) * by;
    second[t] = t;
    fixed[t % 3] = 1000;
    for (int i = 0; i < 7; i++) own[(i + t) % 7] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = first[n - 1 - t] + second[t / 2] + fixed[2] + own[by]
        + primes[t % 5] + pair.tag * pair.weight;
}

kernel void shape(global long *out) {
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)
        for (int i = 0; i < 3; i++) {
            out[i] = get_local_size(i), out[3 + i] = get_num_groups(i);
            out[6 + i] = get_global_size(i), out[9 + i] = get_global_offset(i);
        }
}

kernel void variables(global int *out) {
    atomic_inc(&calls);
    out[get_global_id(0)] = (*(constant int *volatile constant *)&third)[get_global_id(0)];
}

kernel void generic_pointers(global int *out) {
    local int near[64];
    int t = get_local_id(0), own = 300;
    near[t] = 200;
    out[t] = through_generic(t % 3 == 0 ? (int *)&own : t % 3 == 1 ? (int *)&near[t] : (int *)&out[t]);
}

kernel void pictures(read_only image2d_t image) {}
"""
HIP = """
#define KERNEL extern "C" __attribute__((global))
__attribute__((device)) int bias = 3;
KERNEL void rotate(int *out) {
    __attribute__((shared)) char odd[3];
    extern __attribute__((shared)) int row[];
    int t = __builtin_amdgcn_workitem_id_x(), n = __builtin_amdgcn_workgroup_size_x();
    row[t] = t + bias;
    odd[t % 3] = 1;
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    out[t] = row[(t + 1) % n] + odd[t / 64];
}
"""
ROTATED = np.roll(np.arange(100), -1) + 4


def rotated(content):
    out = np.zeros(100, np.int32)
    sw.load(content)["rotate"].launch(1, 100, out, shared=400)
    return out


@pytest.fixture(scope="module", params=[2, 3, 4, 5])
def module(request):
    return sw.load(amd.from_opencl(OPENCL, request.param))


def test_local_pointers_records_and_private_arrays(module):
    out, t = np.zeros((3, 80), np.int32), np.arange(80)
    pair = np.array((2, 2.5), np.dtype([("tag", "i1"), ("weight", "f8")], align=True))[()]
    module["reverse"][3, 80](out, 3, sw.LocalMemory(321), pair, sw.LocalMemory(640))
    own = t // 2 + 1000 + (3 - t) % 7 + np.array([2, 3, 5, 7, 11])[t % 5] + 5
    np.testing.assert_array_equal(out, 3 * np.arange(240).reshape(3, 80)[:, ::-1] + own)


def test_the_shape_of_the_launch(module):
    out = np.full(12, -1)
    module["shape"][(7, 3, 2), (5, 4, 6)](out)
    assert out.tolist() == [5, 4, 6, 7, 3, 2, 35, 12, 12, 0, 0, 0]


def test_variables_and_relocations(module):
    out = np.zeros(3, np.int32)
    module["variables"][1, 3](out)
    assert (out.tolist(), module.variable("calls", np.int32).get().tolist()) == ([5, 7, 11], [43])


def test_each_lane_goes_by_its_aperture(module):
    out = np.full(64, 100, np.int32)
    module["generic_pointers"][1, 64](out)
    np.testing.assert_array_equal(out, 301 - np.arange(64) % 3 * 100)


def test_what_is_refused(module):
    with pytest.raises(sw.LoadError, match=r"`pictures` cannot run.*`image`"):
        module["pictures"]
    out, pair = np.zeros(1), bytes(16)
    with pytest.raises(sw.LaunchError, match=r"argument 3 .*LocalMemory\(nbytes\)"):
        module["reverse"][1, 1](out, 0, out, pair, sw.LocalMemory(8))
    with pytest.raises(sw.LaunchError, match="65,536"):
        module["reverse"][1, 1](out, 0, sw.LocalMemory(65536), pair, sw.LocalMemory(8))


@pytest.mark.parametrize(
    "flags",
    [
        ["-mcode-object-version=4", "--offload-arch=gfx801"],
        ["-mcode-object-version=5", "--offload-arch=gfx802", "-O0"],
        ["-mcode-object-version=6", "--offload-arch=gfx803", "--no-gpu-bundle-output"],
        ["--offload-arch=gfx900", "--offload-arch=gfx803", "--offload-compress"],
    ],
    ids=" ".join,
)
def test_hip_and_bundles(flags):
    np.testing.assert_array_equal(rotated(amd.from_hip(HIP, *flags)), ROTATED)


@pytest.mark.parametrize("flags", [[], ["--no-gpu-bundle-output"]])
@pytest.mark.parametrize("chip", ["gfx700", "gfx90a", "gfx1030"])
def test_another_chip_is_named(chip, flags):
    with pytest.raises(sw.LoadError, match=f"for {chip}, and softwarp runs gfx801"):
        sw.load(amd.from_hip(HIP, f"--offload-arch={chip}", *flags))


@pytest.fixture(scope="module")
def plain():
    return amd.from_hip(HIP, "--offload-arch=gfx803", "--no-gpu-bundle-output")


def test_damage_gives_the_offset(plain):
    note = plain.index(b"AMDGPU\0\0") + 8
    with pytest.raises(sw.LoadError, match=f"offset {note:#x}: the note of metadata is damaged"):
        sw.load(plain[:note] + b"\xc1" + plain[note + 1 :])
    with pytest.raises(sw.LoadError, match=f"offset {note - 20:#x}: a note reaches past"):
        sw.load(plain[: note - 16] + struct.pack("<I", 1 << 30) + plain[note - 12 :])
    with pytest.raises(sw.LoadError, match=r"offset 0x\w+: the ELF file is damaged"):
        sw.load(plain[:-100])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (".long 0xbfff0000", r"offset 0x\w+ \(k\+0x28\): the SOPP opcode 127 is undefined"),
        ("s_branch 1; s_mov_b32 s0, 0x12345", r"\(k\+0x28\): a branch into the middle"),
        ("s_branch 30000", r"\(k\+0x28\): a branch out of the code"),
    ],
)
def test_bad_code_gives_the_offset(body, message):
    with pytest.raises(sw.LoadError, match=message):
        running.load(body)


def test_any_damage_is_a_load_error(plain):
    generator = random.Random(0)
    used = [at for at in range(len(plain)) if any(plain[at & ~7 : (at & ~7) + 8])]
    refused = 0
    for _ in range(300):
        content = bytearray(plain)
        for at in generator.sample(used, 3):
            content[at] = generator.randrange(256)
        try:
            opened = open_module([("damaged", bytes(content))])
            opened.describe_data()
            opened.disassemble()
            for name in opened.describe().fields["kernels"]:
                opened.describe_kernel(name)
        except sw.LoadError:
            refused += 1
    assert 0 < refused < 300


def softwarp(*words, status=0):
    command = [sys.executable, "-m", "softwarp", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout or done.stderr


def test_inspect_launch_and_disasm(tmp_path):
    path, out = tmp_path / "k.hsaco", tmp_path / "out.npy"
    path.write_bytes(amd.from_opencl(OPENCL, 4))
    report = json.loads(softwarp("inspect", path, "--json"))
    kernels = {kernel["name"]: kernel for kernel in report["kernels"]}
    assert (report["format"], report["target"]) == ("hsaco", "gfx803")
    assert [p["size"] for p in kernels["reverse"]["parameters"]] == [8, 1, 4, 16, 4]
    assert kernels["reverse"]["shared_bytes"] == 12
    assert "image" in kernels["pictures"]["cannot_run"]

    np.save(out, np.zeros(1, np.int32))
    np.save(tmp_path / "pair.npy", np.zeros(2))
    arguments = [out, 3, "local:12", tmp_path / "pair.npy", "local:24"]
    softwarp("launch", path, "reverse", "--grid=1", "--block=3", *arguments)
    assert np.load(out).tolist() == [3 * 2 + 1000 + 3 + 2]

    def instructions(listing):
        return re.findall(r"^\t(.*?) *//", listing, re.MULTILINE)

    theirs = oracles.run([oracles.program("llvm-objdump-19"), "-d", "-z", path]).decode()
    assert instructions(softwarp("disasm", path)) == instructions(theirs)


def test_asm(tmp_path):
    source, made = tmp_path / "k.s", tmp_path / "k.hsaco"
    text = running.source("v_mul_u32_u24 v9, 3, v0; flat_store_dword v[2:3], v9")
    source.write_text(text)
    softwarp("asm", source, "-o", made)
    out = np.zeros(5, np.int32)
    sw.load(made)["k"][1, 5](out, out)
    assert out.tolist() == [0, 3, 6, 9, 12]

    before = made.read_bytes()
    source.write_text(text.replace("v_mul_u32_u24", "v_nonsense"))
    line = text[: text.index("v_mul_u32")].count("\n") + 1
    assert f"k.s:{line}:" in softwarp("asm", source, "-o", made, status=2)
    assert made.read_bytes() == before


def test_objects_that_are_not_linked_yet():
    target = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx803", "-nogpulib", "-O2", "-xcl", "-c"]
    sources = "int f(int); kernel void k(global int *p) { *p = f(*p); }", "int f(int x) { return 7 * x; }"  # fmt: skip
    command = [oracles.program("clang-19"), *target, "-o", "-", "-"]
    caller, callee = (oracles.run(command, source.encode()) for source in sources)
    out = np.array([6], np.int32)
    sw.load([caller, callee])["k"][1, 1](out)
    assert out[0] == 42
    with pytest.raises(sw.LoadError, match=r"\bf\b"):
        sw.load(caller)
