"""Kernels that go wrong end in a typed error, touch no host memory, and leave the device usable."""

import re
import signal
import time

import numpy as np
import pytest
from support import ptx, variants

import softwarp as sw

RECURSE = ".func again() { call again, (); ret; }"
RECURSE_WITH_BARRIER = ".func again() { bar.sync 0; call again, (); ret; }"
FAULTS = {
    "null": ("mov.u64 %d1, 0; ld.global.u32 %out, [%d1];", "", "illegal address"),
    "null generic": ("mov.u64 %d1, 0; st.u32 [%d1], 1;", "", "illegal address"),
    "wild": ("mul.wide.u32 %d1, %t, 0x7654322; mul.lo.u64 %d1, %d1, %d1; st.global.u32 [%d1], 1;", "", "illegal address"),
    "far index": ("add.u32 %r0, %t, 0x7000000; mad.wide.u32 %d1, %r0, 16, %data; st.global.u32 [%d1], 1;", "", "illegal address"),
    "atomic": ("mov.u64 %d1, 8; atom.global.add.u32 %out, [%d1], 1;", "", "illegal address"),
    "far shared": ("mad.lo.u32 %r0, %t, 4, 1000000; st.shared.u32 [%r0], 1;", "", "shared memory"),
    "negative shared": ("mul.lo.s32 %r0, %t, -100000; ld.shared.u32 %out, [%r0];", "", "shared memory"),
    "far local": (".local .u32 own[4]; mul.lo.u32 %r0, %t, 4; st.local.u32 [%r0], 1;", "", "local memory"),
    "recursion": ("call again, ();", RECURSE, "stack overflow"),
    "recursion with a barrier": ("call again, ();", RECURSE_WITH_BARRIER, "stack overflow"),
    "huge alloca": ("mov.u64 %d1, 0x100000000; alloca.u64 %d1, %d1;", "", "stack overflow"),
    "trap before a barrier": ("setp.eq.u32 %p0, %t, 40; @%p0 trap; bar.sync 0;", "", "trap"),
    "two barriers": ("shr.u32 %r0, %t, 5; bar.sync %r0;", "", "deadlock"),
    "too few for a barrier": ("bar.sync 1, 96;", "", "deadlock"),
    "a collective against a barrier": ("setp.lt.u32 %p0, %t, 5; @%p0 bar.warp.sync -1; barrier.sync 0;", "", "deadlock"),
    "a barrier's number": ("ld.global.u32 %r0, [%data]; add.u32 %r0, %r0, 16; bar.sync %r0;", "", "illegal number"),
    "a wild call": ("shape: .callprototype _ (); call %data, (), shape;", "", "illegal target"),
}  # fmt: skip
ENDLESS = {
    "empty": "again: bra again;",
    "spinning": "again: ld.volatile.global.u32 %r0, [%data]; setp.eq.u32 %p0, %r0, 0; @%p0 bra again;",
    "with a barrier": "again: bar.sync 0; bra again;",
}


def assert_device_works():
    np.testing.assert_array_equal(ptx.run("mov.u32 %out, %t;", grid=4), np.arange(128))


@pytest.mark.parametrize("variant", ["default", "no-optimisation"])
@pytest.mark.parametrize("name", FAULTS)
def test_fault(name, variant, monkeypatch):
    variants.select(monkeypatch, variant)
    body, declarations, cause = FAULTS[name]
    with pytest.raises(sw.KernelFault, match=rf"`test` failed in block \(0, 0, 0\): .*{cause}"):
        ptx.run(body, declarations, block=64)
    assert_device_works()


@pytest.mark.parametrize("variant", ["default", "no-optimisation"])
@pytest.mark.parametrize(
    "name",
    [
        "null generic",
        "wild",
        "far index",
        "atomic",
        "far shared",
        "far local",
        "trap before a barrier",
    ],
)
def test_a_fault_names_its_instruction(name, variant, monkeypatch):
    variants.select(monkeypatch, variant)
    with pytest.raises(sw.KernelFault) as caught:
        ptx.run(FAULTS[name][0], block=64)
    (culprit,) = re.findall(r"(?:ld|st|atom|trap)[^;]*", FAULTS[name][0])
    assert re.search(rf"near line 15 of the module: .*{re.escape(culprit)}", str(caught.value))


