"""Wraps a few lines of PTX into a kernel, so that a test shows only what it is about."""

import math
import os
import subprocess
import sys
import textwrap

import numpy as np

import softwarp as sw

HEADER = ".version 8.5\n.target sm_89\n.address_size 64\n"


def kernel_text(body, declarations="", name="test"):
    """The body gets %t, the thread's index in the grid, and leaves its result in %out.

    %results and %data point at the kernel's two arrays. %r, %d, %h, %f, %fd and %p are free.
    """
    return f"""{declarations}
.visible .entry {name}(.param .u64 results, .param .u64 data)
{{
    .reg .b32 %t, %out, %r<32>; .reg .b64 %results, %data, %d<16>; .reg .b16 %h<8>;
    .reg .f32 %f<16>; .reg .f64 %fd<8>; .reg .pred %p<8>;
    ld.param.u64 %results, [results]; ld.param.u64 %data, [data];
    mov.u32 %t, %ctaid.x;
    mov.u32 %r0, %ntid.z; mov.u32 %r1, %tid.z; mad.lo.u32 %t, %t, %r0, %r1;
    mov.u32 %r0, %ntid.y; mov.u32 %r1, %tid.y; mad.lo.u32 %t, %t, %r0, %r1;
    mov.u32 %r0, %ntid.x; mov.u32 %r1, %tid.x; mad.lo.u32 %t, %t, %r0, %r1;
    mov.u32 %out, 0;
{body}
    mad.wide.u32 %d0, %t, 4, %results; st.global.u32 [%d0], %out;
    ret;
}}
"""


def load(body, declarations="", device=sw):
    return device.load((HEADER + kernel_text(body, declarations)).encode())["test"]


def run(body, declarations="", grid=1, block=32, data=None, shared=0, timeout=30, device=sw):
    """Each thread's %out. One that exits early leaves 0."""
    results = np.zeros(grid * math.prod(np.atleast_1d(block)), np.uint32)
    data = np.zeros(1024, np.uint32) if data is None else data
    load(body, declarations, device).launch(
        grid, block, results, data, shared=shared, timeout=timeout
    )
    return results


def python(script, wait=True, **settings):
    """Runs a script in a process of its own, with `sw`, `np` and this module's names at hand."""
    prelude = "import numpy as np, softwarp as sw\nfrom support.ptx import *\n"
    tests = os.path.dirname(os.path.dirname(__file__))
    process = subprocess.Popen(
        [sys.executable, "-c", prelude + textwrap.dedent(script)],
        env=os.environ | {"PYTHONPATH": tests} | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return output_of(process) if wait else process


def output_of(process, status=0):
    try:
        output = process.communicate(timeout=120)[0]
    finally:
        process.kill()
    assert process.returncode == status, output
    return output
