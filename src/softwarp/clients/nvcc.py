"""An `nvcc` that keeps the PTX and links the shared runtime, for builds and for PyCUDA."""

import os
import re
import subprocess
import sys
from pathlib import Path

from softwarp import settings
from softwarp.standins import real

_PTX, _CUBIN = {"-ptx", "--ptx"}, {"-cubin", "--cubin"}
_QUESTIONS = {"-V", "--version", "-h", "--help", "--list-gpu-arch", "--list-gpu-code"}
_REPLACED = {"arch", "gpu-architecture", "gencode", "generate-code", "code", "gpu-code", "cudart"}


def pose_as_toolkit(folder: Path) -> None:
    """Builds look for the toolkit's files around nvcc."""
    # CMake asks for the static runtime unless it is told otherwise, and then gets the shared one.
    (folder / "lib/libcudart_static.a").write_text("INPUT(-lcudart)\n")
    (folder / "lib64").symlink_to("lib")
    if nvcc := real.program("nvcc"):
        plan = subprocess.run([nvcc, "--dryrun", "-E", "none.cu"], capture_output=True).stderr
        for top in re.findall(rb"^#\$ TOP=(.+)", plan, re.MULTILINE)[:1]:
            for name in ("include", "nvvm"):
                (folder / name).symlink_to(Path(os.fsdecode(top), name).resolve())


def arguments_for(given: list[str], stand_ins: str) -> list[str]:
    """Whatever architectures were asked for, the one of the virtual GPU is built."""
    kept, words = [], iter(given)
    for word in words:
        option, has_value, _ = word.partition("=")
        if not (option.startswith("-") and option.lstrip("-") in _REPLACED):
            kept.append(word)
        elif not has_value:
            next(words, None)
    if _QUESTIONS & {*kept}:
        return kept
    if settings.journal():  # for reports, of the kernels and of the host
        kept += ["-lineinfo"] * {"-G", "--device-debug"}.isdisjoint(kept) + ["-g"]
    virtual = f"compute_{settings.architecture()}"
    if _CUBIN & {*kept}:  # the client loads the PTX as if it were one
        sources = [Path(word).with_suffix(".cubin").name for word in kept if word.endswith(".cu")]
        if sources and not any(word.startswith(("-o", "--output-file")) for word in kept):
            kept += ["-o", sources[0]]
        kept = ["--ptx" if word in _CUBIN else word for word in kept]
    if _PTX & {*kept}:
        return [*kept, f"-arch={virtual}"]
    return [f"-L{stand_ins}/lib", *kept, f"-arch={virtual}", f"-code={virtual}", "-cudart=shared"]


def main(stand_ins: str) -> None:
    nvcc = real.program("nvcc")
    if nvcc is None:
        sys.exit("softwarp: there is no nvcc to stand in for: pip install nvidia-cuda-nvcc")
    os.execv(nvcc, [str(nvcc), *arguments_for(sys.argv[1:], stand_ins)])
