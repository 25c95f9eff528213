"""What domains over one backend share, and what each has to itself."""

import numpy as np
import pytest
from support import ptx

import softwarp as sw
from softwarp.abi.kernels import KIB
from softwarp.api.module import Module
from softwarp.devices.cpu import cpu_backend
from softwarp.devices.domains import Domain
from softwarp.devices.modules import CpuModule

VARIABLES = """
.global .u32 own = 10;
.global .attribute(.managed) .align 512 .u32 common[2] = {0, 20};
.global .u64 to_common = generic(common) + 4;
.global .attribute(.managed) .u64 pointers[2] = {generic(own), generic(common) + 4};
"""
RECURSION = """
__device__ __attribute__((noinline)) int down(int n) {
    volatile int pad[256];
    pad[n & 255] = n;
    return n ? down(n - 1) + pad[n & 255] : 0;
}
extern "C" __global__ void test(int *out, int n) { *out = down(n); }
"""


def in_another_domain(module):
    twin = Module(cpu_backend(), module._binary)
    twin._loaded = CpuModule(Domain(cpu_backend(), 1), module._binary, module._loaded.managed)
    return twin


def load(body):
    return sw.load((ptx.HEADER + ptx.kernel_text(body, VARIABLES)).encode())


def result(module):
    out = np.zeros(1, np.uint32)
    module["test"].launch(1, 1, out, out.copy())
    return out[0]


def test_only_managed_variables_are_shared():
    first = load("""
        atom.global.add.u32 %r0, [own], 1; atom.global.add.u32 %r1, [common+4], 1;
        mad.lo.u32 %out, %r0, 100, %r1;""")
    second = in_another_domain(first)
    assert [result(m) for m in (first, second, first)] == [1020, 1021, 1122]
    assert np.asarray(second.variable("common")).tolist() == [0, 23]
    assert [np.asarray(m.variable("own")).item() for m in (first, second)] == [12, 11]
    memory, offset = second._loaded.variable("common")
    assert (memory.address + offset) % first._binary.variables["common"]["align"] == 0


@pytest.mark.parametrize(
    ("pointer", "value"), [("to_common", 20), ("pointers", 10), ("pointers+8", 20)]
)
def test_initial_values_point_between_the_segments(pointer, value):
    first = load(f"ld.global.u64 %d1, [{pointer}]; ld.u32 %out, [%d1];")
    assert [result(first), result(in_another_domain(first))] == [value, value]


def test_the_checks_name_a_managed_variable():
    with sw.checking(["out-of-bounds"]) as report:
        result(load("st.global.u32 [common+8], 1;"))
    assert ["`common`" in str(finding) for finding in report.findings] == [True]


def test_source_marks_its_managed_variables():
    module = sw.compile("""
        __managed__ int a = 1;
        namespace n { __device__ __managed__ double b[4]; }
        __device__ int c;
        __global__ void test() { c = a++ + n::b[1]++; }""")
    found = {v["demangled"]: v["is_managed"] for v in module._binary.variables.values()}
    assert found.items() >= {"a": True, "n::b": True, "c": False}.items()


def test_the_stack_limit_gives_the_stack_that_it_names():
    module, out = in_another_domain(sw.compile(RECURSION)), np.zeros(1, np.int32)
    with pytest.raises(sw.KernelFault, match="stack overflow"):
        module["test"].launch(1, 1, out, 250)
    module._loaded.domain.stack_limit = 256 * KIB
    module["test"].launch(1, 1, out, 250)
    assert out[0] == sum(range(251))
