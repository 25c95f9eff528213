"""Where the address space is too small for the arena's margins, kernels test every address."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import numpy as np, softwarp as sw
from softwarp.abi.kernels import Guards
from softwarp.devices.cpu import cpu_backend
from support import ptx

assert cpu_backend().arena.guards == Guards.ALL
host = np.zeros(64, np.uint32)
for body, cause in [
    (f"mad.wide.u32 %d1, %t, 4, {host.ctypes.data}; st.global.u32 [%d1], 1;", "illegal address"),
    ("add.u32 %r0, %t, 0x7f000000; mad.wide.u32 %d1, %r0, 16, %data; st.u32 [%d1], 1;", "illegal address"),
    ("mad.lo.u32 %r0, %t, 4, 0x4000000; st.shared.u32 [%r0], 1;", "shared memory"),
    ("mul.lo.u32 %r0, %t, %t; mul.lo.s32 %r0, %r0, -0x100000; ld.shared.u32 %out, [%r0];", "shared memory"),
    ("mov.u32 %r0, 0x4000000; atom.shared.add.u32 %out, [%r0], 1;", "shared memory"),
    (".local .u32 own[4]; mul.lo.u32 %r0, %t, 0x100000; st.local.u32 [%r0], 1;", "local memory"),
]:
    try:
        ptx.run(body)
    except sw.KernelFault as fault:
        assert cause in str(fault), fault
    else:
        raise AssertionError(body)
assert not host.any()

REVERSE = '''.shared .u32 tile[32]; mov.u32 %r0, tile; mad.lo.u32 %r1, %t, 4, %r0;
    st.shared.u32 [%r1], %t; bar.sync 0; xor.b32 %r1, %r1, 124; ld.shared.u32 %out, [%r1];'''
assert ptx.run(REVERSE).tolist() == list(range(32))[::-1]
with sw.checking() as report:
    assert ptx.run(REVERSE).tolist() == list(range(32))[::-1]
assert not report.findings
"""


def run_under(*wrapper):
    command = [*wrapper, sys.executable, "-c", SCRIPT]
    done = subprocess.run(
        command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr[-4000:]


def test_under_a_limit_of_16_gib():
    run_under("sh", "-c", 'ulimit -v 16777216 && exec "$@"', "sh")


@pytest.mark.heavy
@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_under_valgrind():
    run_under("valgrind", "-q", "--undef-value-errors=no")
