"""Handles, their modes, and the library's version."""

from typing import Annotated

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt, entry
from softwarp.standins.bridge.refusals import DriverRefusal, InvalidValue, Refusal
from softwarp.standins.cublas.enumerations import MINORS, AtomicsMode, Math, PointerMode, Status
from softwarp.standins.cuda.gpus import CUDA_VERSION
from softwarp.standins.cuda.machine import finish_all
from softwarp.standins.routines import parameters
from softwarp.standins.routines.parameters import (
    TEXT,
    AnyOut,
    Bytes,
    Handle,
    InStream,
    Int,
    IntOut,
    StreamOut,
)
from softwarp.standins.routines.routine import working_context

_WORKSPACE_ALIGNMENT = 256
_MATH_FLAGS = Math.FP64_EMULATED_FIXEDPOINT_MATH | Math.MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
AnyStatus = Annotated[int, Spelt("cublasStatus_t", like="int")]


class Context(Handle):
    SPELT, UNKNOWN = Spelt("cublasHandle_t"), Status.NOT_INITIALIZED

    def __init__(self) -> None:
        try:
            self.owner = working_context()
        except DriverRefusal:
            raise Refusal(Status.NOT_INITIALIZED) from None
        self.device, self.stream = self.owner.gpu.ordinal, 0
        self.on_device = False  # its scalars
        self.math = self.math_flags = self.atomics = self.multiprocessors = 0


@entry("cublasCreate_v2")
def create(out: Annotated[int, Spelt("cublasHandle_t *")]) -> None:
    Context().publish(out)


@entry("cublasDestroy_v2")
def destroy(handle: Context) -> None:
    handle.destroy()
    finish_all(handle.owner)


@entry("cublasSetStream_v2")
def set_stream(handle: Context, stream: InStream) -> None:
    handle.stream = stream


@entry("cublasGetStream_v2")
def get_stream(handle: Context, out: StreamOut) -> None:
    raw.put(out, "P", handle.stream)


@entry("cublasSetWorkspace_v2")
def set_workspace(handle: Context, workspace: AnyOut, size: Bytes) -> None:
    """Routines take theirs from the host."""
    if workspace % _WORKSPACE_ALIGNMENT:
        raise InvalidValue


@entry("cublasSetPointerMode_v2")
def set_pointer_mode(handle: Context, mode: PointerMode) -> None:
    handle.on_device = bool(mode)


@entry("cublasGetPointerMode_v2")
def get_pointer_mode(handle: Context, out: Annotated[int, Spelt("cublasPointerMode_t *")]) -> None:
    raw.put(out, "i", handle.on_device)


@entry("cublasSetMathMode")
def set_math_mode(handle: Context, mode: Annotated[int, Spelt("cublasMath_t", like="int")]) -> None:
    handle.math, handle.math_flags = Math.find(mode & ~_MATH_FLAGS), mode & _MATH_FLAGS


@entry("cublasGetMathMode")
def get_math_mode(handle: Context, out: Annotated[int, Spelt("cublasMath_t *")]) -> None:
    raw.put(out, "i", handle.math | handle.math_flags)


@entry("cublasSetAtomicsMode")
def set_atomics_mode(handle: Context, mode: AtomicsMode) -> None:
    handle.atomics = mode


@entry("cublasGetAtomicsMode")
def get_atomics_mode(handle: Context, out: Annotated[int, Spelt("cublasAtomicsMode_t *")]) -> None:
    raw.put(out, "i", handle.atomics)


@entry("cublasSetSmCountTarget")
def set_multiprocessors(handle: Context, count: Int) -> None:
    if count < 0:
        raise InvalidValue
    handle.multiprocessors = count


@entry("cublasGetSmCountTarget")
def get_multiprocessors(handle: Context, out: IntOut) -> None:
    raw.put(out, "i", handle.multiprocessors)


@entry("cublasGetStatusName cublasGetStatusString", result=TEXT)
def describe(status: AnyStatus) -> int:
    return parameters.describe_status(Status, status)


@entry("cublasGetCudartVersion", result="size_t")
def get_runtime_version() -> int:
    return CUDA_VERSION


def _declare_version(major: int) -> None:
    @entry(parameters.versioned("cublasGetVersion_v2", MINORS, major))
    def get_version(handle: Annotated[int, Context.SPELT], out: IntOut) -> None:
        raw.put(out, "i", 10000 * major + 100 * MINORS[major])


parameters.declare_properties("cublasGetProperty", MINORS)
for _major in MINORS:
    _declare_version(_major)
