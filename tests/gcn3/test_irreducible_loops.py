"""Loops with several entries, which Clang must not optimise for the target gcn3."""

import random
import re
import subprocess
from ast import literal_eval
from pathlib import Path

import numpy as np
import pytest
from random_kernels.generator import RandomKernel
from random_kernels.judge import disagreements
from support import oracles

import softwarp as sw
from softwarp.building.irreducible import functions_at_risk

TANGLE = """{
    if (t & 1) goto odd;
    even: t = t / 2 + 1; steps++;
    odd: t = t * 3 % 61; steps += 100;
    if (steps < 1000 && t % 5) goto even;
}"""
SOURCES = {
    "in a kernel": ("cuda", "", TANGLE),
    "in plain C": ("c", "", TANGLE),
    "inlined": ("cuda", f"__device__ void f(int &t, int &steps) {TANGLE}", "f(t, steps);"),
    "always inlined": (
        "cuda",
        f"__device__ __forceinline__ void f(int &t, int &steps) {TANGLE}",
        "f(t, steps);",
    ),
}


def steps_of(t):
    steps, begins_odd = 0, t & 1
    while True:
        if steps or not begins_odd:
            t, steps = t // 2 + 1, steps + 1
        t, steps = t * 3 % 61, steps + 100
        if not (steps < 1000 and t % 5):
            return steps


def test_the_kernels_that_optimising_gets_wrong():
    """Random kernels: two with such loops, and one in which LLVM loses the value of M0.

    The first line of each file has its grid, its block and its `n`.
    """
    texts = {path.stem: path.read_text() for path in Path(__file__).parent.glob("miscompiled/*.cu")}
    kernels = tuple(
        RandomKernel(name, text, *literal_eval(text.partition("\n")[0].removeprefix("// ")))
        for name, text in texts.items()
    )
    assert len(kernels) == 4 and disagreements(kernels, "gcn3") == []


@pytest.mark.parametrize("where", SOURCES)
def test_wherever_the_loop_is(where):
    language, helper, body = SOURCES[where]
    kernel = "__global__" if language == "cuda" else "__attribute__((kernel))"
    source = f"{helper} {kernel} void k(int *out) {{ int t = threadIdx.x, steps = 0; {body} out[threadIdx.x] = steps; }}"
    out = np.zeros(64, np.int32)
    sw.compile(source, "gcn3", language)["k"][1, 64](out)
    assert out.tolist() == [*map(steps_of, range(64))]


def test_they_are_those_in_which_llvm_finds_a_cycle_with_several_entries():
    rng, functions = random.Random(1), []
    for number in range(300):
        count = rng.randint(2, 9)
        blocks = "".join(
            f"b{i}: br i1 %c, label %b{i + 1}, label %b{rng.choice([i + 1, rng.randint(1, count)])}\n"
            for i in range(count)
        )
        functions.append(f"define void @f{number}(i1 %c) {{\n{blocks}b{count}: ret void\n}}\n")
    done = subprocess.run(
        [oracles.program("opt-19"), "-S", "-passes=print<cycles>"],
        input="".join(functions), text=True, capture_output=True, check=True,
    )  # fmt: skip
    reports = re.findall(r"for function: (\w+)\n((?: *depth.*\n)*)", done.stderr)
    expected = [name for name, cycles in reports if re.search(r"entries\(\w+ ", cycles)]
    assert 50 < len(expected) < 250
    assert functions_at_risk(done.stdout) == expected
