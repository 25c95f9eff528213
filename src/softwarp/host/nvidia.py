"""Finds NVIDIA's own tools and libraries, even behind the stand-ins that shadow them."""

import ctypes
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from softwarp import settings
from softwarp.errors import CompileError

_RTLD_DEEPBIND = 8  # so that its calls of its own functions do not come back to the stand-in


def _candidates(variable: str, folder: str, pattern: str) -> Iterator[Path]:
    places = [Path(place) for place in os.environ.get(variable, "").split(":") if place]
    wheels = [
        path
        for root in (*sys.path, *filter(None, [os.environ.get(settings.OWN_PACKAGES)]))
        for package in ("nvidia/*", "triton/backends/nvidia")
        for path in sorted(Path(root or ".").glob(f"{package}/{folder}"), reverse=True)
    ]
    homes = [
        os.environ.get("CUDA_HOME"),
        os.environ.get("CUDA_PATH"),
        sys.prefix,
        "/usr/local/cuda",
    ]
    toolkits = [Path(home, name) for home in homes if home for name in (folder, f"{folder}64")]
    for place in (
        (*places, *wheels, *toolkits) if folder == "bin" else (*wheels, *places, *toolkits)
    ):
        if not (place.parent / settings.STAND_IN_MARK).exists():
            yield from sorted(place.glob(pattern), reverse=True)


def programs(name: str) -> Iterator[Path]:
    return _candidates("PATH", "bin", name)


def program(name: str) -> Path | None:
    return next(programs(name), None)


@cache
def library(name: str) -> ctypes.CDLL:
    for path in _candidates("LD_LIBRARY_PATH", "lib", f"lib{name}.so.[0-9][0-9]"):
        for builtins in path.parent.glob(f"lib{name}-builtins.so.*"):
            ctypes.CDLL(str(builtins))
        is_sanitized = hasattr(ctypes.CDLL(None), "__asan_init")  # which aborts at that flag
        return ctypes.CDLL(str(path), os.RTLD_NOW | (0 if is_sanitized else _RTLD_DEEPBIND))
    raise CompileError(f"NVIDIA's lib{name} is not installed")
