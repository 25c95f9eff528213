"""Runs the files beside it in the environment that `make clients` installs PyTorch in."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import oracles, running

pytestmark = pytest.mark.heavy
HERE = Path(__file__).parent
BIN = Path(sys.prefix, "clients/torch/bin")
PYTEST = (BIN / "pytest", "-c", os.devnull, "--noconftest", "-p", "no:cacheprovider")


def test_built_in_operators():
    running.run(*PYTEST, HERE / "check_pytorch.py", SOFTWARP_DEVICES="2")


def test_own_kernels():
    oracles.program("g++")
    path = f"{oracles.from_cuda_wheel('bin/nvcc').parent}:{BIN}:{os.environ['PATH']}"
    running.run(*PYTEST, HERE / "check_kernels.py", flags=["--require-launch"], PATH=path)


def test_built_in_operators_are_no_launches():
    words = BIN / "python", "-c", "import torch; print(torch.ones(3, device='cuda').sum().item())"
    assert running.run(*words, flags=["--require-launch"], status=1).stdout == "3.0\n"


def test_an_overrun_of_a_tensor():
    words = [sys.executable, "-m", "softwarp", "check", "--", BIN / "python", HERE / "overrun.py"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 1
    assert "past the end of a 400-byte allocation" in done.stderr
    assert "tl.store(x + tl.arange(0, SIZE), 1.0)" in done.stderr
