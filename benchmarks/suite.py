"""Where the workloads are, and their PTX."""

import importlib.util
import os
import runpy
import subprocess
import tempfile
from pathlib import Path

WORKLOADS = Path(__file__).with_name("workloads")
CASES = runpy.run_path(str(WORKLOADS / "cases.py"))["CASES"]
os.environ.setdefault("SOFTWARP_TIER", "compiled")  # most benchmarks are about throughput


def nvcc() -> Path | str:
    """The wheel's, or else the one on the PATH."""
    spec = importlib.util.find_spec("nvidia")
    folders = (spec and spec.submodule_search_locations) or []
    return next((path for folder in folders for path in Path(folder).glob("cu*/bin/nvcc")), "nvcc")


def ptx_of(source: Path) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "kernel.ptx")
        subprocess.run([nvcc(), "-ptx", "-arch=sm_80", "-o", output, source], check=True)
        return output.read_bytes()
