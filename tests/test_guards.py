"""With guards, kernels reach the host's registered memory, to the byte, and nothing else of it."""

import contextlib
import ctypes
import mmap

import numpy as np
import pytest
from conformance.suite import judge
from support import ptx, variants
from support.kernel_files import CASES

import softwarp as sw
from softwarp.abi.core import Kind, Region
from softwarp.devices.cpu import cpu_backend

THREADS, COUNT = 64, 50
# %d1 is the host's array, %d2 the thread's word in it, and %r2 the count. Each shape touches
# the last of those words, and reads or writes 7.
SHAPES = {
    "load of one": "mad.wide.u32 %d2, %r2, 4, %d1; ld.global.u32 %out, [%d2+-4];",
    "store of one": "mad.wide.u32 %d2, %r2, 4, %d1; st.global.u32 [%d2+-4], 7;",
    "load of rows": "ld.global.u32 %out, [%d2];",
    "store of rows": "st.global.u32 [%d2], 7;",
    "generic store": "st.u32 [%d2], 7;",
    "strided load": "mad.wide.u32 %d2, %t, 8, %d1; setp.lt.u32 %p1, %t, 25; @%p1 ld.global.u32 %out, [%d2+4];",
    "vector store": "mad.wide.u32 %d2, %t, 8, %d1; setp.lt.u32 %p1, %t, 25; @%p1 st.global.v2.u32 [%d2], {7, 7};",
    "gather": "rem.u32 %r3, %t, %r2; mad.wide.u32 %d2, %r3, 4, %d1; ld.global.u32 %out, [%d2];",
    "scatter": "cvt.u64.u32 %d3, %r2; rem.u64 %d3, %d2, %d3; mad.lo.u64 %d3, %d3, %d3, 1; rem.u64 %d3, 0, %d3; add.u64 %d2, %d2, %d3; st.global.u32 [%d2], 7;",
    "atomic": "atom.global.exch.b32 %r3, [%d2], 7;",
    "atomic on one": "mad.wide.u32 %d2, %r2, 4, %d1; atom.global.max.u32 %r3, [%d2+-4], 7;",
    "deferred sum": "red.global.add.u32 [%d2], 7; ret;",
    "asynchronous copy": """.shared .u32 tile[64]; mov.u32 %r3, tile; mad.lo.u32 %r3, %t, 4, %r3;
        cp.async.ca.shared.global [%r3], [%d2], 4; cp.async.wait_all; ld.shared.u32 %out, [%r3];""",
}  # fmt: skip
LOADS = ("load", "gather", "copy")


@contextlib.contextmanager
def registered(address, size):
    core = cpu_backend().core
    region = core.adopt(address, size, Kind.REGISTERED)
    try:
        yield Region.from_address(region)
    finally:
        core.release(region)


def run(shape, host, block=THREADS):
    body = f"""
        ld.global.u64 %d1, [%data]; ld.global.u32 %r2, [%data+8]; mad.wide.u32 %d2, %t, 4, %d1;
        setp.ge.u32 %p0, %t, %r2; @%p0 bra done; {SHAPES[shape]} done:"""
    return ptx.run(body, block=block, data=np.array([host.ctypes.data, COUNT], np.uint64))


def assert_reached(shape, host, block=THREADS):
    is_load = any(word in shape for word in LOADS)
    host[:] = 7 * is_load
    results = run(shape, host, block)
    assert (results[0] if is_load else host[COUNT - 1]) == 7


@pytest.fixture
def at_a_pages_end():
    pages = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), np.uint8)
    second = ctypes.c_void_p(pages.ctypes.data + mmap.PAGESIZE)
    assert ctypes.CDLL(None).mprotect(second, mmap.PAGESIZE, 0) == 0
    return pages[mmap.PAGESIZE - 4 * COUNT : mmap.PAGESIZE].view(np.uint32)


@pytest.mark.parametrize("variant", ["default", "interpreted", "avx2"])
@pytest.mark.parametrize("shape", SHAPES)
def test_only_registered_bytes_are_reached(shape, variant, at_a_pages_end, monkeypatch):
    variants.select(monkeypatch, variant)
    host, block = at_a_pages_end, (16, 4) if variant == "avx2" else THREADS
    with registered(host.ctypes.data, host.nbytes):
        assert_reached(shape, host, block)
    host[:] = 0
    with (
        registered(host.ctypes.data, host.nbytes - 1),
        pytest.raises(sw.KernelFault, match="illegal address"),
    ):
        run(shape, host, block)
    assert host[-1] == 0


def test_an_access_may_span_ranges_but_no_gap():
    host = np.zeros(COUNT, np.uint32)
    address = host.ctypes.data
    with registered(address, 2):
        with registered(address + 2, host.nbytes - 2):
            assert_reached("vector store", host)
        with registered(address + 3, host.nbytes - 3), pytest.raises(sw.KernelFault):
            run("vector store", host)


def test_memory_that_is_only_for_reading_is_not_written():
    host = np.zeros(COUNT, np.uint32)
    with registered(host.ctypes.data, host.nbytes) as region:
        region.writers = 0
        assert_reached("load of rows", host)
        for shape in ("store of rows", "atomic"):
            with pytest.raises(sw.KernelFault):
                run(shape, host)


@pytest.mark.parametrize("only", [["out-of-bounds"], ["race", "uninitialized"]])
def test_the_checks_know_registered_memory(only):
    host = np.zeros(COUNT, np.uint32)
    with sw.checking(only) as report, registered(host.ctypes.data, host.nbytes):
        for shape in ("gather", "store of rows"):
            assert_reached(shape, host)
    assert not report.findings
    host[:] = 0
    with (
        sw.checking(only),
        registered(host.ctypes.data, host.nbytes - 1),
        contextlib.suppress(sw.KernelFault),
    ):
        run("store of rows", host)
    assert host[-1] == 0


def test_guards_change_no_result():
    host = np.zeros(1)
    with registered(host.ctypes.data, host.nbytes):
        assert [line for case in CASES[::2] for line in judge(case, sw.device()).differences] == []
