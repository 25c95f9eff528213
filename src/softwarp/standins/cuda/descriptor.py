"""libcuda and libcudart, which share their entries."""

from collections.abc import Iterator

from softwarp.standins.bridge.stand_in import Export, StandIn, Statuses
from softwarp.standins.cuda.natives import natives
from softwarp.standins.cuda.records import NATIVE_AT, OF_RUNTIME, OWN_STREAM
from softwarp.standins.cuda.status import Status, listed, status_of_error

_MODULES = (
    "registration upcalls devices contexts launches services modules functions copies memory"
    " pools hints arrays textures linker graphs nodes capture sharing virtual_memory"
    " legacy_launches tensor_maps"
)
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
DIRECT = {"cudaCreateChannelDesc", "__cudaPushCallConfiguration", "__cudaPopCallConfiguration"}


def driver_symbols() -> list[str]:
    return [word.partition("@")[0] for word in listed("driver").split()]


def _with_twin(symbol: str, called: str) -> Iterator[Export]:
    """The twin is for programs whose null stream is the thread's own."""
    native, entry = natives().get(called), DRIVER.entry(called)
    is_bare = any(each and each.bare for each in (native, entry))
    details = OF_RUNTIME * (called.lstrip("_").startswith("cuda") and not is_bare)
    details |= native.number << NATIVE_AT if native else 0
    words = len(native.parameters) if native else 0
    yield Export(symbol, called, (), details, words)
    yield Export(f"{symbol}_ptsz", called, [f"{symbol}_ptds"], details | OWN_STREAM, words)


def _driver_exports(major: int) -> Iterator[Export]:
    for symbol in driver_symbols():
        yield from _with_twin(symbol, symbol)


def _runtime_exports(major: int) -> Iterator[Export]:
    for symbol in listed("runtime").split():
        if symbol not in DIRECT:
            yield from _with_twin(symbol, RENAMED[major].get(symbol, symbol))


DRIVER = StandIn(
    "cuda",
    [1],
    "cu[A-Z]|cuda|__cuda|softwarp",
    [f"{__package__}.entries.{name}" for name in _MODULES.split()],
    Statuses(Status.INVALID_VALUE, Status.NOT_SUPPORTED, Status.OUT_OF_MEMORY, status_of_error),
    _driver_exports,
    sources=["standins/bridge/native/bridge.c"],
    gate="softwarp_cuda_gate",
    is_versioned=False,
)
RUNTIME = DRIVER._replace(
    name="cudart",
    majors=[13, 12],
    listed=_runtime_exports,
    sources=["standins/cuda/direct.c"],
    is_versioned=True,
    is_preloaded=True,
)
