"""A product is added unrounded exactly where ptxas does that.

Its machine code is only compared, as bytes, with what it makes when told not to fuse.
"""

import io
import re
import subprocess

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile
from support import oracles

import softwarp as sw

# The products a * b and e * f are inexact, and c cancels all of a * b but its rounding error.
BODIES = {
    "add": "mul.T p, a, b; add.T d, p, c;",
    "add, second": "mul.T p, a, b; add.T d, c, p;",
    "sub": "mul.T p, a, b; sub.T d, p, n;",
    "sub, second": "mul.T p, a, b; sub.T d, n, p;",
    "rounded mul": "mul.rn.T p, a, b; add.T d, p, c;",
    "rounded add": "mul.T p, a, b; add.rn.T d, p, c;",
    "through neg": "mul.T p, a, b; neg.T q, p; add.T d, q, n;",
    "through abs": "mul.T p, a, b; abs.T q, p; add.T d, q, c;",
    "through mov": "mul.T p, a, b; mov.B q, p; add.T d, q, c;",
    "also stored": "mul.T p, a, b; st.global.B [out+8], p; add.T d, p, c;",
    "stored later": "mul.T p, a, b; add.T d, p, c; st.global.B [out+8], p;",
    "also multiplied": "mul.T p, a, b; add.T d, p, c; mul.T q, p, e; st.global.B [out+8], q;",
    "also compared": "mul.T p, a, b; add.T d, p, c; setp.gt.T t, p, e; @t st.global.B [out+8], e;",
    "also an addend": "mul.T p, a, b; add.T d, p, c; fma.rn.T q, e, f, p; st.global.B [out+8], q;",
    "two adds": "mul.T p, a, b; add.T d, p, c; sub.T q, n, p; st.global.B [out+8], q;",
    "five adds": "mul.T p, a, b; add.T d, p, c; add.T q, p, a; add.T q, q, p; add.T q, q, p; add.T q, q, p; st.global.B [out+8], q;",
    "two products": "mul.T p, a, b; mul.T q, e, f; add.T d, p, q;",
    "two products, swapped": "mul.T p, a, b; mul.T q, e, f; add.T d, q, p;",
    "two products, sub": "mul.T p, a, b; mul.T q, g, f; sub.T d, p, q;",
    "two products, sub, swapped": "mul.T p, a, b; mul.T q, g, f; sub.T d, q, p;",
    "two products, first stored": "mul.T p, a, b; mul.T q, e, f; add.T d, p, q; st.global.B [out+8], p;",
    "two products, first added twice": "mul.T p, a, b; mul.T q, e, f; add.T d, p, q; add.T q, p, c; st.global.B [out+8], q;",
    "equal products": "mul.T p, a, b; mul.T q, a, b; sub.T d, p, q;",
    "one product twice": "mul.T p, a, b; sub.T d, p, p;",
    "operand overwritten": "mul.T p, a, b; mov.B a, e; st.global.B [out+8], a; add.T d, p, c;",
    "register reused": "mul.T p, a, b; add.T p, p, c; mov.B d, p;",
    "after a store": "mul.T p, a, b; st.volatile.global.B [out+8], e; add.T d, p, c;",
    "after a barrier": "mul.T p, a, b; bar.sync 0; add.T d, p, c;",
    "guarded add": "mul.T p, a, b; @yes add.T d, p, c;",
    "guarded mul": "mov.B p, e; @yes mul.T p, a, b; add.T d, p, c;",
    "both guarded": "@yes mul.T p, a, b; @yes add.T d, p, c;",
    "selected": "mul.T p, a, b; selp.B q, p, e, yes; add.T d, q, c;",
    "in a branch": "mul.T p, a, b; @!yes bra END; add.T d, p, c; END:",
    "in a long branch": "mul.T p, a, b; @!yes bra END; LONG add.T d, p, c; END:",
    "after a long branch": "mul.T p, a, b; @!yes bra END; LONG END: add.T d, p, c;",
    "after a loop": "mul.T p, a, b; LONG add.T d, p, c;",
    "in a loop": "mul.T p, a, b; mov.B d, c; AGAIN: add.T d, p, d; sub.s32 i, i, 1; setp.gt.s32 t, i, 0; @t bra AGAIN;",
    "from a loop": "AGAIN: ld.volatile.global.B a, [in]; mul.T p, a, b; sub.s32 i, i, 1; setp.gt.s32 t, i, 0; @t bra AGAIN; add.T d, p, c;",
}
SINGLE_ONLY = {
    "both flush": "mul.ftz.T p, a, b; add.ftz.T d, p, c;",
    "mul flushes": "mul.ftz.T p, a, b; add.T d, p, c;",
    "add flushes": "mul.T p, a, b; add.ftz.T d, p, c;",
    "add saturates": "mul.T p, a, b; add.sat.T d, p, c;",
    "mul saturates": "mul.sat.T p, a, b; add.T d, p, c;",
    "constant factor": "mul.T p, a, 0f3F000800; add.T d, p, c;",
    "constant addend": "mul.T p, a, b; add.T d, p, 0fBF001000;",
    "both constant": "mul.T p, a, 0f3F000800; add.T d, p, 0fBF001000;",
    "all constant": "mul.T p, 0f3F800800, 0f3F000800; add.T d, p, 0fBF001000;",
}
LONG = "WAIT: atom.global.add.u32 j, [out+16], 1; setp.lt.u32 t, j, 2; @t bra WAIT;"
TYPES = {"f32": (np.float32, 12), "f64": (np.float64, 27), "f16": (np.float16, 6)}


