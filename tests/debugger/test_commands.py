"""The prompt's commands. The expected values are worked out from kernels.cu."""

import re
import sys
from pathlib import Path

import pytest

from debugger.driving import LINES, SOURCE, at, batch, converse

pytestmark = pytest.mark.xdist_group("debugger")


@pytest.fixture(params=["clang", "nvcc"])
def program(request):
    return (
        [SOURCE, "--"] if request.param == "clang" else ["--", request.getfixturevalue("from_nvcc")]
    )


def shows(name):
    return rf"^{LINES[name]}\t.*// {name}$"


def prints(expression, value):
    return f"print {expression}", rf"^\$\d+ = {re.escape(value)}$"


def test_values(program):
    converse(
        [
            (f"break {at('stores')} if blockIdx.x == 1 && threadIdx.x == 5", "^Breakpoint 1 at"),
            ("run", r"block \(1,0,0\), thread \(5,0,0\)", shows("stores")),
            ("print sum", r"^\$1 = 10$"),
            prints("$1 * 2 + mirrored", str(20 + 2 * (16 * 58 + 6))),
            prints("given", "{<Base> = {tag = -2}, mass = 1.5, cell = {3, 4}, low = 5, high = -6}"),
            prints("own.tag + own.cell[1] * own.mass", "4"),
            prints("x[t]@3", "{5, 6, 7}"),
            prints("*(x + 9) - (&x[7] - x)", "2"),
            prints("tile[0]@2", "{12, 44}"),
            prints("weights", "{0.5, 0.25}"),
            prints("counter / 2 + counter / 2.0f", "6.5"),
            prints("(Colour)4", "BLUE"),
            prints("(unsigned char)-1", "255 '\\xff'"),
            prints("-1 < 1u || t % 4 >= 2 ? 'a' : 1ull << 40", "1099511627776"),
            prints("sizeof(Particle)", "20"),
            prints("blockDim", "{x = 64, y = 1, z = 1}"),
            ("print/x -sum", "= 0xfffffff6$"),
            ("x/2dw x + 3", r": \{3, 4\}$"),
            ("info locals", "^t = 5$", "^mirrored = 1868$"),
            ("lanes sum", r"^ +4 +\(4,0,0\) +70$", r"^\* +5 +\(5,0,0\) +10$"),
            ("who-wrote tile[40]", rf"{at('fills')} by block \(1,0,0\), thread \(40,0,0\)"),
            ("who-wrote x", "^No store"),
            ("print *(int *)8", "cannot access memory at address 0x8"),
            ("print x[1 << 30]", "cannot access memory"),
            ("print tile[-99999]", "cannot access memory"),
            ("print 1 / (t - 5)", "division by zero"),
            ("print nothing", "No symbol"),
            ("print t = 3", "cannot assign"),
            ("print ((", "syntax error"),
            ("print " + "-(" * 400 + "t" + ")" * 400, "syntax error|nested too deeply|at most"),
            ("frobnicate", "Undefined command"),
            ("list", shows("odd")),
            ("disassemble", r"^=> \d+:\t"),
            ("info registers", r"^%rd?\d+ +0x"),
            ("continue", "__brkpt", r"thread \(9,0,0\)", shows("breaks")),
            ("who-wrote data[69]", rf"{at('stores')} by block \(1,0,0\), thread \(5,0,0\), in launch 1"),
            ("continue", "exited normally"),
            ("print t", "not being run"),
        ],
        *program,
    )  # fmt: skip


def test_steps_and_frames(program):
    converse(
        [
            ("break tour if threadIdx.x == 33 && blockIdx.x == 0",),
            ("run", shows("first")),
            ("next 2", shows("loop")),
            ("next", shows("body")),
            (f"break {at('fills')}",),
            ("continue", r"thread \(32,0,0\)", shows("fills")),
            ("cuda thread 33", r"thread \(33,0,0\)"),
            ("step", r"twice \(value=534\)", shows("in_twice")),
            ("backtrace", r"^#0  twice ", rf"^#1  tour .* at {at('fills')}$"),
            ("finish", r"^tour \("),
            (f"break {at('bottom')}",),
            ("delete 1 2",),
            ("info cuda threads", rf"\(0,0,0\) +\(31,0,0\) +32 +{at('barrier')} +waits at"),
            ("continue", r"thread \(1,0,0\)", shows("bottom")),
            ("backtrace", r"^#3  triangle \(n=3, colour=BLUE\)", rf"^#4  tour .* at {at('odd')}$"),
            ("lanes n", r"\(2,0,0\) +<not in scope> +at kernels.cu:", r"\(3,0,0\) +0$"),
            ("up 2", shows("recurses")),
            prints("n", "2"),
            ("down", "n=1"),
            ("finish", r"^triangle \(n=2"),
            ("delete",),
            ("watch counter", "^Watchpoint 4"),
            ("up 2", r"^#2  tour"),
            ("watch out[67]",),
            ("continue", "^Old value = 0$", "^New value = 1941$", r"block \(1,0,0\), thread \(3,0,0\)"),
        ],
        *program,
    )  # fmt: skip


