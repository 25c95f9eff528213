"""The file tests of tests/passes: each shows that one optimisation or pass has its effect.

A file is named after a member of `Optimisation` or a pass. It holds per-thread IR, and directives:

    ; stage: NAME    look at the code after this stage first runs (default: the file's name)
    ; cpu: NAME      compile for this CPU (default: x86-64-v4), whatever the host is
    ; block: X Y Z   the block's shape (default: 64 1 1)
    ; repeat: N      write the next line N times
    ; check: REGEX   must match, after the previous check's match
    ; not: REGEX     must not match between the checks around it
"""

import re
from pathlib import Path

import pytest

from softwarp.compiler.machine_code import compile_program
from softwarp.compiler.options import Compilation, Optimisation, Options, Target
from softwarp.compiler.pipeline import PASSES
from softwarp.compiler.running import run_passes
from softwarp.ir.printer import format_program
from softwarp.ir.reader import read_program

FILES = {path.stem: path for path in sorted(Path(__file__).parent.glob("passes/*.ir"))}
FEATURES = {"x86-64-v3": "+avx", "x86-64-v4": "+avx,+avx512bw"}
# These optimise, but have no switch, because later passes rely on them.
ALWAYS_ON = {"split_live_ranges", "remove_dead_code"}


def directives(text):
    return re.findall(r"^ *; (stage|cpu|block|check|not): (.*)$", text, re.MULTILINE)


def output_of(name, *, is_on):
    text = FILES[name].read_text()
    settings = {"stage": name, "cpu": "x86-64-v4", "block": "64 1 1"} | dict(directives(text))
    text = re.sub(r"; repeat: (\d+)\n(.*\n)", lambda match: match[2] * int(match[1]), text)
    stage, cpu, off = settings["stage"], settings["cpu"], [] if is_on else [name]
    options = Options(
        Target("x86_64-unknown-linux-gnu", cpu, FEATURES[cpu]),
        tuple(map(int, settings["block"].split())),
        disabled=frozenset(each for each in Optimisation if each in off),
        print_after=frozenset([stage]),
        verify=True,
    )
    compilation, names = Compilation(read_program(text), options), [each.name for each in PASSES]
    if stage not in names:  # one of LLVM's
        assert name in list(Optimisation)
        printed = []
        compile_program(compilation, printed.append)
        (code,) = printed
        return code
    passes = [each for each in PASSES[: names.index(stage) + 1] if each.name not in off]
    run_passes(compilation, passes, lambda stage: None)
    return format_program(compilation.program)


def first_failure(text, output):
    """The first directive that the output does not satisfy, or None."""
    start, forbidden = 0, []
    for kind, pattern in [*directives(text), ("check", r"\Z")]:
        if kind == "not":
            forbidden.append(pattern)
        elif kind == "check":
            match = re.compile(pattern, re.MULTILINE).search(output, start)
            if not match:
                return f"check: {pattern}"
            for each in forbidden:
                if re.search(each, output[start : match.start()], re.MULTILINE):
                    return f"not: {each}"
            start, forbidden = match.end(), []
    return None


@pytest.mark.parametrize("name", FILES)
def test_the_checks_hold(name):
    output = output_of(name, is_on=True)
    assert first_failure(FILES[name].read_text(), output) is None, output


@pytest.mark.parametrize("name", FILES)
def test_the_checks_fail_when_it_is_turned_off(name):
    output = output_of(name, is_on=False)
    assert first_failure(FILES[name].read_text(), output), output


def test_every_optimisation_and_optimising_pass_has_a_file():
    switched = {each.name for each in PASSES if each.switch}
    assert set(FILES) == {*Optimisation, *switched, *ALWAYS_ON}


@pytest.mark.parametrize(
    ("output", "failure"),
    [("x a b x", None), ("b a", "check: b"), ("a x b", "not: x"), ("a b y", "not: y")],
)
def test_directives_apply_in_order(output, failure):
    assert first_failure("; check: a\n; not: x\n; check: b\n; not: y\n", output) == failure
