"""The folder of stand-in libraries and tools, and the environment that makes programs use them."""

import importlib.util
import io
import os
import shlex
import shutil
import sys
import sysconfig
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from softwarp import settings
from softwarp.abi.protocol import Message
from softwarp.errors import Error
from softwarp.host import nvidia
from softwarp.host.timesheet import timed
from softwarp.loading.binary import building_interpreter, current_cache
from softwarp.loading.cache import key_of
from softwarp.standins.bridge import embedding
from softwarp.standins.libraries import STAND_INS
from softwarp.standins.nvjitlink.descriptor import ASAN_OPTIONS

_PACKAGE = Path(__file__).parents[1]
_KEPT_INSTALLATIONS = 8
_IN_MEMORY = Path("/dev/shm")
_TOOLS = {"nvcc": "nvcc", "nvidia-smi": "nvidia_smi", "softwarp-ptxas": "ptxas"}
# Clients' caches would otherwise keep PTX that poses as a cubin, and give it to a real GPU.
_CLIENT_CACHES = {
    "NUMBA_CACHE_DIR": "numba/",
    "TRITON_CACHE_DIR": "triton/",
    "PYCUDA_CACHE_DIR": "pycuda/",
    "CUPY_CACHE_DIR": "cupy/",
    "PYTORCH_KERNEL_CACHE_PATH": "torch-kernels/",
    "TORCHINDUCTOR_CACHE_DIR": "torch-inductor/",
    "TORCH_EXTENSIONS_DIR": "torch-extensions/",
    "CACHEDB": "tinygrad/cache.db",
}

# Only the package itself is loaded, so that the host keeps its own NumPy and all the rest.
_BOOTSTRAP = """\
import importlib.util, sys
if sys.version_info < (3, 11):
    raise ImportError("softwarp needs Python 3.11 or later in the program that it runs")
if "softwarp" not in sys.modules:
    spec = importlib.util.spec_from_file_location("softwarp", {init!r})
    sys.modules["softwarp"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["softwarp"])
from softwarp.loading.worker_process import WorkerProcess
WorkerProcess.interpreter = [{python!r}, "-E"]
"""


def bootstrap_text() -> str:
    """Python that loads this softwarp into another interpreter."""
    return _BOOTSTRAP.format(init=str(_PACKAGE / "__init__.py"), python=sys.executable)


def _openblas() -> Path:
    """Importing its package would load it."""
    spec = importlib.util.find_spec("scipy_openblas32")
    return Path((spec and spec.origin) or "/missing/").parent / "lib/libscipy_openblas.so"


def _libraries(bootstrap: str) -> dict[str, bytes]:
    """With their headers, by their paths."""
    python = embedding.find()
    key = key_of(["stand-in libraries", bootstrap, str(python)])
    if not (stored := current_cache().get(key)):
        from softwarp.standins.building import build_all  # a warm start needs no toolchain

        with building_interpreter(), timed("building the stand-in libraries"):
            built = build_all(bootstrap, python)
        stored = Message(
            {name: len(each) for name, each in built.items()}, b"".join(built.values())
        )
        current_cache().put(key, stored)
    contents = io.BytesIO(stored.blob)
    return {name: contents.read(size) for name, size in stored.fields.items()}


def _build(folder: Path, final: Path) -> None:
    from softwarp.clients import nvcc, plugins

    bootstrap = bootstrap_text()
    for name in ("lib", "bin", settings.STAND_IN_HEADERS):
        (folder / name).mkdir()
    (folder / settings.STAND_IN_MARK).touch()
    for name, content in _libraries(bootstrap).items():
        (folder / name).write_bytes(content)
    (folder / settings.OPENBLAS_LINK).symlink_to(_openblas())
    for each in STAND_INS:
        if each.is_linked_to:
            (folder / f"lib/lib{each.name}.so").symlink_to(each.soname(each.majors[0]))
    nvcc.pose_as_toolkit(folder)
    for name, module in _TOOLS.items():
        script = f"{bootstrap}from softwarp.clients.{module} import main\nmain({str(final)!r})"
        tool = folder / "bin" / name
        tool.write_text(
            f'#!/bin/sh\nexec {shlex.join([sys.executable, "-E", "-P", "-c", script])} "$@"\n'
        )
        tool.chmod(0o755)
    (folder / settings.TOOLKIT_FOR_XLA / "bin").mkdir(parents=True)
    (folder / settings.TOOLKIT_FOR_XLA / "bin/ptxas").symlink_to("../../bin/softwarp-ptxas")
    (folder / settings.TOOLKIT_FOR_XLA / "nvvm").symlink_to("../nvvm")
    for name, text in plugins.plugin_files(bootstrap).items():
        (folder / "python" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "python" / name).write_text(text)


def _is_intact(folder: Path) -> bool:
    with suppress(OSError, ValueError):
        recorded = (folder / settings.STAND_IN_MARK).read_text()
        return recorded == _inventory(folder)
    return False


