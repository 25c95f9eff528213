"""Builds a module from CuPy's source distribution against the shared runtime, in the cache."""

import fcntl
import os
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from softwarp import settings
from softwarp.errors import Error
from softwarp.host.libc import library_path
from softwarp.host.progress import progress
from softwarp.loading.binary import WORKER

THRUST = "cupy.cuda.thrust"
DEVICE_SOURCES = {
    "cupy_backends.cuda.api.runtime": [],
    "cupy.random._generator_api": ["cupy/random/cupy_distributions.cu"],
    THRUST: ["cupy/cuda/cupy_thrust.cu"],
}
EXTRA = "pip install 'softwarp[cupy]'"
_LAST_LINES = 15


@dataclass(frozen=True)
class Wheel:
    version: str
    cuda: int  # the version that it was built for
    package: Path


def _run(doing: str, *words: object, cwd: Path) -> None:
    done = subprocess.run(
        [*map(str, words)], cwd=cwd, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        said = "\n".join((done.stdout + done.stderr).splitlines()[-_LAST_LINES:])
        raise Error(f"softwarp could not {doing}. That needs g++, and {EXTRA}\n{said}")


def _sources(wheel: Wheel, folder: Path, scratch: Path) -> Path:
    """The index is pip's, if its variable names one."""
    archive = folder / f"cupy-{wheel.version}.tar.gz"
    if not archive.exists():
        index = [f"--index-url={url}" for url in os.environ.get("PIP_INDEX_URL", "").split()]
        words = "-m", "unearth", *index, "--no-binary", "--download=.", f"cupy=={wheel.version}"
        _run(f"download {archive}", *WORKER.interpreter, *words, cwd=scratch)
        (scratch / archive.name).rename(archive)
    with tarfile.open(archive) as file:
        file.extractall(scratch, filter="data")
    return scratch / f"cupy-{wheel.version}"


def _build(wheel: Wheel, name: str, root: Path) -> Path:
    """The module shares classes with the wheel's others, so it needs the wheel's directives."""
    doing, stem = f"build {name}", name.replace(".", "/")
    constants = f"CUPY_CUDA_VERSION={wheel.cuda},CUPY_HIP_VERSION=0,CUPY_USE_CUDA_PYTHON=False"
    directives = "c_api_binop_methods=True,binding=False,freethreading_compatible=True"
    cython = "-m", "cython", "-3", "--cplus", "-E", constants, "-X", directives, f"{stem}.pyx"
    _run(doing, *WORKER.interpreter, *cython, cwd=root)

    # The wheel has the copy of CCCL that the source distribution lacks.
    headers, cccl = wheel.package / "_core/include", ("cub", "thrust", "libcudacxx")
    folders = (
        *(headers / "cupy/_cccl" / each for each in cccl),
        headers,
        sysconfig.get_path("include"),
    )
    nvcc = Path(library_path("libcuda.so.1")).parents[1] / "bin/nvcc"
    flags = "-shared -Xcompiler=-fPIC -w -std=c++17 --expt-relaxed-constexpr -arch=compute_75"
    sources = f"{stem}.cpp", *DEVICE_SOURCES[name]
    words = *flags.split(), '-DCYTHON_EXTERN_C=extern "C"', *(f"-I{each}" for each in folders)
    sites = wheel.package.parent, os.environ[settings.OWN_PACKAGES]  # a toolkit may lack cuRAND
    words += tuple(f"-isystem={site}/nvidia/cu13/include" for site in sites)
    _run(doing, nvcc, *words, *sources, "-o", "module.so", cwd=root)
    return root / "module.so"


def rebuilt(wheel: Wheel, name: str) -> Path:
    folder = Path(os.environ["CUPY_CACHE_DIR"], f"modules-{wheel.version}-{wheel.cuda}")
    module = folder / f"{name}{sysconfig.get_config_var('EXT_SUFFIX')}"
    if module.exists():
        return module
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock, tempfile.TemporaryDirectory(dir=folder) as scratch:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not module.exists():  # another process may have built it meanwhile
            wait, began = "minutes" if name == THRUST else "seconds", time.monotonic()
            print(f"softwarp: building {name} once, which takes some {wait}", file=sys.stderr)
            with progress(f"building {name}"):
                _build(wheel, name, _sources(wheel, folder, Path(scratch))).rename(module)
            print(f"softwarp: built it in {time.monotonic() - began:.0f} s", file=sys.stderr)
    return module
