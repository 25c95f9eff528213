"""Runs random kernels on the device and on the host, and compares all that they write."""

import ctypes
import itertools
import os
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
from support import oracles

import softwarp as sw
from random_kernels.generator import COUNTERS, INPUT_WORDS, SLOTS, generate

# Multiplies and adds stay apart, so that floats agree bit for bit.
PRODUCERS = {
    "nvrtc": lambda source: sw.load(oracles.nvrtc(source, "-fmad=false")),
    "nvcc": lambda source: sw.load(oracles.nvcc(source, "-fmad=false")),
    "nvcc-G": lambda source: sw.load(oracles.nvcc(source, "-fmad=false", "-G")),
    "clang": lambda source: sw.load(oracles.clang(source, "-ffp-contract=off")),
    "softwarp": lambda source: sw.compile(source, options=["-fmad=false", "-w"]),
    "softwarp-G": lambda source: sw.compile(source, options=["-fmad=false", "-w", "-G"]),
    "gcn3-G": lambda source: sw.compile(source, "gcn3", options=["-fmad=false", "-w", "-G"]),
    "gcn3": lambda source: sw.compile(source, "gcn3", options=["-fmad=false", "-w"]),
}
_INPUT = np.random.default_rng(0).integers(0, 2**32, INPUT_WORDS, np.uint32)


def source_of(side, kernels):
    headers = [Path(__file__).with_name(name).read_text() for name in (f"{side}.h", "common.h")]
    return "".join(headers + [kernel.source for kernel in kernels])


def arrays_for(kernel):
    return [
        _INPUT.copy(),
        np.zeros(2 * SLOTS * kernel.threads, np.uint32),
        np.zeros(COUNTERS, np.uint32),
    ]


@cache
def _expected(kernels):
    library = oracles.host_library(
        source_of("host", kernels), "-O1", "-ffp-contract=off", "-fno-strict-aliasing"
    )
    return {kernel: run_on_host(library, kernel) for kernel in kernels}


def run_on_host(library, kernel):
    arrays = arrays_for(kernel)
    grid, block = ((ctypes.c_uint * 3)(*shape) for shape in (kernel.grid, kernel.block))
    pointers = (ctypes.c_void_p * 3)(*(array.ctypes.data for array in arrays))
    library.launch(library[kernel.name], grid, block, pointers, kernel.n)
    return arrays


def kernels_for(producer, first, count, *, optimised=False):
    """A wave cannot wait at two barriers at once, and gotos can keep Clang from optimising for it."""
    unfit = ["SYNC_APART", *["goto"] * optimised] if producer.startswith("gcn3") else []
    kernels = map(generate, itertools.count(first))
    fitting = (kernel for kernel in kernels if not any(word in kernel.source for word in unfit))
    return tuple(itertools.islice(fitting, count))


def disagreements(kernels, producer):
    """A line for each kernel that fails."""
    module, found = PRODUCERS[producer](source_of("device", kernels)), []
    for kernel, expected in _expected(kernels).items():
        arrays = arrays_for(kernel)
        try:
            module[kernel.name].launch(kernel.grid, kernel.block, *arrays, kernel.n, timeout=20)
        except sw.Error as error:
            found.append(f"{kernel.name}, block {kernel.block}: {error}")
            continue
        if wrong := sum(np.count_nonzero(a != b) for a, b in zip(arrays, expected, strict=True)):
            found.append(f"{kernel.name}, block {kernel.block}: {wrong} words differ")
    return found


def differences_between_tiers(kernels, producer):
    """Under the checks and the profiler. A line for each kernel that differs, in a result or a report."""

    def outcomes(tier):
        with mock.patch.dict(os.environ, SOFTWARP_TIER=tier):
            module = PRODUCERS[producer](source_of("device", kernels))
            for kernel in kernels:
                arrays = [sw.to_device(each) for each in arrays_for(kernel)]
                with sw.checking() as report, sw.profiling() as profile:
                    module[kernel.name].launch(kernel.grid, kernel.block, *arrays, kernel.n)
                counts = [(each.line, each.counters) for each in profile.kernels[0].instructions]
                yield [each.get().tobytes() for each in arrays], str(report), counts

    pairs = zip(kernels, [*outcomes("interpreter")], [*outcomes("compiled")], strict=True)
    return [f"{kernel.name}: the tiers differ" for kernel, one, other in pairs if one != other]
