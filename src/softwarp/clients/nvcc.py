"""An `nvcc` that keeps the PTX and links the shared runtime, for builds and for PyCUDA."""

import os
import re
import subprocess
import sys
from pathlib import Path

from softwarp import settings
from softwarp.abi.fatbin import name_for
from softwarp.abi.ptxas_options import PtxasOptions
from softwarp.host import nvidia
from softwarp.targets.flags import Builds, number_of, spelt_out

_PTX, _CUBIN = {"-ptx", "--ptx"}, {"-cubin", "--cubin"}
_QUESTIONS = {"-V", "--version", "-h", "--help", "--list-gpu-arch", "--list-gpu-code"}
_TAKEN_OUT = {
    "arch": "arch", "gpu-architecture": "arch", "gencode": "gencode", "generate-code": "gencode",
    "code": "code", "gpu-code": "code", "cudart": "cudart",
}  # fmt: skip


def pose_as_toolkit(folder: Path) -> None:
    """Builds look for the toolkit's files around nvcc."""
    # CMake asks for the static runtime unless it is told otherwise, and then gets the shared one.
    (folder / "lib/libcudart_static.a").write_text("INPUT(-lcudart)\n")
    (folder / "lib64").symlink_to("lib")
    if nvcc := nvidia.program("nvcc"):
        plan = subprocess.run([nvcc, "--dryrun", "-E", "none.cu"], capture_output=True).stderr
        for top in re.findall(rb"^#\$ TOP=(.+)", plan, re.MULTILINE)[:1]:
            real = Path(os.fsdecode(top)).resolve()
            (folder / settings.REAL_TOOLKIT).symlink_to(real)
            tools = (f"bin/{path.name}" for path in real.glob("bin/*") if path.name != "nvcc")
            for name in ("include", "nvvm", *tools):
                (folder / name).symlink_to(real / name)


def _architectures(flags: list[tuple[str, str]], is_for_ptx: bool) -> list[str]:
    """They stay as they are, except that each also keeps its PTX."""
    own = settings.target().architecture
    builds, words = Builds.of(flags, own), []
    if is_for_ptx:
        return [f"-arch=compute_{name}" for name in builds.compiled]
    for name, value in flags:
        words += [f"-gencode={each}" for each in spelt_out(value, own)] or [f"-{name}={value}"]
    if lacking := [n for n in builds.compiled if number_of(n) not in builds.asked.portable]:
        words += [f"-gencode=arch=compute_{n},code=compute_{n}" for n in lacking]
        words.append(f"-Xfatbin=--ident={name_for(builds.asked)}")
    return words


def arguments_for(given: list[str], stand_ins: str) -> list[str]:
    kept, flags, words = [], [], iter(given)
    for word in words:
        option, has_value, value = word.partition("=")
        if option.startswith("-") and (name := _TAKEN_OUT.get(option.lstrip("-"))):
            flags.append((name, value if has_value else next(words, "")))
        else:
            kept.append(word)
    if _QUESTIONS & {*kept}:
        return kept
    if settings.journal():  # for reports, of the kernels and of the host
        kept += ["-lineinfo"] * {"-G", "--device-debug"}.isdisjoint(kept) + ["-g"]
    if _CUBIN & {*kept}:  # the client loads the PTX as if it were one
        if not _output_of(kept):
            sources = [Path(word) for word in kept if word.endswith(".cu")]
            kept += [w for path in sources[:1] for w in ("-o", path.with_suffix(".cubin").name)]
        kept = ["--ptx" if word in _CUBIN else word for word in kept]
    is_for_ptx = bool(_PTX & {*kept})
    kept += _architectures([flag for flag in flags if flag[0] != "cudart"], is_for_ptx)
    return kept if is_for_ptx else [f"-L{stand_ins}/lib", *kept, "-cudart=shared"]


def _output_of(words: list[str]) -> str | None:
    for word, after in zip(words, [*words[1:], ""], strict=True):
        option, _, value = word.partition("=")
        if option in ("-o", "--output-file"):
            return value or after
    return None


def main(stand_ins: str) -> None:
    nvcc = nvidia.program("nvcc")
    if nvcc is None:
        sys.exit("softwarp: there is no nvcc to stand in for: pip install nvidia-cuda-nvcc")
    words = [str(nvcc), *arguments_for(sys.argv[1:], stand_ins)]
    if "__cmake_determine_cuda" in words:  # CMake takes its libraries from the folder named here
        print(f"#$ TOP={stand_ins}", file=sys.stderr, flush=True)
    comment, output = PtxasOptions.among(words).comment, _output_of(words)
    if not (_CUBIN & {*sys.argv} and comment and output):
        os.execv(nvcc, words)
    if status := subprocess.run(words).returncode:
        sys.exit(status)
    with open(output, "ab") as file:
        file.write(comment)