def kernel(body, type_):
    bits = f"b{type_[1:]}"
    loads = " ".join(f"ld.global.B {name}, [in+{8 * i}];" for i, name in enumerate("abcnefg"))
    text = f"""{loads} mov.B d, a; mov.u32 i, %ntid.x; setp.eq.u32 yes, i, 1;
        {body.replace("LONG", LONG)}
        st.global.B [out], d;"""
    return f""".version 8.0
    .target sm_80
    .address_size 64
    .visible .entry k(.param .u64 given, .param .u64 taken) {{
        .reg .{bits} a, b, c, d, e, f, g, n, p, q; .reg .b64 in, out; .reg .b32 i, j; .reg .pred t, yes;
        ld.param.u64 in, [given]; ld.param.u64 out, [taken];
        {text.replace(".T ", f".{type_} ").replace(".B ", f".{bits} ")}
        ret;
    }}"""


def ptxas_fuses(text, tmp_path):
    def machine_code(*flags):
        command = [oracles.from_cuda_wheel("bin/ptxas"), "-arch=sm_80", *flags, "-o", tmp_path / "k", "-"]  # fmt: skip
        subprocess.run(command, input=text.encode(), check=True)
        return ELFFile(io.BytesIO((tmp_path / "k").read_bytes())).get_section_by_name(".text.k").data()  # fmt: skip

    return machine_code() != machine_code("--fmad=false")


def result(text, type_):
    dtype, half_of_the_bits = TYPES[type_]
    small = 2.0**-half_of_the_bits
    a, other, rounded = 1 + small, 1 + 3 * small, 0.5 + small
    given, taken = np.zeros((7, 8), np.uint8), np.zeros(3, np.uint64)
    given.view(dtype)[:, 0] = [a, a / 2, -rounded, rounded, -other, other / 2, other]
    sw.load(text.encode())["k"].launch(1, 1, given, taken, timeout=20)
    return taken[:2].tolist()


@pytest.mark.parametrize(
    ("type_", "name"),
    [("f32", name) for name in BODIES | SINGLE_ONLY]
    + [(type_, name) for type_ in ("f64", "f16") for name in ("add", "also stored", "rounded mul")],
)
def test_a_product_is_fused_where_ptxas_fuses_it(type_, name, tmp_path):
    text = kernel((BODIES | SINGLE_ONLY)[name], type_)
    rounded = re.sub(r"\bmul\.(?!rn)", "mul.rn.", text)
    assert (result(text, type_) != result(rounded, type_)) == ptxas_fuses(text, tmp_path)


@pytest.mark.parametrize("flags", [[], ["-fmad=false"]])
def test_source_is_fused_unless_that_is_turned_off(flags):
    module = sw.compile("__global__ void k(float *x) { x[0] = x[0] * x[1] + x[2]; }", options=flags)
    values = np.float32([1 + 2**-12, 1 + 2**-12, -1 - 2**-11])
    module["k"][1, 1](values)
    assert values[0] == (0 if flags else 2**-24)
