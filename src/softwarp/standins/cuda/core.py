"""The C half of the driver, as its Python half reaches it."""

import ctypes
from functools import cache

from softwarp.host.word_functions import WordFunctions
from softwarp.standins.cuda.records import Caller, Driver
from softwarp.standins.cuda.status import require


@cache
def functions(prefix: str) -> WordFunctions:
    return WordFunctions(ctypes.CDLL("libcuda.so.1"), prefix)


def native() -> WordFunctions:
    """What the driver's C offers to Python alone."""
    return functions("softwarp_cuda_")


def check(status: int) -> None:
    require(not status, status)


def call(name: str, *words: object) -> None:
    """One of CUDA's own functions."""
    check(getattr(functions(""), name)(*words))


@cache
def driver() -> Driver:
    return Driver.from_address(native().driver())


def caller() -> Caller:
    return Caller.from_address(native().caller())
