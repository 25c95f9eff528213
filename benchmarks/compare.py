"""Time and verify a suite of kernels on softwarp and on every OpenCL platform pyopencl sees.

A suite is a folder with cases.py and, for each case, NAME.cu and its twin NAME.cl. Only the launch
is timed: one warm-up, then the best of five, with the runners taking turns. Results are verified
after the first and the last launch. A ratio is the fastest OpenCL peer's time over the runner's,
so above 1 is faster than every peer; a FAIL counts as 0 and makes the exit status 1.

softwarp-ptx runs the PTX of the nvcc wheel, and softwarp-clang and softwarp-gcn3 what `sw.compile`
makes for each target.
OCL_ICD_VENDORS chooses the peers. Every runner gets one thread for each CPU that this process may
use, so `taskset` sets the thread count.

The twins cast their work-item ids to int, so that index arithmetic is 32-bit as it is in CUDA. Keep
that in new ones: with `int i = get_global_id(0)`, Intel's runtime turns plain loads into gathers
and runs several times slower, which would flatter every ratio.
"""

import argparse
import importlib
import json
import os
import re
import runpy
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from suite import WORKLOADS, ptx_of

import softwarp as sw

MODULES: dict[str, Callable[[Path], Any]] = {
    "softwarp-ptx": lambda source: sw.load(ptx_of(source)),
    "softwarp-clang": lambda source: compiled(source, "ptx"),
    "softwarp-gcn3": lambda source: compiled(source, "gcn3"),
}
RUNNERS = (*MODULES, "opencl")
PEER_THREADS = ("POCL_CPU_MAX_CU_COUNT", "POCL_MAX_PTHREAD_COUNT", "DPCPP_CPU_NUM_CUS")
HELD_TO_AVX2 = {
    "SOFTWARP_CPU": "x86-64-v3",
    "CL_CONFIG_CPU_TARGET_ARCH": "core-avx2",
    "POCL_LLVM_CPU_NAME": "haswell",
    "POCL_KERNELLIB_NAME": "avx2",
}
SETTLE_SECONDS = 0.01  # lets the previous runner's idle threads stop spinning
PEER_RECIPES = {
    "intel": """
    python3 -m venv $P/intel && mkdir -p $P/icd     # for x86-64, AMD's too
    $P/intel/bin/pip install intel-opencl-rt==2026.2.1 intel-cmplr-lib-rt==2026.2.1
    echo $P/intel/lib/libintelocl.so > $P/icd/intel.icd
    export OCL_ICD_VENDORS=$P/icd
""",
    "pocl-7": """
    micromamba create -y -p $P/pocl -c conda-forge pocl-cpu=7.1 && mkdir -p $P/icd
    cp $P/pocl/etc/OpenCL/vendors/pocl.icd $P/icd/
    export OCL_ICD_VENDORS=$P/icd
""",
}


def compiled(source: Path, target: str) -> Any:
    return sw.compile(source.read_text(), target, options=[f"-I{source.parent.resolve()}"])


class Job(Protocol):
    """One kernel and its own copy of the arguments, ready to launch on one runner."""

    def run(self) -> float:
        """Restore the arguments that are updated in place, launch, and return the seconds taken."""

    def args(self) -> list[Any]:
        """The arguments as they are now."""


Runner = Callable[[Path, Any], Job]  # takes the kernel's path without a suffix, and its Launch


class SoftwarpJob:
    def __init__(self, runner: str, stem: Path, launch: Any) -> None:
        self.launch = launch
        self.kernel = MODULES[runner](stem.with_suffix(".cu"))[stem.name]
        self.values = [
            a if isinstance(a, np.generic) else sw.to_device(a.copy()) for a in launch.args
        ]

    def run(self) -> float:
        for index in self.launch.reset:
            self.values[index].set(self.launch.args[index])
        return timed(self.start)

    def start(self) -> None:
        self.kernel.launch(self.launch.grid, self.launch.block, *self.values)

    def args(self) -> list[Any]:
        return [v if isinstance(v, np.generic) else v.get() for v in self.values]


class OpenCLJob:
    def __init__(self, cl: Any, context: Any, stem: Path, launch: Any) -> None:
        self.cl, self.queue, self.launch = cl, cl.CommandQueue(context), launch
        program = cl.Program(context, stem.with_suffix(".cl").read_text()).build("-cl-std=CL3.0")
        self.kernel = cl.Kernel(program, stem.name)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        self.values = [
            a if isinstance(a, np.generic) else cl.Buffer(context, flags, hostbuf=a)
            for a in launch.args
        ]
        self.kernel.set_args(*self.values)
        self.threads = tuple(g * b for g, b in zip(launch.grid, launch.block, strict=True))

    def run(self) -> float:
        for index in self.launch.reset:
            self.cl.enqueue_copy(self.queue, self.values[index], self.launch.args[index])
        return timed(self.start)

    def start(self) -> None:
        self.cl.enqueue_nd_range_kernel(self.queue, self.kernel, self.threads, self.launch.block)
        self.queue.finish()

    def args(self) -> list[Any]:
        after = [a.copy() for a in self.launch.args]
        for host, value in zip(after, self.values, strict=True):
            if isinstance(host, np.ndarray):
                self.cl.enqueue_copy(self.queue, host, value)
        return after


def timed(start: Callable[[], None]) -> float:
    time.sleep(SETTLE_SECONDS)
    began = time.perf_counter()
    start()
    return time.perf_counter() - began


