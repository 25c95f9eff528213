"""What the checks and the profiler cost: each workload's time with one on, over its plain time."""

import statistics
from contextlib import nullcontext

from compare import SoftwarpJob, print_row
from suite import CASES, WORKLOADS

import softwarp as sw

TOOLS = {
    "plain": nullcontext,
    "bounds": lambda: sw.checking(["out-of-bounds", "use-after-free"]),
    "profile": sw.profiling,
}
ROUNDS = 3

print_row("kernel", ["plain ms", *list(TOOLS)[1:]])
rows = []
for case in CASES:
    job, best = SoftwarpJob("softwarp-ptx", WORKLOADS / case.name, case.make(1.0)), []
    for tool in TOOLS.values():
        with tool():
            best.append(min([job.run() for _ in range(1 + ROUNDS)][1:]))
    rows.append([seconds / best[0] for seconds in best[1:]])
    print_row(case.name, [f"{1e3 * best[0]:.1f}", *(f"{ratio:.1f}x" for ratio in rows[-1])])
means = map(statistics.geometric_mean, zip(*rows, strict=True))
print_row("geomean", ["", *(f"{mean:.2f}x" for mean in means)])
