"""Odd but valid text loads. Anything else is a LoadError with its place and cause."""

import codecs
import contextlib
import random
from pathlib import Path

import numpy as np
import pytest
from support import oracles, ptx

import softwarp as sw

SAXPY = (Path(__file__).parents[1] / "examples/saxpy.ptx").read_text()
FIRST_LINE = (ptx.HEADER + ptx.kernel_text("@@")).partition("@@")[0].count("\n") + 1

ENCODINGS = {
    "CRLF": SAXPY.replace("\n", "\r\n").encode(),
    "BOM": codecs.BOM_UTF8 + SAXPY.encode(),
    "UTF-16": SAXPY.encode("utf-16"),
    "UTF-16 without a mark": SAXPY.encode("utf-16-be"),
    "closing NUL": SAXPY.encode() + b"\0",
    "Latin-1": ("// caf\xe9 { \n" + SAXPY).encode("latin-1"),
    "one line": " ".join(SAXPY.splitlines()[1:]).encode(),
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_encoding(name):
    y = np.ones(3, np.float32)
    sw.load(ENCODINGS[name])["saxpy"][1, 3](3, 2.0, y, y)
    assert y.tolist() == [3, 3, 3]


@pytest.mark.parametrize(
    ("body", "declarations"),
    [
        ("setp.eq.u32 %p0, 0, 1; selp.u32 %out, 7, 0, !%p0;", ""),
        ("mov.pred %p1, -1; @%p1 mov.u32 %out, 7;", ""),
        ("st.global.u32 [ %data + 0 ], { 7 }; ld.global.u32 { %out }, [%data];", ""),
        ("mov.b32 %r0, 0f40E00000; cvt.u32.f32.rzi %out, %r0;", ""),
        ("mov.u32 %out, (1 << 2) + (5 > 3 ? 0b11 : 017) - ~-1;", ""),
        ("{ .reg .u32 %out; mov.u32 %out, 1; } /* ; */ add.u32 %out, %out, 7;", ""),
        ("call nothing, (); call nothing; mov.u32 %out, 7;", ".func nothing() { ret; }"),
        ("mov.u32 %out, 7;", ".entry other(.param .u64 .ptr .align 1 x, .param .u64 .ptr .global y) { ret; }"),
        ("mov.u32 %out, 7;", ".section .debug_abbrev { .b8 1, 2\n.b32 .debug_str }"),
        (".loc 1 2 3\n.loc 1 4 5, function_name $name, inlined_at 1 2 3\nmov.u32 %out, 7;", '.file 1 "a;{.cu"'),
        (".reg .v2 .u32 %pair; mov.v2.u32 %pair, {1, 7}; mov.u32 %out, %pair.y;", ""),
    ],
)  # fmt: skip
def test_valid_but_unusual_text(body, declarations):
    assert ptx.run(body, declarations, block=1)[0] == 7


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("frobnicate.u32 %r0, %r1;", "`frobnicate.u32`: there is no such instruction"),
        ("wgmma.fence.sync.aligned;", "`wgmma.fence.sync.aligned` needs .* sm_90a"),
        ("add.u32.fancy %r0, %r1, 1;", "`.fancy` is unknown"),
        ("add.sat.u32 %r0, %r1, 1;", "`.sat` is unknown or not supported here"),
        ("add.u32 %r0, %r1;", "takes 3 operands, not 2"),
        ("add.u32 %r0, %r1, %d1;", "`%d1` is .b64, where .u32 is needed"),
        ("add.u32 %r0, %r1, %f1;", "`%f1` is .f32"),
        ("add.u32 %r0, %r1, %r32;", "`%r32` is not declared"),
        ("bra nowhere;", "`nowhere` is not declared"),
        ("add.u32 %r0, %r1 1;", "expected `,` or `;`"),
        ("mov.u32 %r0, 1 / 0;", "zero"),
        ("mov.u32 %r0, " + "9" * 5000 + ";", "limit"),
        ("mov.u32 %r0, " + "(" * 5000 + "1" + ")" * 5000 + ";", "limit"),
        ("{" * 5000 + "}" * 5000, "limit"),
        (".reg .u32 %many<99999999999>;", "limit"),
    ],
    ids=lambda text: text[:30],
)
def test_malformed_line(line, cause):
    with pytest.raises(sw.LoadError, match=f"<bytes>, line {FIRST_LINE}: .*{cause}"):
        ptx.load(line)


def test_a_kernel_that_cannot_run_leaves_the_others():
    broken = ptx.kernel_text("istypep.texref %p0, %d0;", name="broken")
    module = sw.load((ptx.HEADER + broken + ptx.kernel_text("mov.u32 %out, 7;")).encode())
    assert module.kernels == ["broken", "test"]
    with pytest.raises(sw.LoadError, match="istypep"):
        module["broken"]
    out = np.zeros(1, np.uint32)
    module["test"][1, 1](out, 0)
    assert out[0] == 7


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"int main() {}", "line 1: not PTX"),
        (bytes(range(256)), "line 1: not PTX"),
        (SAXPY[:-100].encode(), "cut short"),
        (b".version 99.0\n.target sm_80", "newer than"),
        (SAXPY.replace("size 64", "size 32").encode(), "address_size 64"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_foreign_or_damaged_file(content, cause, tmp_path):
    (tmp_path / "odd.ptx").write_bytes(content)
    with pytest.raises(sw.LoadError, match=rf"odd\.ptx.*{cause}"):
        sw.load(tmp_path / "odd.ptx")


def test_a_cubin_is_named_as_one():
    with pytest.raises(sw.LoadError, match=r"cubin.*nvcc -ptx"):
        sw.load(oracles.nvcc("__global__ void k() {}", output="-cubin"))


def test_what_is_no_file(tmp_path):
    with open(tmp_path / "huge", "wb") as sparse:
        sparse.truncate(2 << 30)
    causes = {
        tmp_path: "directory",
        "none": "No such file",
        5: "not int",
        SAXPY: "encode",
        tmp_path / "huge": "limit",
    }
    for source, cause in causes.items():
        with pytest.raises(sw.LoadError, match=cause):
            sw.load(source)


def test_damage_gives_only_load_errors():
    generator, loaded = random.Random(0), 0
    for _ in range(400):
        at = generator.randrange(len(SAXPY))
        damaged = (
            SAXPY[:at]
            + generator.choice(["", *'{}[]();,."%-@<0x'])
            + SAXPY[at + generator.choice([0, 1, 9]) :]
        )
        with contextlib.suppress(sw.LoadError):
            module = sw.load(damaged.encode())
            loaded += len([module[name] for name in module])
    assert 0 < loaded < 400
