"""Finds the Python that native programs embed."""

import os
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

ADVICE = "install the system's libpython, of 3.11 or later, or use a Python that has one"
_SYSTEM_PREFIXES = ("/usr", "/usr/local")


class Python(NamedTuple):
    library: Path  # only a name, for the loader to look for, if none was found
    home: str


def find() -> Python:
    """This one if it has a shared library. The stand-ins need no package, so another will do."""
    name = sysconfig.get_config_var("INSTSONAME") or ""
    if ".so" not in name:
        name = f"libpython{sysconfig.get_python_version()}.so.1.0"
    for folder in (Path(sys.base_prefix, "lib"), Path(sysconfig.get_config_var("LIBDIR") or ".")):
        if (folder / name).exists():
            return Python(folder / name, sys.base_prefix)
    others = (
        Python(library, prefix)
        for prefix in _SYSTEM_PREFIXES
        for folder in (f"lib/{os.uname().machine}-linux-gnu", "lib64", "lib")
        for library in sorted(Path(prefix, folder).glob("libpython3.1[1-9].so.1.0"))
    )
    return next(others, Python(Path(name), sys.base_prefix))


def is_native_program() -> bool:
    """Whether this Python is the one that native/bridge.c has started."""
    return bool(sys.flags.isolated and sys.flags.no_site) and not sys.orig_argv
