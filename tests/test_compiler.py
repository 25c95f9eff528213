"""The verifier, the printer, and what the optimisations are for."""

import re

import llvmlite.binding as llvm
import numpy as np
import pytest
from support import ptx
from support.kernel_files import CASES

import softwarp as sw
from softwarp.compiler.machine_code import compile_program
from softwarp.compiler.options import Compilation, Options, Target
from softwarp.ir import F32, I32, Builder, Const, Function, Op, Program, Reg
from softwarp.ir.verifier import InvalidIR, verify
from softwarp.ptx.module import Module
from softwarp.ptx.source import Source
from softwarp.ptx.translate import translate

ARM = Target("aarch64-unknown-linux-gnu", "neoverse-n1", "")


def compiled(body, declarations="", block=(64, 1, 1), stage="loop_over_warps"):
    module = Module([Source("test.ptx", ptx.HEADER + ptx.kernel_text(body, declarations))])
    options = Options(ARM, block, 1 << 20, print_after=frozenset([stage]), verify=True)
    compilation, printed = Compilation(translate(module, module.functions["test"]), options), []
    return compilation, compile_program(compilation, printed.append), "".join(printed)


@pytest.mark.parametrize(
    ("op", "dests", "args", "problem"),
    [
        (Op.ADD, [Reg(I32)], [Const(I32, 1), Const(F32, 0)], "do not fit"),
        (Op.MOV, [Reg(I32, vector=True)], [Const(I32, 1)], "a vector in per-thread code"),
        (Op.FENCE, [], [], "must be of type Fence, not NoneType"),
        (Op.POLL, [], [], "not allowed at this level"),
        (Op.EXIT, [], [], "only terminator"),
    ],
)
def test_the_verifier_rejects(op, dests, args, problem):
    b = Builder(Function("faulty"))
    b.emit(op, dests, args)
    b.end(Op.EXIT)
    with pytest.raises(InvalidIR, match=problem):
        verify(Program(b.function))


def test_the_ir_can_be_printed_after_any_pass_with_its_source(monkeypatch, capsys):
    monkeypatch.setenv("SOFTWARP_PRINT_AFTER", "input,vectorise_functions")
    ptx.run("popc.b32 %out, %t;")
    before, after = capsys.readouterr().err.split("; after vectorise")
    assert "per thread" in before and re.search(
        r":i32 = popcount .*; \d+: popc.b32 %out, %t;", before
    )
    assert "per warp" in after and re.search(
        r"; \d+: popc.b32 %out, %t;(\n.*){0,2}:<i32> = popcount", after
    )


@pytest.mark.parametrize(
    ("address", "operation"),
    [
        ("mov.u32 %r0, %ctaid.x;", "load_one"),
        ("mov.u32 %r0, %t;", "load_rows"),
        ("mul.lo.u32 %r0, %t, %t;", "gather"),
    ],
)
def test_a_load_takes_the_cheapest_form_for_its_address(address, operation):
    text = compiled(f"{address} mad.wide.u32 %d1, %r0, 4, %data; ld.global.u32 %out, [%d1];")[2]
    assert set(re.findall("load_one|load_rows|gather", text)) == {operation}


@pytest.mark.parametrize(
    ("body", "lanes", "scheduled"),
    [
        ("bar.sync 0;", 64, False),
        ("shfl.sync.bfly.b32 %out, %t, 1, 31, -1;", 32, False),
        ("bar.sync 1, 64;", 32, True),
        ("again: atom.global.exch.b32 %r0, [%data], 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra again;", 64, True),
    ],
)  # fmt: skip
def test_only_kernels_that_need_them_pay_for_true_warps_and_the_scheduler(body, lanes, scheduled):
    compilation = compiled(body)[0]
    assert (compilation.layout.lanes, bool(compilation.scheduling)) == (lanes, scheduled)


def test_every_case_compiles_for_arm():
    for case in CASES:
        code = compiled(case.body, case.declarations)[1]
        assert int.from_bytes(code[18:20], "little") == 183, case.name  # the ELF machine
        assert any(s.is_text() and s.size() for s in llvm.ObjectFileRef.from_data(code).sections())


@pytest.mark.parametrize("places", [1, 7, 5000])
@pytest.mark.parametrize("then", ["", "ld.global.u32 %out, [%d1];"])
def test_sums_are_complete_and_a_thread_sees_its_own(places, then):
    totals = np.zeros(places, np.uint32)
    body = f"rem.u32 %r2, %t, {places}; mad.wide.u32 %d1, %r2, 4, %data; red.global.add.u32 [%d1], 3; {then}"
    seen = ptx.run(body, grid=100, block=128, data=totals)
    np.testing.assert_array_equal(totals, 3 * np.bincount(np.arange(12800) % places))
    assert not then or (seen >= 3 * (1 + np.arange(12800) % 128 // 64 * (places == 1))).all()


def test_a_table_of_two_rows():
    body = "and.b32 %r2, %t, 2; mul.wide.u32 %d1, %r2, 8; mov.u64 %d2, table; add.u64 %d1, %d2, %d1; ld.global.u32 %out, [%d1+4];"
    found = ptx.run(body, ".global .u32 table[6] = {1, 2, 3, 4, 5, 6};")
    assert found.tolist() == [2, 2, 6, 6] * 8


@pytest.mark.parametrize(("block", "rows"), [(64, 101), (5, 13)])
def test_threads_that_walk_their_own_rows(block, rows):
    source = """__global__ void walk(const float2 *a, const char *b, float *sums, int rows, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < rows)
            for (int j = 0; j < n; j++)
                sums[i] += a[(long)i * n + j].x * a[(long)i * n + j].y + b[i * n + j];
    }"""
    random = np.random.default_rng(0)
    a = random.integers(-9, 9, (rows, 37, 2)).astype(np.float32)
    b, sums = random.integers(0, 99, (rows, 37), np.int8), np.zeros(rows, np.float32)
    sw.compile(source)["walk"][-(-rows // block), block](a, b, sums, rows, 37)
    assert sums.tolist() == (a.prod(-1) + b).sum(-1).tolist()
