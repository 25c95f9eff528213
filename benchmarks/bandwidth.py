"""How near the kernels that are bound by memory come to the machine's bandwidth.

That is what NumPy reaches on every core, negating an array in place. A kernel's traffic is each of
its arrays once, and twice if it is updated in place.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from compare import SoftwarpJob, print_row, timed
from suite import CASES, WORKLOADS

BOUND_BY_MEMORY = ("saxpy", "reduce_sum", "transpose", "stencil2d", "stencil3d", "particles")
ROUNDS, BYTES = 8, 512 << 20

cores = len(os.sched_getaffinity(0))
parts = np.array_split(np.ones(BYTES // 4, np.float32), cores)
pool = ThreadPoolExecutor(cores)


def negate() -> None:
    list(pool.map(np.negative, parts, parts))


print_row("kernel", ["GB/s", "the machine's", "share"])
for case in (case for case in CASES if case.name in BOUND_BY_MEMORY):
    launch = case.make(1.0)
    job = SoftwarpJob("softwarp-ptx", WORKLOADS / case.name, launch)
    traffic = sum(arg.nbytes * (1 + (i in launch.reset)) for i, arg in enumerate(launch.args))
    ours, machines = map(
        min, zip(*((job.run(), timed(negate)) for _ in range(ROUNDS)), strict=True)
    )
    speed, most = traffic / ours / 1e9, 2 * BYTES / machines / 1e9
    print_row(case.name, [f"{speed:.1f}", f"{most:.1f}", f"{speed / most:.0%}"])