def test_other_warps_wait_while_one_thread_is_followed():
    converse(
        [
            (f"break {at('fills')}",),
            ("run", r"block \(0,0,0\), thread \(0,0,0\)"),
            ("cuda block 1 thread 40", r"block \(1,0,0\), thread \(40,0,0\)", shows("fills")),
            prints("sum", "646"),
            ("cuda block 0 thread 2", shows("fills")),
            prints("tile[2]", "0"),
            ("next", shows("barrier")),
            ("next", shows("reads")),
            ("next",),
            prints("mirrored", str(2 * (16 * 61 + 6))),
            ("cuda thread 64", "there is no thread 64"),
            ("delete",),
            ("continue", "__brkpt"),
            ("who-wrote data[127]", r"block \(1,0,0\), thread \(63,0,0\)"),
            prints("data[127]", "21"),
        ],
        SOURCE,
    )


@pytest.mark.parametrize(
    ("flaw", "cause", "thread"),
    [
        ("wild", "an illegal address", 101),
        ("misaligned", "misaligned", 70),
        ("asserts", "t != 77", 77),
        ("deadlock", "deadlock", 32),
    ],
)
def test_a_fault_stops_in_its_thread(flaw, cause, thread):
    line = shows("stuck" if flaw == "deadlock" else flaw)
    script = [("run", cause, line), prints("t", str(thread)), ("continue", "exited with code 1")]
    converse(script, SOURCE, "--", flaw)


def test_a_finding_stops_once():
    script = [
        ("run", "out-of-bounds", r"block \(1,0,0\), thread \(63,0,0\)", shows("overruns")),
        prints("t", "127"),
        ("continue", r"\A(?![\s\S]*out-of-bounds)[\s\S]*exited"),
    ]
    converse(script, "--check", SOURCE, "--", "overruns")


def test_the_last_thread_of_many_and_a_second_run():
    commands = [f"break {at('adds')} if i == n - 1", "run", "print &b[i]", "run", "print &b[i]"]
    _, stop, first, again, second = batch(commands, SOURCE, "--", 100_000)
    assert "block (390,0,0), thread (159,0,0)" in stop
    assert (stop, first[2:]) == (again, second[2:])


def test_breakpoints_that_cannot_work_say_so():
    script = [
        ("break 1 if", "needs a condition"),
        ("break tour if t ==", "syntax error"),
        ("break elsewhere.cu:3",),
        ("break tour if missing",),
        ("run", 'breakpoint 2: No symbol "missing"'),
        ("delete 2",),
        ("continue 2", "No kernel that ran has code for breakpoint 1"),
    ]
    converse(script, SOURCE)


LAUNCH = """
import numpy as np, softwarp as sw
x = np.arange(100, dtype=np.float32)
{module}["vector_add"].launch(2, 64, x, x, total := np.zeros_like(x), np.int32(100))
assert (total == 2 * x).all()
"""
BESIDE = Path(__file__).parents[2] / "benchmarks/hsail"


def test_hsail_has_lines_registers_and_memory():
    script = [
        ("break vector_add.hsail:17 if $s0 == 70",),
        ("run", r"block \(1,0,0\), thread \(6,0,0\)", r"^17\t\tadd_f32"),
        prints("*(float *)$d1", "70"),
        ("stepi",),
        ("print/x $s2", "= 0x430c0000$"),
        ("print total", "without debugging information"),
        ("continue", "exited normally"),
    ]
    module = f"sw.load({str(BESIDE / 'vector_add.hsail')!r})"
    converse(script, "--", sys.executable, "-c", LAUNCH.format(module=module))


def test_gcn3_has_lines_and_registers():
    script = [
        ("break vector_add if blockIdx.x == 1 && threadIdx.x == 6",),
        ("run", r"block \(1,0,0\), thread \(6,0,0\)", "vector_add"),
        prints("$v0", "6"),
        ("lanes $v0", r"^ +63 +\(63,0,0\) +63$"),
        ("next", r"^\d+\t.*(blockIdx|if \()"),
        ("disassemble", r"^=> 0x[0-9a-f]+:\t[sv]_", "flat_store_dword"),
        ("continue", "exited normally"),
    ]
    module = f"sw.compile(open({str(BESIDE / 'vector_add.cu')!r}).read(), 'gcn3')"
    converse(script, "--", sys.executable, "-c", LAUNCH.format(module=module))


def client(name):
    return Path(sys.prefix, "clients", name, "bin/python")


@pytest.mark.heavy
def test_numba_has_variables():
    script = [
        ("break with_numba.py:14 if i == 37",),
        ("run", r"^14\t    out\[i\] = scaled"),
        prints("total", "111"),
        prints("scaled", "277.5"),
        prints("out.shape[0] + (&out[i] - out.data)", "101"),
        ("print x", "<optimized out>"),
        ("next",),
        ("continue", "exited normally"),
    ]
    converse(script, "--", client("numba"), SOURCE.with_name("with_numba.py"))


@pytest.mark.heavy
def test_triton_has_python_lines():
    script = [
        ("break with_triton.py:11 if blockIdx.x == 2",),
        ("run", r"block \(2,0,0\)", r"^11\t    total = tl.sum"),
        ("next", r"^12\t"),
        ("info registers", r"^%r\d+ +0x"),
        ("delete",),
        ("continue", "exited normally"),
    ]
    converse(script, "--", client("torch"), SOURCE.with_name("with_triton.py"))
