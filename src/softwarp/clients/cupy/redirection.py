"""Makes `import cupy` take the rebuilt modules. It runs in the program's own Python."""

import importlib
import importlib.util
import os
import sys
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from softwarp import settings
from softwarp.clients.cupy.rebuilding import DEVICE_SOURCES, THRUST, Wheel, rebuilt
from softwarp.clients.frameworks import CUPY
from softwarp.clients.importing import after_import
from softwarp.errors import Error

CUDA_MAJOR = 13
_BACKENDS = "cupy_backends"


@cache
def _wheel() -> Wheel:
    version = importlib.import_module("cupy._version").__version__
    cuda = importlib.import_module(f"{_BACKENDS}.cuda.api.driver").get_build_version()
    CUPY.require(version)
    if cuda // 1000 != CUDA_MAJOR:
        raise Error(
            f"softwarp serves CuPy for CUDA {CUDA_MAJOR}, and this is for CUDA {cuda // 1000}:"
            f" pip install cupy-cuda{CUDA_MAJOR}x"
        )
    return Wheel(version, cuda, Path(sys.modules["cupy"].__path__[0]))


def _spec_of(name: str) -> ModuleSpec | None:
    return importlib.util.spec_from_file_location(name, rebuilt(_wheel(), name))


def _load(spec: Any) -> ModuleType:
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class _Thrust(ModuleType):
    """It takes minutes to build, which only a program that sorts should wait for."""

    available = True

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if sys.modules[THRUST] is self:
            _load(_spec_of(THRUST))
        return getattr(sys.modules[THRUST], name)


class _Finder:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return _spec_of(name) if name in DEVICE_SOURCES else None


def _refuse_cub(cub: ModuleType) -> None:
    """It is not rebuilt, and would ignore the errors of NVIDIA's runtime."""

    def refuse(*args: Any, **kwargs: Any) -> None:
        raise Error("softwarp cannot run CuPy's module for CUB: leave CUPY_ACCELERATORS empty")

    vars(cub).update({name: refuse for name in vars(cub) if name.startswith(("cub_", "device_"))})


def _allocate_each_array(cuda: Any) -> None:
    """Then the checks know where each ends. CuPy's last step in starting would install its pool."""
    set_allocator = cuda.set_allocator
    cuda.set_allocator = lambda _: setattr(cuda, "set_allocator", set_allocator)


def redirect(plugins: str) -> None:
    """CuPy has no entry point, so a plug-in takes the name of its first import, and calls this."""
    spec = PathFinder.find_spec(_BACKENDS, [path for path in sys.path if path != plugins])
    if spec is None:
        raise ModuleNotFoundError(f"No module named {_BACKENDS!r}", name=_BACKENDS)
    os.environ.setdefault("CUPY_ACCELERATORS", "")
    after_import("cupy.cuda.cub", _refuse_cub)
    sys.meta_path.insert(0, _Finder())
    sys.modules[THRUST] = _Thrust(THRUST)
    _load(spec)
    if settings.journal():
        after_import("cupy.cuda", _allocate_each_array)
