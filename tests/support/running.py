"""Commands under `softwarp run`, with the nvcc of the wheel."""

import os
import subprocess
import sys

from support import oracles


def command(*words, flags=()):
    return [sys.executable, "-m", "softwarp", "run", *flags, "--", *map(str, words)]


def run(*words, flags=(), status=0, cwd=None, input=None, **settings):
    done = subprocess.run(
        command(*words, flags=flags), env=os.environ | settings, cwd=cwd, input=input,
        capture_output=True, text=True, timeout=600,
    )  # fmt: skip
    assert done.returncode == status, done.stdout + done.stderr
    return done


def build(*words, cwd=None):
    oracles.program("g++")
    path = f"{oracles.from_cuda_wheel('bin/nvcc').parent}:{os.environ['PATH']}"
    return run(*words, cwd=cwd, PATH=path)


def softwarp(*words, status=0, cwd=None, **settings):
    """Any subcommand, with softwarp's own headers unless the settings say otherwise."""
    done = subprocess.run(
        [sys.executable, "-m", "softwarp", *map(str, words)],
        env=os.environ | {"SOFTWARP_CUDA": "none"} | settings, cwd=cwd, capture_output=True, text=True, timeout=600,
    )  # fmt: skip
    assert done.returncode == status, done.stdout + done.stderr
    return done