def _inventory(folder: Path) -> str:
    patterns = (
        "bin/*",
        "lib/*",
        f"{settings.STAND_IN_HEADERS}/*",
        "python/*/*.py",
        "python/*.dist-info/*",
    )
    files = sorted(path for pattern in patterns for path in folder.glob(pattern))
    return repr([(f.name, f.is_symlink() or zlib.crc32(f.read_bytes())) for f in files])


def _install_in(parent: Path) -> Path:
    places = (
        sys.executable,
        _PACKAGE,
        nvidia.program("nvcc"),
        embedding.find().library,
        _openblas(),
    )
    final = parent / key_of(["installation", *map(str, places)])[:16]
    if _is_intact(final):
        with suppress(OSError):
            os.utime(final)
        return final
    parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        _build(draft, final)
        (draft / settings.STAND_IN_MARK).write_text(_inventory(draft))
        if not _is_intact(final):  # another process may have been quicker
            shutil.rmtree(final, ignore_errors=True)
            with suppress(OSError):
                draft.rename(final)
    installed = [path.parent for path in parent.glob(f"*/{settings.STAND_IN_MARK}")]
    for old in sorted(installed, key=os.path.getmtime)[:-_KEPT_INSTALLATIONS]:
        shutil.rmtree(old, ignore_errors=True)
    return final


def _suits_the_loader(folder: Path) -> bool:
    """Its variables cannot hold these characters, and it cannot map code from every mount."""
    existing = next(filter(os.path.exists, [folder, *folder.parents]))
    return not ({":", " "} & {*str(folder)} or os.statvfs(existing).f_flag & os.ST_NOEXEC)


@contextmanager
def installed() -> Iterator[Path]:
    """Builds remember the folder's path, so it stays if it can. It is not in the cache, which may
    be deleted while a program runs."""
    lasting, folder = settings.state_folder() / "stand-ins", None
    with suppress(OSError):
        folder = _install_in(lasting) if _suits_the_loader(lasting) else None
    with ExitStack() as removal:
        try:
            if not folder:
                usual = Path(tempfile.gettempdir())
                parent = usual if _suits_the_loader(usual) else _IN_MEMORY
                passing = tempfile.TemporaryDirectory(prefix="softwarp-", dir=parent)
                folder = _install_in(Path(removal.enter_context(passing)))
        except OSError as error:
            raise Error(f"cannot write the stand-in libraries: {error}") from None
        yield folder


def _client_caches(stand_ins: Path) -> dict[str, str]:
    """Clients fail if they cannot write theirs."""
    folder = settings.cache_folder() / "clients"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
            trial.write(b"?")
    except OSError:
        folder = stand_ins / "clients"
    for path in _CLIENT_CACHES.values():
        with suppress(OSError):
            (folder / os.path.dirname(path)).mkdir(parents=True, exist_ok=True)
    return {name: f"{folder}/{path}" for name, path in _CLIENT_CACHES.items()}


def environment(folder: Path) -> dict[str, str]:
    """For a program that is to run on the virtual GPU."""
    variables = dict(os.environ)

    def prepend(name: str, *paths: Path | str) -> None:
        variables[name] = ":".join([*map(str, paths), *filter(None, [variables.get(name)])])

    prepend("PATH", folder / "bin")
    prepend("PYTHONPATH", folder / "python")  # only the plug-ins are there
    prepend("LD_LIBRARY_PATH", folder / "lib")
    prepend("LIBRARY_PATH", folder / "lib")
    real = folder / settings.REAL_TOOLKIT  # for the libraries that have no stand-in
    prepend("CMAKE_LIBRARY_PATH", folder / "lib", real / "lib64", real / "lib")
    for name in ("C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "CMAKE_INCLUDE_PATH"):
        prepend(name, folder / settings.STAND_IN_HEADERS)
    # An RPATH or a full path would find NVIDIA's, unless a library of that name is already loaded.
    early = (each.soname(major) for each in STAND_INS if each.is_preloaded for major in each.majors)
    prepend("LD_PRELOAD", *(folder / "lib" / name for name in early))
    prepend("ASAN_OPTIONS", ASAN_OPTIONS)
    variables |= _client_caches(folder)
    variables.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return variables | {
        "TRITON_PTXAS_PATH": str(folder / "bin/softwarp-ptxas"),
        "TRITON_PTXAS_BLACKWELL_PATH": str(folder / "bin/softwarp-ptxas"),
        "TRITON_LIBCUDA_PATH": str(folder / "lib"),
        "TRITON_DEFAULT_BACKEND": "softwarp",
        settings.OWN_PACKAGES: sysconfig.get_path("purelib"),
        "TORCH_DEVICE_BACKEND_AUTOLOAD": "1",
        "JAX_SKIP_CUDA_CONSTRAINTS_CHECK": "1",
        "PYTORCH_NVCC": str(folder / "bin/nvcc"),
        "CUDACXX": str(folder / "bin/nvcc"),
    }
