"""What CUDA refuses, and what faults on a GPU. The expectations are in the programs beside this."""

import re
from pathlib import Path

import pytest
from support import running


@pytest.mark.parametrize("name", ["calls", "faults"])
def test_every_expectation_is_met(name, tmp_path):
    source = Path(__file__).with_name(f"{name}.cu")
    running.build("nvcc", "-w", "-arch=sm_80", source, "-lcuda", "-o", tmp_path / name)
    count = len(re.findall(r"^(?:GIVES|INVALID|FAILS|CRASHES)\(", source.read_text(), re.MULTILINE))
    done = running.run(tmp_path / name)
    assert done.stdout == f"{count} tried\n" and "Traceback" not in done.stderr
