"""The native functions that routines call: OpenBLAS's, and softwarp's own."""

import ctypes
from collections.abc import Callable
from pathlib import Path

from softwarp import settings
from softwarp.errors import Error
from softwarp.host import libc
from softwarp.host.once import Once
from softwarp.host.word_functions import WordFunctions
from softwarp.loading.binary import own_library


class Functions(dict[str, int]):
    """Their addresses, by name. The library is loaded when the first is asked for."""

    def __init__(self, load: Callable[[], ctypes.CDLL], pattern: str = "softwarp_{}") -> None:
        self._library, self._pattern = Once(load), pattern
        self.now = Once(lambda: WordFunctions(self._library()))  # for calls outside any stream

    def __missing__(self, name: str) -> int:
        function = self._library()[self._pattern.format(name)]
        address = self[name] = ctypes.cast(function, ctypes.c_void_p).value or 0
        return address


def own_functions(package: str) -> Functions:
    """Those in the folder `native` of one of the stand-ins' packages."""
    return Functions(lambda: own_library(f"standins/{package}/native"))


def _load_openblas() -> ctypes.CDLL:
    link = Path(libc.library_path("libcuda.so.1")).parents[1] / settings.OPENBLAS_LINK
    try:
        library = ctypes.CDLL(str(link.resolve()))
    except OSError as error:
        raise Error(f"cannot load OpenBLAS ({error}): pip install scipy-openblas32") from None
    library.scipy_openblas_set_num_threads(settings.threads())
    library.scipy_LAPACKE_set_nancheck(0)  # NaNs go through, as on a GPU
    return library


_openblas = Once(_load_openblas)
FORTRAN = Functions(_openblas, "scipy_{}_")
CBLAS = Functions(_openblas, "scipy_cblas_{}")
LAPACKE = Functions(_openblas, "scipy_LAPACKE_{}")
HELPERS = own_functions("routines")
