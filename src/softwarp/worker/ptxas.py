"""Asks NVIDIA's ptxas how many registers a kernel gets. Only its report is read."""

import os
import re
import subprocess

from softwarp.abi.protocol import RegisterUse
from softwarp.abi.ptxas_options import PtxasOptions
from softwarp.ptx.module import LinkedFunction


def _alone(kernel: LinkedFunction) -> str:
    """Its file with the other kernels emptied, since ptxas takes long even to read them."""
    outline, parts, at = kernel.unit.outline, [], 0
    others = (f for f in outline.functions.values() if f.is_kernel and f is not kernel.text)
    for start, end in sorted(f.body for f in others if f.body and "debug" not in outline.targets):
        parts += [outline.source.text[at:start], "{ ret; }"]
        at = end
    return "".join([*parts, outline.source.text[at:]])


def register_use(
    ptxas: str, kernel: LinkedFunction, architecture: int, is_linked: bool
) -> RegisterUse | None:
    """None if this ptxas is too old or too new for the code or for the GPU."""
    name, text = kernel.text.name, kernel.unit.source.text
    is_own = kernel.unit.outline.architecture == architecture  # and then it may have a suffix
    flags = [
        f"-arch=sm_{kernel.unit.outline.gpu if is_own else architecture}",
        "-v",
        *PtxasOptions.after(text).flags,
    ]
    flags += ["--compile-only"] if is_linked else [f"--entry={name}"]
    try:
        done = subprocess.run(
            [ptxas, *flags, "-o", os.devnull, "-"],
            input=_alone(kernel).encode("ascii", "replace"),
            capture_output=True,
        )
    except OSError:
        return None
    report = re.search(
        rf"properties for {re.escape(name)}\n\s*(\d+) bytes stack frame, (\d+) bytes spill stores,"
        r" (\d+) bytes spill loads\n.*Used (\d+) registers",
        done.stderr.decode(errors="replace"),
    )
    if not report:
        return None
    stack, stores, loads, registers = map(int, report.groups())
    return RegisterUse(registers=registers, stack=stack, spill_stores=stores, spill_loads=loads)
