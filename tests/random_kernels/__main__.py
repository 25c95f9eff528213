"""Runs many random kernels. `make random` calls this."""

import argparse
import sys
from contextlib import ExitStack

import softwarp as sw
from random_kernels.generator import generate
from random_kernels.judge import PRODUCERS, differences_between_tiers, disagreements, kernels_for

BATCH = 25

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--count", type=int, default=500)
parser.add_argument("--producer", choices=PRODUCERS, default="nvrtc")
parser.add_argument("--show", action="store_true", help="only print the first kernel")
parser.add_argument("--tools", action="store_true", help="with the checks and the profiler on")
parser.add_argument("--tiers", action="store_true", help="compare their findings and counters too")
parser.add_argument("--no-gotos", action="store_true", help="so that GCN3 is always optimised")
options = parser.parse_args()
if options.show:
    print(generate(options.first).source)
    sys.exit()

kernels = kernels_for(options.producer, options.first, options.count, optimised=options.no_gotos)
failures = 0
for start in range(0, len(kernels), BATCH):
    with ExitStack() as tools:
        if options.tools:
            report = tools.enter_context(sw.checking())
            tools.enter_context(sw.profiling())
        lines = disagreements(kernels[start : start + BATCH], options.producer)
    if options.tiers:
        lines += differences_between_tiers(kernels[start : start + BATCH], options.producer)
    for line in [*lines, *(report.findings if options.tools else ())]:
        failures += 1
        print(line, flush=True)
print(
    f"{len(kernels) - failures} of {len(kernels)} kernels from {options.producer} agree with the host"
)
sys.exit(failures > 0)
