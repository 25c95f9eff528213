"""Calls of softwarp's own C, where every parameter and result is a 64-bit word."""

import ctypes
from array import array
from collections.abc import Callable, Iterable


class WordFunctions:
    """A library's functions with a prefix. An argument can also be bytes, or a ctypes reference."""

    def __init__(self, library: ctypes.CDLL, prefix: str = "softwarp_") -> None:
        self._library, self._prefix = library, prefix

    def __getattr__(self, name: str) -> Callable[..., int]:
        def first_call(*words: object) -> int:
            function = self._library[self._prefix + name]
            function.restype, function.argtypes = ctypes.c_uint64, (ctypes.c_void_p,) * len(words)
            setattr(self, name, function)
            return int(function(*words))

        return first_call

    def address_of(self, name: str) -> int:
        return ctypes.cast(self._library[self._prefix + name], ctypes.c_void_p).value or 0


def words_of(values: Iterable[int]) -> "array[int]":
    """With one to spare, so that it has an address."""
    return array("Q", [*values, 0])


def start_of(table: "array[int]") -> int:
    return table.buffer_info()[0]


def words_at(address: int, count: int) -> list[int]:
    return (ctypes.c_uint64 * count).from_address(address)[:]