def test_a_fault_names_its_block():
    body = "mov.u32 %r0, %ctaid.x; setp.eq.u32 %p0, %r0, 777; @%p0 trap;"
    with pytest.raises(sw.KernelFault) as caught:
        ptx.run(body, grid=5000)
    assert (caught.value.kernel, caught.value.block) == ("test", (777, 0, 0))


@pytest.mark.parametrize(
    "access",
    [
        "st.global.u32 [%data], 1;",
        "mad.wide.u32 %d1, %t, 4, %data; st.u32 [%d1], 1;",
        "mul.lo.u32 %r0, %t, %t; mad.wide.u32 %d1, %r0, 4, %data; st.global.u32 [%d1], 1;",
        "cvt.u64.u32 %d1, %t; mad.lo.u64 %d1, %d1, %d1, %data; st.global.u8 [%d1], 1;",
        "red.global.add.u32 [%data], 1;",
        "ld.global.u32 %out, [%data];",
    ],
)
def test_a_host_pointer_reaches_nothing(access):
    host = np.zeros(4096, np.uint32)
    with pytest.raises(sw.KernelFault, match="host pointer"):
        ptx.run(access, data=host.ctypes.data)
    assert not host.any()


def test_running_off_a_large_array_faults():
    array = sw.zeros(1 << 18, np.uint32)
    body = "mad.wide.u32 %d1, %t, 4, %data; st.global.u32 [%d1 + 4], 1;"
    with pytest.raises(sw.KernelFault, match=f"{array.ptr + array.nbytes:#x}"):
        ptx.run(body, grid=1024, block=256, data=array)


def test_freed_memory_faults():
    address = sw.zeros(1 << 20, np.uint32).ptr
    with pytest.raises(sw.KernelFault, match="in no allocation"):
        ptx.run("st.global.u32 [%data], 1;", data=address + (1 << 21) + 4096)


@pytest.mark.parametrize("name", ENDLESS)
def test_timeout(name):
    with pytest.raises(sw.KernelTimeout, match=r"timeout of 0\.05 s"):
        ptx.run(ENDLESS[name], grid=1000, block=64, timeout=0.05)
    assert_device_works()


def test_timeout_of_a_huge_grid_without_loops():
    with pytest.raises(sw.KernelTimeout):
        ptx.load("exit;").launch((2**31 - 1, 65535, 65535), 1024, 0, 0, timeout=0.05)


def test_ctrl_c_stops_a_kernel():
    process = ptx.python(
        """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        kernel = load("setp.ne.u64 %p0, %data, 0; again: @%p0 bra again;")
        kernel.launch(4, 32, np.zeros(128, np.uint32), 0)
        try:
            print("running", flush=True)
            kernel.launch(4, 32, 0, 1)
        except KeyboardInterrupt:
            print(run("mov.u32 %out, 7;")[0])
        """,
        wait=False,
    )
    assert process.stdout.readline() == "running\n"
    time.sleep(0.2)
    process.send_signal(signal.SIGINT)
    assert ptx.output_of(process) == "7\n"


@pytest.mark.parametrize("handler", ["", "import faulthandler; faulthandler.enable()"])
def test_a_crash_of_the_host_is_still_a_crash(handler):
    script = f"""
        import ctypes, threading
        {handler}
        kernel = load("again: bra again;")
        try:
            kernel.launch(1, 1, 0, 0, timeout=0.01)
        except sw.KernelTimeout:
            threading.Timer(0.2, ctypes.string_at, [1]).start()
            kernel.launch(1, 1, 0, 0)
    """
    output = ptx.output_of(ptx.python(script, wait=False), -signal.SIGSEGV)
    assert ("Segmentation fault" in output) == bool(handler)
