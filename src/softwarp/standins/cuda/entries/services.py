"""Errors, and finding functions by name."""

import ctypes
from functools import cache

from softwarp.standins.cuda import raw, status
from softwarp.standins.cuda.api import Int, entry
from softwarp.standins.cuda.machine import CUDA_VERSION, thread
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.embedding import is_native_program
from softwarp.supervision import Fact, note

_UNRECOGNISED = "unrecognized error code"
_PER_THREAD_STREAM = 2
_OPTIONAL_TABLE = bytes.fromhex("da9151d33ae6cc41a5c04f26d533e328")  # NVRTC does without it


@entry("cuGetErrorName")
def get_name(code: Int, out: int) -> None:
    _put_text(out, status.name_of(code, for_runtime=False))


@entry("cuGetErrorString")
def get_description(code: Int, out: int) -> None:
    _put_text(out, status.description_of(code, for_runtime=False))


def _put_text(out: int, text: str | None) -> None:
    raw.put(out, "P", raw.lasting_text(text) if text else 0)
    require(text)


@entry("cudaGetErrorName", bare=True)
def name_of(code: Int) -> int:
    return raw.lasting_text(status.name_of(code, for_runtime=True) or _UNRECOGNISED)


@entry("cudaGetErrorString", bare=True)
def description_of(code: Int) -> int:
    return raw.lasting_text(status.description_of(code, for_runtime=True) or _UNRECOGNISED)


@entry("cudaPeekAtLastError", bare=True)
def peek_at_last_error() -> int:
    """A fault's error is never cleared."""
    return thread.last_error or (thread.stack[-1].error if thread.stack else 0)


@entry("cudaGetLastError", bare=True)
def take_last_error() -> int:
    error, thread.last_error = peek_at_last_error(), 0
    return error


@cache
def _variants() -> dict[str, list[tuple[int, str]]]:
    """For each function, its symbols with the versions that brought them."""
    found: dict[str, list[tuple[int, str]]] = {}
    for word in status.listed("driver").split():
        symbol, _, since = word.partition("@")
        found.setdefault(symbol.rpartition("_v")[0] if since else symbol, []).append(
            (int(since or 0), symbol)
        )
    return found


@entry("cuGetProcAddress")
def get_function(name: int, out: int, version: Int, flags: int) -> None:
    get_function_and_outcome(name, out, version, flags, 0)
    require(raw.get(out, "P")[0], Status.NOT_FOUND)


@entry("cuGetProcAddress_v2")
def get_function_and_outcome(name: int, out: int, version: Int, flags: int, outcome: int) -> None:
    variants = _variants().get(raw.get_text(name), [])
    usable = [variant for variant in variants if variant[0] <= version]
    symbol = usable and max(usable)[1] + "_ptsz" * (flags == _PER_THREAD_STREAM)
    address = ctypes.cast(_driver()[symbol], ctypes.c_void_p).value if symbol else 0
    raw.put(out, "P", address)
    raw.put_if_wanted(outcome, "i", 0 if usable else 2 if variants else 1)


@cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


@entry("cudaGetDriverEntryPointByVersion")
def get_driver_function(name: int, out: int, version: Int, flags: int, outcome: int) -> None:
    get_function_and_outcome(name, out, version, flags, outcome)


@entry("cudaGetDriverEntryPoint")
def get_newest_driver_function(name: int, out: int, flags: int, outcome: int) -> None:
    get_function_and_outcome(name, out, CUDA_VERSION, flags, outcome)


@entry("cuGetExportTable")
def get_private_table(table: int, identifier: int) -> int:
    """NVIDIA's own libraries begin with this, and then check that the driver is NVIDIA's."""
    if raw.get_bytes(identifier, 16) == _OPTIONAL_TABLE:
        return Status.NOT_SUPPORTED
    if is_native_program():  # Python's libraries only try, and then do without a GPU
        note(Fact.REFUSED)
    raw.say_once(
        "this program contains NVIDIA's own CUDA runtime or libraries, which work only with"
        " NVIDIA's driver. Link it with `-cudart shared`, or build it under `softwarp run`"
    )
    return Status.NOT_SUPPORTED


@entry("cuProfilerStart cuProfilerStop cudaProfilerStart cudaProfilerStop")
def switch_profiler() -> None:
    """As on a GPU to which no profiler is attached."""
