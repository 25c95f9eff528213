"""Finding functions by name."""

from functools import cache

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.embedding import is_native_program
from softwarp.standins.bridge.entries import Int, entry
from softwarp.standins.cuda import foreign_runtime, status
from softwarp.standins.cuda.core import functions
from softwarp.standins.cuda.gpus import CUDA_VERSION
from softwarp.standins.cuda.status import Status, require
from softwarp.supervision import Fact, note

_PER_THREAD_STREAM = 2
_OPTIONAL_TABLE = bytes.fromhex("da9151d33ae6cc41a5c04f26d533e328")  # NVRTC does without it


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
    address = functions("").address_of(symbol) if symbol else 0
    raw.put(out, "P", address)
    raw.put_if_wanted(outcome, "i", 0 if usable else 2 if variants else 1)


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
    raw.say_once(foreign_runtime.complaint())
    return Status.NOT_SUPPORTED


@entry("cuLogsRegisterCallback")
def decline_log() -> int:
    """PyTorch asks at its start, and does without. Causes go to standard error here."""
    return Status.NOT_SUPPORTED


@entry("cuProfilerStart cuProfilerStop cudaProfilerStart cudaProfilerStop")
def switch_profiler() -> None:
    """As on a GPU to which no profiler is attached."""
