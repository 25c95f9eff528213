"""Gives a process that is already running what `softwarp run` would have given it at its start."""

import atexit
import ctypes
import importlib
import os
import sys
from contextlib import ExitStack

from softwarp import settings
from softwarp.clients.installation import environment, installed
from softwarp.standins.libraries import STAND_INS

# Each of these looks for the driver, or for our plug-ins, once and for all.
_DECIDED_AT_IMPORT = ("torch", "jax", "cupy", "triton", "numba", "pycuda", "taichi", "tinygrad")


def _is_loaded(soname: str) -> bool:
    try:
        return bool(ctypes.CDLL(soname, os.RTLD_NOLOAD))
    except OSError:
        return False


def activate() -> list[str]:
    """Gives the packages and libraries for which it comes too late."""
    if settings.is_under_run():
        return []
    sonames = [each.soname(major) for each in STAND_INS for major in each.majors]
    taken = [*filter(_is_loaded, sonames)]
    lasting = ExitStack()
    atexit.register(lasting.close)
    folder = lasting.enter_context(installed())
    os.environ.update(environment(folder))
    if not taken:  # two drivers in one process would each get some of the calls
        sys.path.insert(0, str(folder / "python"))
        importlib.invalidate_caches()
        # The loader has read its paths already, but knows a loaded library by its name.
        for each in STAND_INS:
            for major in each.majors:
                scope = os.RTLD_GLOBAL if each.is_preloaded else os.RTLD_LOCAL
                ctypes.CDLL(str(folder / "lib" / each.soname(major)), scope)
    return [name for name in _DECIDED_AT_IMPORT if name in sys.modules] or taken
