"""What CUDA's calls cost from C, beside the OpenCL peers, and how that grows with live objects.

Each figure comes from fresh processes. Time that is linear in the count gives a growth of 10.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from compare import PEER_RECIPES, PEER_THREADS
from latency import RUN

HERE = Path(__file__).parent
CALLS = 1000
GROWTH = {"streams": 500, "events": 20_000, "allocations": 20_000}
CAPACITY = 50_000


def output(*words: object) -> str:
    return subprocess.check_output(list(map(str, words)), text=True)


def softwarp(program: Path, divisor: int) -> None:
    output(*RUN, "nvcc", "-O2", HERE / "runtime.cu", "-o", program)
    print("softwarp", output(*RUN, program, "calls", CALLS // divisor), sep="\n", end="")
    for name, count in GROWTH.items():
        few, many = count // divisor, count // divisor * 10
        short, long = (
            min(float(output(*RUN, program, name, number)) for _ in range(3))
            for number in (few, many)
        )
        times = f"{short * 1e3:.1f} to {long * 1e3:.1f} ms"
        print(f"  {few:,} to {many:,} {name}: {times}, {long / short:.1f}x")
    # With the default of half the RAM, a small machine would measure only that.
    os.environ.setdefault("SOFTWARP_MEMORY", "8G")
    fitted = int(output(*RUN, program, "capacity", CAPACITY // divisor))
    print(f"  allocations of 140 KB that fit: {fitted:,} of {CAPACITY // divisor:,}")


def peers(program: Path, divisor: int) -> None:
    if subprocess.call(["c++", "-O2", HERE / "runtime_opencl.cpp", "-lOpenCL", "-o", program]):
        print("The peers need OpenCL's headers and loader, such as Debian's ocl-icd-opencl-dev.")
        return
    os.environ.update(dict.fromkeys(PEER_THREADS, str(len(os.sched_getaffinity(0)))))
    found = output(program, CALLS // divisor)
    print(found, end="")
    if "Intel" not in found:
        print(f"The peer intel is missing. To get it into a folder $P:{PEER_RECIPES['intel']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="use a hundredth of each count")
    divisor = 100 if parser.parse_args().check else 1
    with tempfile.TemporaryDirectory() as folder:
        softwarp(Path(folder, "runtime"), divisor)
        peers(Path(folder, "runtime_opencl"), divisor)
