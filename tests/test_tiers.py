"""The interpreter and compiled code give the same, and a kernel moves from one to the other unseen."""

import os
import pty
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conformance.suite import CASES, judge
from random_kernels.judge import differences_between_tiers, kernels_for
from support import ptx
from tools import cases

import softwarp as sw
from softwarp.abi.requests import Compile, Encode
from softwarp.errors import CompileError
from softwarp.loading import binary, cache

# Each thread takes as many rounds as the first word of the data says.
LOOP = """ld.global.u32 %r2, [%data];
top: mad.lo.u32 %out, %out, 3, %t; sub.u32 %r2, %r2, 1; setp.ne.u32 %p1, %r2, 0; @%p1 bra top;"""
COUNT_START = "red.global.add.u32 [%data+4], 1;"


@pytest.fixture(autouse=True)
def _as_users_run(monkeypatch):
    monkeypatch.setenv("SOFTWARP_TIER", "auto")


def unseen(body):
    """No cache has it."""
    return ptx.load(f"{body} // {os.urandom(8).hex()}")


def builds(kernel):
    return [type(tier.build) for code in kernel._loaded._variants.values() for tier in code.tiers]


def run_loop(kernel, rounds, blocks=1):
    """Gives the second word of the data."""
    out, data = np.zeros(32 * blocks, np.uint32), np.array([rounds, 0], np.uint32)
    kernel[blocks, 32](out, data)
    assert out.tolist() == [t * (pow(3, rounds, 2**33) - 1) // 2 % 2**32 for t in range(out.size)]
    return data[1]


@pytest.mark.parametrize("part", range(4))
def test_the_conformance_cases_in_the_interpreter(part, monkeypatch):
    monkeypatch.setenv("SOFTWARP_TIER", "interpreter")
    assert [line for case in CASES[part::4] for line in judge(case, sw.device()).differences] == []


@pytest.mark.parametrize("producer", ["nvrtc", "gcn3"])
def test_random_kernels_give_the_same_bits_findings_and_counters(producer):
    assert differences_between_tiers(kernels_for(producer, 700, 2, optimised=True), producer) == []


@pytest.mark.heavy
@pytest.mark.parametrize("producer", ["ptx", "gcn3"])
def test_faulty_kernels_give_the_same_reports(producer, monkeypatch):
    def reports(tier):
        monkeypatch.setenv("SOFTWARP_TIER", tier)
        cases.module.cache_clear()
        fitting = (c for c in cases.cases("faults.cu") if c.options.get("only") in (None, producer))
        return [
            re.sub("0x[0-9a-f]+", "", str(cases.check(c, producer, faulty=True))) for c in fitting
        ]

    assert reports("interpreter") == reports("compiled")


def test_brief_launches_of_any_shape_share_one_bytecode_and_are_not_compiled():
    kernel, out = unseen("mov.u32 %out, %t;"), np.zeros(256, np.uint32)
    for threads in range(16, 257, 16):
        kernel[1, threads](out, out.copy())
        assert out[:threads].tolist() == [*range(threads)]
    assert builds(kernel) == [Encode] * 16
    assert len(kernel._loaded._bytecode) == 1


def test_a_block_that_has_left_no_trace_starts_again_in_compiled_code():
    kernel = unseen(LOOP)
    run_loop(kernel, 400_000_000)
    assert builds(kernel) == [Encode, Compile]


def test_no_block_with_effects_runs_twice_when_a_launch_changes_tier():
    kernel = unseen(COUNT_START + LOOP)
    assert run_loop(kernel, 300_000, blocks=3000) == 3000 * 32
    assert builds(kernel) == [Encode, Compile]


def test_blocks_that_wait_for_each_other_outlast_the_compiler():
    wait = (
        "again: ld.volatile.global.u32 %r3, [%data+4]; setp.lt.u32 %p2, %r3, 256; @%p2 bra again;"
    )
    assert run_loop(unseen(LOOP + COUNT_START + wait), 10_000_000, blocks=8) == 256


def test_a_warm_run_starts_in_compiled_code():
    body = f"{LOOP} // {os.urandom(8).hex()}"
    run_loop(ptx.load(body), 400_000_000)
    kernel = ptx.load(body)
    run_loop(kernel, 2)
    assert builds(kernel) == [Compile]


def test_a_kernel_that_cannot_be_compiled_stays_interpreted_and_says_so_once(monkeypatch, capfd):
    def code(self, build, *worker):
        if isinstance(build, Compile):
            raise CompileError("LLVM is out of order")
        return original(self, build)

    original, kernel = binary.Binary.code, unseen(LOOP)
    monkeypatch.setattr(binary.Binary, "code", code)
    for _ in range(2):
        run_loop(kernel, 20_000_000)
    assert re.fullmatch(
        "softwarp: `test` stays interpreted.*out of order\n", capfd.readouterr().err
    )


def stuck_compiler(folder):
    (folder / "llvmlite.py").write_text("import time; time.sleep(600)")
    return f"import os; os.environ['PYTHONPATH'] = {str(folder)!r}\n"


def test_a_program_ends_without_waiting_for_the_compiler(tmp_path):
    launch = f"print(run({LOOP!r} + '//{tmp_path.name}', data=np.uint32([20_000_000]))[0])"
    assert ptx.python(stuck_compiler(tmp_path) + launch) == "0\n"


def test_a_long_wait_shows_on_a_terminal(tmp_path):
    script = f"{stuck_compiler(tmp_path)}from support.ptx import *; run('//{tmp_path.name}')"
    terminal, its_end = pty.openpty()
    settings = os.environ | {"SOFTWARP_TIER": "compiled"}
    command, shown = [sys.executable, "-c", script], b""
    with subprocess.Popen(
        command, stderr=its_end, env=settings, cwd=Path(__file__).parent
    ) as program:
        os.close(its_end)
        while not re.search(rb"softwarp: compiling .*, \d+ s", shown):
            shown += os.read(terminal, 1000)
        program.kill()
    os.close(terminal)


def test_a_cache_from_another_cpu_and_folder_spares_all_but_machine_code(monkeypatch, tmp_path):
    def run_in(folder, tier):
        monkeypatch.setenv("SOFTWARP_CACHE", str(tmp_path / folder))
        monkeypatch.setenv("SOFTWARP_TIER", tier)
        assert ptx.run("mov.u32 %out, 7;")[0] == 7

    run_in("there", "interpreter"), run_in("there", "compiled")
    shutil.move(tmp_path / "there", tmp_path / "here")
    send, asked = binary._send, []
    monkeypatch.setattr(cache, "_cpu", lambda: b"another")
    monkeypatch.setattr(
        binary, "_send", lambda r, *a, **k: asked.append(type(r.question)) or send(r, *a, **k)
    )
    run_in("here", "auto")
    assert asked == []
    run_in("here", "compiled")
    assert asked == [Compile]
