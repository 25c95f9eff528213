"""Times a cold start, the interpreter, and the change to compiled code.

usage: tiers.py [cold] [thrust] [interpreter] [promotion]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from scaling import best_time
from suite import CASES, WORKLOADS, nvcc, ptx_of

import softwarp as sw

SMALL, MEDIUM, LAUNCHES, ROUNDS = 1e-4, 0.05, 5, 3
EMPTY = b".version 8.0 .target sm_80 .address_size 64 .entry nothing() { ret; }"
UNDER_SOFTWARP = (sys.executable, "-m", "softwarp", "run", "--")
run = partial(subprocess.run, check=True)


@cache
def text_of(name: str) -> bytes:
    return ptx_of(WORKLOADS / f"{name}.cu")


def launcher(name: str, launch: Any, tier: str) -> Callable[[], None]:
    """Its first call loads a module that no cache has seen."""
    os.environ["SOFTWARP_TIER"] = tier
    text = text_of(name) + b"// " + os.urandom(8).hex().encode()
    values = [a if isinstance(a, np.generic) else sw.to_device(a.copy()) for a in launch.args]
    kernel = cache(lambda: sw.load(text)[name])

    def start() -> None:
        for index in launch.reset:
            values[index].set(launch.args[index])
        kernel().launch(launch.grid, launch.block, *values)

    return start


def ptxas_time(text: bytes) -> float:
    command = [Path(nvcc()).with_name("ptxas"), "-arch=sm_80", "-o", os.devnull, "-"]
    return best_time(lambda: run(command, input=text), ROUNDS)


def summarise(what: str, figures: dict[str, float]) -> None:
    worst = max(figures, key=figures.__getitem__)
    print(" ".join(f"{name} {figure:.2f}" for name, figure in figures.items()))
    mean = geometric_mean(figures.values())
    print(f"{what}: geometric mean {mean:.2f}, worst {figures[worst]:.2f}, {worst}")


def cold() -> None:
    os.environ["SOFTWARP_TIER"] = "auto"
    sw.load(EMPTY)["nothing"][1, 1]()  # builds the runtime, and starts the compiling process
    ratios = {}
    for case in CASES:
        starts = [launcher(case.name, case.make(SMALL), "auto") for _ in range(ROUNDS)]
        own = min(best_time(lambda s=start: [s() for _ in range(LAUNCHES)], 1) for start in starts)
        ratios[case.name] = own / ptxas_time(text_of(case.name))
    summarise("a load and five small launches, over ptxas", ratios)


def thrust() -> None:
    os.environ["SOFTWARP_TIER"] = "auto"
    source, times = Path(__file__).with_name("with_thrust.cu"), []
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PATH": f"{Path(nvcc()).parent}:{os.environ['PATH']}"}
        for attempt in range(ROUNDS):  # each build is new to the cache
            program, flag = f"{folder}/program", f"-DATTEMPT={attempt}"
            run(
                [*UNDER_SOFTWARP, "nvcc", "-arch=sm_80", flag, source, "-o", program],
                env=environment,
            )
            times.append([best_time(partial(run, [*UNDER_SOFTWARP, program]), 1) for _ in range(2)])
    (own, warm), theirs = np.min(times, axis=0), ptxas_time(ptx_of(source))
    print(f"a Thrust program: {own:.2f} s cold and {warm:.2f} s warm; ptxas takes {theirs:.2f} s")


def interpreter() -> None:
    ratios = {}
    for case in CASES:
        launch = case.make(MEDIUM)
        slow, fast = (
            best_time(launcher(case.name, launch, t), 4) for t in ("interpreter", "compiled")
        )
        ratios[case.name] = slow / fast
    summarise("the interpreter's time, over that of compiled code", ratios)


def promotion() -> None:
    times = {}
    for case in CASES:
        launch = case.make(1)
        goal = 1.3 * best_time(launcher(case.name, launch, "compiled"))
        start, began = launcher(case.name, launch, "auto"), time.perf_counter()
        while best_time(start, 1) > goal and time.perf_counter() < began + 10:
            pass
        times[case.name] = time.perf_counter() - began
    summarise("seconds until a launch is within 1.3x of its compiled time", times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SOFTWARP_CACHE"] = scratch
        for part in (cold, thrust, interpreter, promotion):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
