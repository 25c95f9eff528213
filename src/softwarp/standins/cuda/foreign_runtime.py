"""Says which file holds NVIDIA's own runtime, and what can be done about that."""

import os
import re
import sys
from itertools import dropwhile
from pathlib import Path

from softwarp import settings
from softwarp.host import origins

_NVIDIAS = re.compile(r"lib(cu(?!da\b)|npp|nv|nccl)\w*\.so")
_WHY = "which works only with NVIDIA's driver"


def _is_stand_in(file: str) -> bool:
    return (Path(file).parent.parent / settings.STAND_IN_MARK).exists()


def _caller() -> str | None:
    files = dropwhile(lambda file: not _is_stand_in(file), origins.calling_files())
    return next(dropwhile(_is_stand_in, files), None)


def complaint() -> str:
    """For a call that only NVIDIA's own code makes of the driver."""
    file = _caller() or os.path.realpath("/proc/self/exe")
    name, held = os.path.basename(file), f"{file} contains NVIDIA's own CUDA runtime, {_WHY}"
    if name.startswith("libcudart."):
        return f"{file} is NVIDIA's own CUDA runtime, {_WHY}. Build the program with CUDA 12 or 13"
    if _NVIDIAS.match(name):
        return f"{held}. softwarp has no stand-in for this library, so do without its calls"
    if os.path.realpath(file) == os.path.realpath("/proc/self/exe"):
        return f"{held}. Link it with `-cudart shared`, or build it under `softwarp run`"
    if package := re.search(r"-packages/([^/.]+)", file):
        rebuild = f"softwarp run -- {os.path.basename(sys.executable)} -m pip install --no-binary"
        return f"{held}. For `{package[1]}` to use the GPU, build it from source: {rebuild} ..."
    return f"{held}. Link that library with `-cudart shared`, or build it under `softwarp run`"
