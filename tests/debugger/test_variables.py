"""At a random line of a random kernel, the variables are those that the source has on the host."""

import ctypes
import os
import random
import re
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from random_kernels import judge
from support import oracles

from softwarp.clients.installation import environment, installed
from softwarp.debugger.program import Command
from softwarp.debugger.session import Session

KERNELS = int(os.environ.get("DEBUGGED_KERNELS", 4))
ON_HOST = """
#include <string>
static std::string told;
template <class... T> void tell(T... values) { ((told += std::to_string(+values) + " "), ...), told += "\\n"; }
extern "C" const char *what_was_told() { return told.c_str(); }
#define PROBE(thread, ...) if (gid == thread) tell(__VA_ARGS__)
"""
GID = "(((blockIdx.y * {0} + blockIdx.x) * {5} + threadIdx.z) * {4} + threadIdx.y) * {3} + threadIdx.x"
ON_DEVICE = '#define PROBE(...) asm volatile("pmevent 1;")\n'
LAUNCHING = """
import sys, softwarp as sw
from random_kernels import judge
module = sw.load("kernels.ptx") if sys.argv[1] == "nvcc" else sw.compile(open("kernels.cu").read(), options=["-fmad=false", "-w", "-G"])
for kernel in judge.kernels_for("nvcc", *map(int, sys.argv[2:])):
    module[kernel.name].launch(kernel.grid, kernel.block, *judge.arrays_for(kernel), kernel.n)
"""


def probed(kernel):
    """With the probe's thread, and the names of the variables."""
    chance, lines = random.Random(kernel.name), kernel.source.split("\n")
    first = lines.index("own[tid] = gid;")
    places = [
        i for i, line in enumerate(lines) if i > first and re.match(r"v\d|out\[|for |if ", line)
    ]
    names, thread = (
        ["tid", *sorted({*re.findall(r"\bv\d\b", kernel.source)})],
        chance.randrange(kernel.threads),
    )
    lines.insert(chance.choice(places), f"PROBE({thread}, {', '.join(names)});")
    return replace(kernel, source="\n".join(lines)), thread, names


@pytest.mark.parametrize("compiler", ["clang", "nvcc"])
def test_they_equal_the_hosts(compiler, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seeds = 7000 + 1000 * (compiler == "nvcc"), KERNELS
    kernels, threads, names = zip(*map(probed, judge.kernels_for("nvcc", *seeds)), strict=True)
    host = oracles.host_library(
        ON_HOST + judge.source_of("host", kernels), "-std=c++17", "-fno-strict-aliasing"
    )
    for kernel in kernels:
        judge.run_on_host(host, kernel)
    host.what_was_told.restype = ctypes.c_char_p
    expected = [line.split() for line in host.what_was_told().decode().splitlines()]

    source = ON_DEVICE + judge.source_of("device", kernels)
    (tmp_path / "kernels.cu").write_text(source)
    if compiler == "nvcc":
        oracles.run(
            [oracles.from_cuda_wheel("bin/nvcc"), "-ptx", "-G", "-w", "-fmad=false", "kernels.cu"]
        )
    lines = [n for n, line in enumerate(source.split("\n"), 1) if line.startswith("PROBE")]
    words, seen = [sys.executable, "-c", LAUNCHING, compiler, *map(str, seeds)], []
    with installed() as folder, closing(Session(None)) as session:
        paths = {"PYTHONPATH": os.path.dirname(os.path.dirname(__file__))}
        session.command = Command(sys.executable, words, environment(folder) | paths, {})
        for line, thread, kernel in zip(lines, threads, kernels, strict=True):
            place = f"{'kernels.cu' if compiler == 'nvcc' else '<source>'}:{line}"
            session.add_breakpoint(place, f"{GID.format(*kernel.grid, *kernel.block)} == {thread}")
        session.start()
        while (event := session.resume()).reason is not None:
            assert "Error" not in event.message
            if session.focus.frame.spot.line not in lines:  # the probe was in dead code
                continue
            values = map(session.focus.value, names[event.numbers[0] - 1])
            seen.append([session.focus.text(value).partition(" '")[0] for value in values])
    assert event.numbers == (0,) and len(seen) == len(expected) > 0
    pairs = [pair for both in zip(seen, expected, strict=True) for pair in zip(*both, strict=True)]
    known = [pair for pair in pairs if not pair[0].startswith("<")]
    print(f"{len(known)} of {len(pairs)} values are known")
    assert [shown for shown, _ in known] == [wanted for _, wanted in known]
    # nvcc keeps variables in registers, and does not always say in which.
    assert len(known) >= len(pairs) * (0.7 if compiler == "nvcc" else 1)
