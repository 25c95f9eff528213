"""From saving a small program to its result, against the time that nvcc takes only to build it."""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from suite import nvcc

PROGRAM = (Path(__file__).parent.parent / "examples/dot.cu").read_text()
ROUNDS = 7


def seconds(*command: object, **variables: str) -> float:
    began = time.perf_counter()
    words = list(map(str, command))
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL, env=os.environ | variables)
    return time.perf_counter() - began


def main(folder: Path) -> None:
    source, edits = folder / "dot.cu", itertools.count(2)
    run = [sys.executable, "-m", "softwarp", "run", source]
    times: dict[str, list[float]] = {}
    for _, (label, headers) in itertools.product(
        range(ROUNDS), [("softwarp's headers", "none"), ("NVIDIA's headers", "")]
    ):
        # The kernel changes too, so that nothing of the last round serves.
        source.write_text(PROGRAM.replace("i < n ?", f"i < n && n > {next(edits)} ?"))
        variables = {"SOFTWARP_CUDA": headers, "SOFTWARP_CACHE": str(folder / "cache")}
        for state in ("edited", "unchanged"):
            times.setdefault(f"{state}, {label}", []).append(seconds(*run, **variables))
        libraries = Path(nvcc()).parent.parent / "lib"
        build = seconds(nvcc(), "-arch=sm_80", f"-L{libraries}", source, "-o", folder / "dot")
        times.setdefault("nvcc", []).append(build)
    for label, values in times.items():
        print(f"{label}: {min(values):.2f} s, {min(values) / min(times['nvcc']):.2f}x nvcc")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
