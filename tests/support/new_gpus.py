"""Runs a few lines of PTX for sm_90 or later, after ptxas has accepted them."""

import os
import subprocess
from functools import cache

import numpy as np
import pytest

import softwarp as sw
from support import oracles, ptx

SHARED = ".shared .align 1024 .b8 tile[32768]; .shared .align 8 .b64 bar[2];"
# %r30 and %r31 get the addresses of `tile` and `bar`, and %p7 says if the thread is its block's first.
START = "mov.u32 %r30, tile; mov.u32 %r31, bar; mov.u32 %r29, %tid.x; setp.eq.u32 %p7, %r29, 0;\n"
BARRIER = "@%p7 mbarrier.init.shared.b64 [%r31], 1; bar.sync 0;\n"
WAIT = "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%r31], 0; @!done bra again; }\n"
MEET = "barrier.cluster.arrive; barrier.cluster.wait;\n"
COMPLETES = "mbarrier::complete_tx::bytes"


@cache
def _assemble(text, gpu):
    command = [
        oracles.from_cuda_wheel("bin/ptxas"),
        f"-arch=sm_{gpu}",
        "-O0",
        "-o",
        os.devnull,
        "-",
    ]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def run(body, gpu="90a", data=None, grid=1, block=32, cluster=None):
    """Each thread's %out. The kernel may change `data` too."""
    kernel = ptx.kernel_text(START + body, SHARED)
    if cluster:
        kernel = kernel.replace(")\n{", f")\n.reqnctapercluster {cluster}\n{{", 1)
    text = f".version 8.8\n.target sm_{gpu}\n.address_size 64\n{kernel}"
    _assemble(text, gpu)
    results = np.zeros(grid * block, np.uint32)
    data = np.zeros(1024, np.uint32) if data is None else data
    sw.load(text.encode())["test"].launch(grid, block, results, data, timeout=30)
    return results


def expecting(size):
    return f"@%p7 mbarrier.arrive.expect_tx.shared.b64 _, [%r31], {size};\n"


def staged(size):
    """Copies so many bytes from %data to `tile`, and waits for them."""
    copy = (
        f"@%p7 cp.async.bulk.shared::cluster.global.{COMPLETES} [%r30], [%data], {size}, [%r31];\n"
    )
    return BARRIER + expecting(size) + copy + WAIT


def registers(count, name="%v"):
    return "{" + ", ".join(f"{name}{i}" for i in range(count)) + "}"


def stored(count, offset):
    """Each thread's %v0 and on, side by side at this offset of %data."""
    start = f"mad.wide.u32 %d9, %t, {4 * count}, %data;\n"
    return start + "".join(f"st.global.b32 [%d9+{offset + 4 * i}], %v{i};\n" for i in range(count))


def loaded(count, offset, name="%v"):
    start = f"mad.wide.u32 %d9, %t, {4 * count}, %data;\n"
    return start + "".join(
        f"ld.global.b32 {name}{i}, [%d9+{offset + 4 * i}];\n" for i in range(count)
    )


def swizzled(addresses, span):
    """As in the specification's tables: each line of 128 bytes has its 16-byte cells permuted."""
    return addresses ^ (addresses // 128 % (span // 16) * 16)


@pytest.fixture(params=["interpreter", "compiled"])
def tier(request, monkeypatch):
    monkeypatch.setenv("SOFTWARP_TIER", request.param)