def opencl_peers(threads: int) -> dict[str, Runner]:
    """A runner for the first device of each platform, under a name such as pocl-7.1."""
    os.environ.update(dict.fromkeys(PEER_THREADS, str(threads)))
    os.environ["PYOPENCL_NO_CACHE"] = "1"  # it would hand back code that was made for another CPU
    cl = importlib.import_module("pyopencl")
    warnings.simplefilter("ignore", cl.CompilerWarning)
    peers: dict[str, Runner] = {}
    try:
        platforms = cl.get_platforms()
    except cl.LogicError:  # there is none
        platforms = []
    for platform in platforms:
        for device in platform.get_devices()[:1]:
            vendor = re.split(r"\W", platform.name.lower())[0].replace("portable", "pocl")
            name = "-".join([vendor, *re.findall(r"\d+\.\d+", device.driver_version)[:1]])
            while name in peers:
                name += "+"
            peers[name] = partial(OpenCLJob, cl, cl.Context([device]))
    return peers


def measure(
    stem: Path, launch: Any, runners: dict[str, Runner], repeat: int
) -> tuple[dict[str, float], dict[str, str]]:
    """The best milliseconds of each runner that passed, and the error of each that failed."""
    jobs: dict[str, Job] = {}
    seconds: dict[str, list[float]] = {name: [] for name in runners}
    errors: dict[str, str] = {}
    for turn in range(1 + repeat):
        for name in [name for name in runners if name not in errors]:
            try:
                if turn == 0:
                    jobs[name] = runners[name](stem, launch)
                seconds[name].append(jobs[name].run())
                if turn in (0, repeat):
                    launch.check(jobs[name].args())
            except Exception as error:  # reported as this kernel's FAIL
                errors[name] = " ".join(f"{type(error).__name__}: {error}".split())
    return {name: 1e3 * min(s[1:]) for name, s in seconds.items() if name not in errors}, errors


def compare(
    options: argparse.Namespace, ours: dict[str, Runner], peers: dict[str, Runner]
) -> dict[str, Any]:
    """Print the table and return its contents. Without softwarp, the peers get the ratios."""
    runners = peers | ours
    rated = list(ours or peers) if peers else []
    print_row("kernel", [f"{name} ms" for name in runners] + [f"{name} ratio" for name in rated])
    kernels: dict[str, Any] = {}
    for case in options.cases:
        launch = case.make(options.scale)
        ms, errors = measure(options.suite / case.name, launch, runners, options.repeat)
        fastest = min((ms[name] for name in peers if name in ms), default=0.0)
        ratio = {name: fastest / ms[name] if name in ms else 0.0 for name in rated}
        kernels[case.name] = {"ms": ms, "ratio": ratio, "errors": errors}
        cells = [f"{ms[name]:.3f}" if name in ms else "FAIL" for name in runners]
        print_row(case.name, cells + [f"{value:.3g}" for value in ratio.values()])
        for name, error in errors.items():
            print(f"FAIL {case.name} on {name}: {error[:400]}")
    summary = {}
    for name in rated:
        ratios = [kernel["ratio"][name] for kernel in kernels.values()]
        geomean = statistics.geometric_mean(ratios) if all(ratios) else 0.0
        summary[name] = {"geomean": geomean, "worst": min(ratios)}
        print(f"geomean {name} {geomean:.3f} worst {min(ratios):.3f}")
    return {"kernels": kernels, "summary": summary}


def print_row(label: str, cells: list[str]) -> None:
    print(f"{label:<16}" + "".join(f"{cell:>21}" for cell in cells), flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, names = parser.add_argument, partial(str.split, sep=",")
    add("--suite", type=Path, default=WORKLOADS, metavar="DIR")
    add("--scale", type=float, default=1.0, metavar="S", help="relative amount of work")
    add("--only", type=names, default=[], metavar="NAMES", help="comma-separated kernels")
    add("--runner", type=names, default=RUNNERS, metavar=",".join(RUNNERS))
    add("--repeat", type=int, default=5, metavar="N", help="timed launches (default 5)")
    add("--check", nargs="?", const="", metavar="KINDS", help="with the checks on; a finding fails")
    add("--profile", action="store_true", help="with the profiler on")
    add("--avx2", action="store_true", help="hold every runner to AVX2")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    options = parser.parse_args()
    if options.repeat < 1 or options.scale <= 0:
        parser.error("--repeat and --scale must be positive")
    cases = runpy.run_path(str(options.suite / "cases.py"))["CASES"]
    unknown = set(options.only) - {case.name for case in cases} | set(options.runner) - set(RUNNERS)
    if unknown:
        parser.error(f"no such kernel or runner: {', '.join(sorted(unknown))}")
    options.cases = [case for case in cases if case.name in options.only or not options.only]
    return options


def main() -> int:
    options = parse_options()
    if options.avx2:
        os.environ |= HELD_TO_AVX2
    threads = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    peers = opencl_peers(threads) if "opencl" in options.runner else {}
    for name, recipe in PEER_RECIPES.items():
        if "opencl" in options.runner and not any(peer.startswith(name) for peer in peers):
            print(f"The peer {name} is missing. To get it into a folder $P:{recipe}")
    ours: dict[str, Runner] = {n: partial(SoftwarpJob, n) for n in options.runner if n in MODULES}
    with ExitStack() as tools:
        only = options.check.split(",") if options.check else None
        report = None if options.check is None else tools.enter_context(sw.checking(only))
        if options.profile:
            tools.enter_context(sw.profiling())
        results = compare(options, ours, peers)
    if report:
        print(report)
    if options.json:
        settings = {"scale": options.scale, "threads": threads}
        options.json.write_text(json.dumps(settings | results, indent=2) + "\n")
    failed = any(kernel["errors"] for kernel in results["kernels"].values())
    return int(failed or bool(report and report.findings))


if __name__ == "__main__":
    sys.exit(main())
