"""What a module's version, target and sizes allow, as the real ptxas has it."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

import pytest
from conformance.suite import CASES
from support import oracles
from support.ptx import HEADER

import softwarp as sw
from softwarp.ptx import features, validity

VERSIONS = "3.1 4.0 4.1 4.2 4.3 5.0 6.0 6.1 6.2 6.3 6.4 6.5 7.0 7.1 7.2 7.3 7.4 7.5 7.6 7.7 7.8 8.0 8.1 8.2 8.3 8.4 8.5 8.6 8.7 8.8"  # fmt: skip
TARGETS = (30, 32, 50, 52, 53, 60, 61, 70, 72, 75, 80, 86, 89, 90)
KERNEL = ".entry k() { ret; }"


def ptxas(text, architecture=90):
    command = [oracles.from_cuda_wheel("bin/ptxas"), f"-arch=sm_{architecture}", "-o", os.devnull, "-"]  # fmt: skip
    return subprocess.run(command, input=text, capture_output=True, text=True)


def header(version, architecture):
    return f".version {version}\n.target sm_{architecture}\n.address_size 64\n"


@cache
def every_form():
    """Kernels with one statement on each line. The last line is wrong, so that none is compiled."""
    bodies = [
        case.ptx().removeprefix(HEADER) for case in CASES if not hasattr(case, "is_specified")
    ]
    kernels = [body.replace(".entry test", f".entry k{i}") for i, body in enumerate(bodies)]
    registers = ".reg .b32 r, r<8>; .reg .b64 d, d<4>; .reg .b16 h, h<4>; .reg .pred p;"
    rest = Path(__file__).with_name("forms.ptx").read_text()
    kernels.append(f".entry k(.param .b64 argument) {{ {registers}\n{rest} not.b64 r, r; }}")
    return "\n".join(kernels).replace("; ", ";\n")


def as_pair(version):
    return tuple(map(int, version.split(".")))


def newest_target(version):
    return max(n for n in TARGETS if features.first_version_with(n) <= as_pair(version))


@pytest.mark.parametrize(
    ("version", "architecture"),
    dict.fromkeys([(v, newest_target(v)) for v in VERSIONS.split()] + [("8.0", 89)] + [("8.8", n) for n in TARGETS]),
)  # fmt: skip
def test_each_form_is_refused_where_ptxas_refuses_it(version, architecture):
    text = header(version, architecture) + every_form()
    lines, said = text.split("\n"), ptxas(text).stderr
    theirs = {int(n) for n in re.findall(r"line (\d+); error", said)} - {len(lines) - 1}
    assert f"line {len(lines) - 1}; error" in said, said[-500:]
    ours = {
        number
        for number, line in enumerate(lines, 1)
        for form in validity.forms_in(line)
        if features.problem_with(form, as_pair(version), architecture)
    }
    theirs = {n for n in theirs if ".reg .b128" not in lines[n - 1]}  # its uses are what we refuse
    assert {(lines[n - 1], n in ours) for n in ours ^ theirs} == set()


@pytest.mark.parametrize("architecture", [*TARGETS[1:], 37, 62, 87, 88, 100, 103, 110, 120, 121])
def test_each_target_needs_the_version_that_ptxas_wants(architecture):
    said = ptxas(header("3.1", architecture) + KERNEL, 121).stderr
    first = ".".join(map(str, features.first_version_with(architecture)))
    before = VERSIONS.split()[[*VERSIONS.split(), "9.0"].index(first) - 1]
    assert "does not support .target" in said
    assert "does not support .target" in ptxas(header(before, architecture) + KERNEL, 121).stderr
    assert "does not support .target" not in ptxas(header(first, architecture) + KERNEL, 121).stderr
    with pytest.raises(sw.LoadError, match=f"line 2: sm_{architecture} needs PTX {first}"):
        sw.load(header(before, architecture).encode())


def shared(*sizes, in_callee=0):
    use = "{{ .reg .b32 r; mov.u32 r, {}; st.volatile.shared.b32 [r], r; }}".format
    own = " ".join(f".shared .b8 s{i}[{size}]; {use(f's{i}')}" for i, size in enumerate(sizes))
    return (
        f".shared .align 4 .b32 common[{in_callee // 4 or 1}]; .func f() {{ {use('common')} ret; }}"
        f".entry small() {{ ret; }} .entry k() {{ {own} {'call f;' * bool(in_callee)} ret; }}"
    )


@pytest.mark.parametrize(
    ("version", "text", "complaint"),
    [
        ("8.0", shared(49152), None),
        ("8.0", shared(49156), "`k` has 49,156 bytes of static shared memory"),
        ("8.0", shared(32768, 16388), "49,156 bytes of static shared"),
        ("8.0", shared(32768, in_callee=16384), None),
        ("8.0", shared(32768, in_callee=16388), "49,156 bytes of static shared"),
        ("8.0", shared(4) + ".shared .b8 unused[99999];", None),
        ("8.0", ".const .b8 a[32768]; .const .b32 b[8192];", None),
        ("8.0", ".const .b8 a[32768]; .const .b32 b[8193];", "`b` the constants take 65,540"),
        ("8.0", ".entry k(.param .b8 p[4352]) { ret; }", None),
        ("8.0", ".entry k(.param .b8 p[4350], .param .b32 q) { ret; }", "take 4,356 bytes"),
        ("8.0", ".entry k(.param .b8 p[0x1101]) { ret; }", "take 4,353 bytes"),
        ("8.1", ".entry k(.param .b8 p[32764]) { ret; }", None),
        ("8.1", ".entry k(.param .b64 p[4096]) { ret; }", "the limit is 32,764"),
        ("8.0", "// elect.sync\n/* wgmma.fence */ .file 1 \"elect.sync\"", None),
        ("8.0", ".entry k() { .reg .b32 r; \n max.xorsign.abs.f32 r, r, r; }", "line 5: `max.xorsign.abs.f32` needs sm_86"),
    ],
)  # fmt: skip
def test_a_module_loads_only_if_ptxas_takes_it(version, text, complaint):
    text = header(version, 80) + text
    assert bool(ptxas(text, 80).returncode) == bool(complaint)
    if complaint:
        with pytest.raises(sw.LoadError, match=complaint):
            sw.load(text.encode())
    else:
        assert sw.load(text.encode()).kernels == re.findall(r"\.entry (\w+)", text)
