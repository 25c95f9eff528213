"""C++ names, from the C++ library that NumPy and LLVM need anyway."""

import ctypes
from functools import cache
from typing import Any

_LONGEST = 1 << 14  # the library recurses


@cache
def _demangler() -> Any:
    function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    function.restype = ctypes.c_void_p
    return function


def demangle(symbol: str) -> str:
    """The symbol itself, if it is not a mangled name."""
    if not symbol.startswith("_Z") or len(symbol) > _LONGEST:
        return symbol
    address = _demangler()(symbol.encode(), None, None, None)
    if not address:
        return symbol
    text = ctypes.string_at(address).decode(errors="replace")
    ctypes.CDLL(None).free(ctypes.c_void_p(address))
    return text
