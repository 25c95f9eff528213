"""The C of the stand-in libraries, written from the Python functions' annotations."""

from collections.abc import Iterator
from typing import NamedTuple

from softwarp.standins.cuda import status
from softwarp.standins.cuda.api import ENTRIES
from softwarp.standins.dispatch import implementation

# The entries that symbols stand for, where the two runtimes differ. CUDA 13 gave plain names to
# what CUDA 12 has with a suffix.
_SUFFIXED = (
    "GraphAddDependencies GraphAddNode GraphGetEdges GraphNodeGetDependencies MemAdvise"
    " GraphNodeGetDependentNodes GraphRemoveDependencies MemPrefetchAsync MemcpyBatchAsync"
    " StreamUpdateCaptureDependencies"
)
RENAMED = {
    12: {"cudaRuntimeGetVersion": "cudaRuntimeGetVersion_v12"},
    13: {f"cuda{name}": f"cuda{name}_v2" for name in _SUFFIXED.split()}
    | {"cudaStreamGetCaptureInfo": "cudaStreamGetCaptureInfo_v3"},
}
IN_C = {"cudaCreateChannelDesc", "__cudaPushCallConfiguration", "__cudaPopCallConfiguration"}


class StandIn(NamedTuple):
    soname: str
    source: str
    versioned: bool = False  # whether each symbol has the soname as its version


def driver_symbols() -> list[str]:
    return [word.partition("@")[0] for word in status.listed("driver").split()]


def _implemented(prefix: str) -> list[str]:
    implementation(prefix)
    return [name for name in ENTRIES if name.startswith(prefix)]


def _function(symbol: str, called: str) -> str:
    found = implementation(called)
    sizes = list(enumerate(found.parameters if found else []))
    types = (f"word p{i}" if n == 8 else f"WORDS({n // 8}) p{i}" for i, n in sizes)
    words = ", ".join(f"p{i}" if n == 8 else f"(word)&p{i}" for i, n in sizes) or 0
    return f"FORWARD({symbol}, {called}, ({', '.join(types) or 'void'}), {len(sizes)}, {words})"


def _with_streams(symbols: list[str], renamed: dict[str, str]) -> Iterator[str]:
    """Each has twins for programs whose null stream is the thread's own."""
    for name in symbols:
        if name not in IN_C:
            yield _function(name, renamed.get(name, name))
            yield _function(f"{name}_ptsz", f"{renamed.get(name, name)}_ptsz")
            yield f"ALIAS({name}_ptds, {name}_ptsz)"


def _plain(prefix: str, *aliases: str) -> Iterator[str]:
    for name in _implemented(prefix):
        yield _function(name, name)
        yield from (f"ALIAS({alias.format(name)}, {name})" for alias in aliases)


def _source(lines: Iterator[str], *files: str) -> str:
    return "\n".join([*(f'#include "{name}"' for name in ("bridge.h", *files)), *lines])


def stand_ins() -> Iterator[StandIn]:
    """The first holds the bridge to Python, which the others link to."""
    yield StandIn("libcuda.so.1", _source(_with_streams(driver_symbols(), {}), "bridge.c"))
    for major, renamed in RENAMED.items():
        runtime = _source(_with_streams(status.listed("runtime").split(), renamed), "direct.c")
        versions = (f"__{{}}_{major}_{minor}" for minor in range(10))
        linker = _source(_plain("nvJitLink", *versions), "preloaded.c")
        yield StandIn(f"libcudart.so.{major}", runtime, versioned=True)
        yield StandIn(f"libnvrtc.so.{major}", _source(_plain("nvrtc")), versioned=True)
        yield StandIn(f"libnvJitLink.so.{major}", linker, versioned=True)
    yield StandIn("libnvidia-ml.so.1", _source(_plain("nvml")))
