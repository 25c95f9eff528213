"""Reads the kernels of faults.cu and quiet.cu."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from support import oracles

import softwarp as sw

PARAMETERS = "(int *in, int *out, int *unset, int *freed, int n)"
INDICES = "int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;"


class Case(NamedTuple):
    file: str
    kind: str
    name: str
    options: dict
    lines: set


def _text(file):
    return Path(__file__).with_name(file).read_text()


def cases(file):
    found, elsewhere = [], {}
    for number, line in enumerate(_text(file).split("\n"), 1):
        if line.startswith("//== "):
            kind, name, *options = line.split()[1:]
            options = dict(option.split("=") for option in options)
            found.append(Case(file, kind, name, options, elsewhere.get(name, set())))
        elif line.endswith("//!") and found:
            found[-1].lines.add(number)
        elif named := re.search(r"//! (\w+)$", line):
            elsewhere[named[1]] = {number}
    return found


@cache
def module(file, producer, faulty):
    """Every line keeps its number."""
    target, lines, is_wanted = "gcn3" if producer == "gcn3" else "ptx", [], True
    for line in _text(file).split("\n"):
        if line.startswith("//== "):
            is_wanted = "only=" not in line or f"only={target}" in line
            head = f'}} extern "C" __global__ void {line.split()[2]}_{PARAMETERS} {{ {INDICES}'
            line = "__global__ void first() {" * (not any(INDICES in x for x in lines)) + head
        lines.append(
            re.sub(r"\[\[(.*?) \| (.*?)\]\]", r"\1" if faulty else r"\2", line) * is_wanted
        )
    source = "\n".join([*lines, "}"])
    if producer.startswith("nvcc"):
        return sw.load(oracles.nvcc(source, "-G" if producer == "nvcc-G" else "-lineinfo"))
    return sw.compile(source, target=target)


def check(case, producer, faulty=False):
    kernel, options = module(case.file, producer, faulty)[f"{case.name}_"], case.options
    arrays = sw.to_device(np.arange(256, dtype="i4")), sw.zeros(256, "i4"), sw.empty(256, "i4")
    shape = int(options.get("blocks", 1)), int(options.get("block", 128))
    with sw.checking() as report:
        freed = sw.zeros(256, "i4").ptr
        kernel.launch(*shape, *arrays, freed, 256, shared=int(options.get("shared", 0)), timeout=60)
    return report
