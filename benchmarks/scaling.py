"""How time and memory grow with the threads, the module and the grid.

Each figure comes from fresh processes, since settings are read once and caches must be cold.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from suite import CASES, WORKLOADS, ptx_of

import softwarp as sw

ROUNDS = 3
SAXPY = Path(__file__).parents[1] / "examples/saxpy.ptx"


def peak_megabytes(pid: int | str = "self") -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def best_time(launch, repeat: int = 8) -> float:
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        launch()
        times.append(time.perf_counter() - start)
    return min(times)


def workload(name: str, ptx: str) -> list[float]:
    (case,) = (c for c in CASES if c.name == name)
    launch, kernel = case.make(1.0), sw.load(ptx)[name]
    values = [a if isinstance(a, np.generic) else sw.to_device(a) for a in launch.args]
    return [best_time(lambda: kernel.launch(launch.grid, launch.block, *values), 20)]


def first_launch(ptx: str) -> list[float]:
    """Seconds from `load` to the end of the launch, and the peaks of both processes added up."""
    x = sw.zeros(32, np.float32)
    seconds = best_time(lambda: sw.load(ptx)["saxpy"].launch(1, 32, 32, 1.0, x, x), 1)
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    return [seconds, peak_megabytes() + sum(map(peak_megabytes, children))]


def grid(threads: str) -> list[float]:
    """Seconds, and the peak memory beyond the arrays."""
    n, kernel = int(threads), sw.load(SAXPY)["saxpy"]
    x, y = sw.zeros(n, np.float32), sw.zeros(n, np.float32)
    kernel.launch(n // 256, 256, n, 1.0, y, x)  # so that both are really in memory
    seconds = best_time(lambda: kernel.launch(n // 256, 256, n, 1.0, x, y))
    return [seconds, peak_megabytes() - 2 * x.nbytes / 1024 / 1000]


def checked(threads: str) -> list[float]:
    """What the checks add to the peak, over the size of two arrays that are read and written."""
    n, kernel = int(threads), sw.load(SAXPY)["saxpy"]
    x, y = sw.zeros(n, np.float32), sw.zeros(n, np.float32)

    def peak_after_launches() -> float:
        for arrays in ((x, y), (y, x)):
            kernel.launch(n // 256, 256, n, 1.0, *arrays)
        return peak_megabytes()

    plain = peak_after_launches()
    with sw.checking():
        return [(peak_after_launches() - plain) * 1024 * 1000 / (2 * x.nbytes)]


def measure(function, *arguments: object, **environment: str) -> list[float]:
    """The smallest of each figure over several processes, each with an empty cache."""
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, __file__, function.__name__, *map(str, arguments)]
            settings = os.environ | environment | {"SOFTWARP_CACHE": cache}
            rounds.append(json.loads(subprocess.check_output(command, env=settings)))
    return [min(figures) for figures in zip(*rounds, strict=True)]


def main(folder: Path) -> None:
    for name in ("mandelbrot", "nbody"):
        (folder / name).write_bytes(ptx_of(WORKLOADS / f"{name}.cu"))
        times = [measure(workload, name, folder / name, SOFTWARP_THREADS=n)[0] for n in "1212"]
        one, two = min(times[::2]), min(times[1::2])
        print(f"{name}: two threads are {one / two:.2f}x as fast as one")

    filler = (folder / "nbody").read_text().partition(".address_size 64")[2]
    copies = (filler.replace("nbody", f"nbody{i}") for i in range(10_000_000 // len(filler) + 1))
    (folder / "large").write_text(SAXPY.read_text() + "".join(copies))
    alone, _ = measure(first_launch, SAXPY)
    inside, memory = measure(first_launch, folder / "large")
    print(
        f"first launch: {alone:.2f} s alone, {inside:.2f} s and {memory:.0f} MB in a 10 MB module"
    )

    (small, small_memory), (large, large_memory) = measure(grid, 25 << 20), measure(grid, 250 << 20)
    print(
        f"ten times the grid: {large / small:.1f}x the time;"
        f" {small_memory:.0f} and {large_memory:.0f} MB beside the arrays"
    )
    print(f"the checks' shadow memory: {measure(checked, 25 << 20)[0]:.2f}x the arrays")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
