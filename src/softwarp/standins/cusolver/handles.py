"""Handles, enumerations, and the options that change nothing in LAPACK's direct methods."""

from functools import cached_property
from typing import Annotated

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import ENTRIES, Entry, Spelt, entry
from softwarp.standins.bridge.headers import Enumeration
from softwarp.standins.bridge.refusals import DriverRefusal, Refusal
from softwarp.standins.routines import parameters
from softwarp.standins.routines.parameters import Handle, InStream, Int, IntOut, StreamOut
from softwarp.standins.routines.routine import working_context

_MINORS = {12: 0, 11: 7}


class Status(Enumeration, name="cusolverStatus_t", prefix="CUSOLVER_STATUS_"):
    SUCCESS, NOT_INITIALIZED, ALLOC_FAILED, INVALID_VALUE, ARCH_MISMATCH = range(5)
    MAPPING_ERROR, EXECUTION_FAILED, INTERNAL_ERROR, MATRIX_TYPE_NOT_SUPPORTED = range(5, 9)
    NOT_SUPPORTED, ZERO_PIVOT, INVALID_LICENSE, INVALID_WORKSPACE = 9, 10, 11, 31


class Vectors(Enumeration, name="cusolverEigMode_t", prefix="CUSOLVER_EIG_MODE_"):
    NOVECTOR, VECTOR = range(2)

    @cached_property
    def letter(self) -> int:
        return b"NV"[self]


class Pencil(Enumeration, name="cusolverEigType_t", prefix="CUSOLVER_EIG_"):
    TYPE_1, TYPE_2, TYPE_3 = range(1, 4)


class Range(Enumeration, name="cusolverEigRange_t", prefix="CUSOLVER_EIG_"):
    RANGE_ALL, RANGE_I, RANGE_V = range(1001, 1004)


class Algorithm(Enumeration, name="cusolverAlgMode_t", prefix="CUSOLVER_"):
    ALG_0, ALG_1, ALG_2 = range(3)


class Function(Enumeration, name="cusolverDnFunction_t", prefix="CUSOLVERDN_"):
    GETRF, POTRF, SYEVBATCHED = range(3)


class Determinism(Enumeration, name="cusolverDeterministicMode_t", prefix="CUSOLVER_"):
    DETERMINISTIC_RESULTS, ALLOW_NON_DETERMINISTIC_RESULTS = 1, 2


class Context(Handle):
    SPELT, UNKNOWN = Spelt("cusolverDnHandle_t"), Status.NOT_INITIALIZED

    def __init__(self) -> None:
        try:
            self.device = working_context().gpu.ordinal
        except DriverRefusal:
            raise Refusal(Status.NOT_INITIALIZED) from None
        self.stream, self.determinism = 0, Determinism.DETERMINISTIC_RESULTS


class Parameters(Handle):
    SPELT, UNKNOWN = Spelt("cusolverDnParams_t"), Status.INVALID_VALUE


class EigenJacobi(Handle):
    SPELT, UNKNOWN = Spelt("syevjInfo_t"), Status.INVALID_VALUE


class SingularJacobi(Handle):
    SPELT, UNKNOWN = Spelt("gesvdjInfo_t"), Status.INVALID_VALUE


MaybeParameters = Annotated[int, Parameters.SPELT]


def _declare_life(noun: str, kind: type[Handle]) -> None:
    out = Annotated[int, Spelt(f"{kind.SPELT.text} *")]
    ENTRIES[f"cusolverDnCreate{noun}"] = Entry(lambda out: kind().publish(out), {"out": out})
    ENTRIES[f"cusolverDnDestroy{noun}"] = Entry(kind.destroy, {"handle": kind})


def _declare_jacobi(name: str, kind: type[Handle]) -> None:
    """Jacobi's iteration is never run, so it has neither sweeps nor a residual."""
    real, real_out = (Annotated[float, Spelt(each)] for each in ("double", "double *"))
    for option, value in (("Tolerance", real), ("MaxSweeps", Int), ("SortEig", Int)):
        ENTRIES[f"cusolverDnX{name}Set{option}"] = Entry(
            lambda *_: None, {"options": kind, "value": value}
        )
    for figure, out, zero in (("Residual", real_out, bytes(8)), ("Sweeps", IntOut, bytes(4))):
        kinds = {"handle": Context, "options": kind, "out": out}
        ENTRIES[f"cusolverDnX{name}Get{figure}"] = Entry(
            lambda _, __, out, zero=zero: raw.put_bytes(out, zero), kinds
        )


for _noun, _kind in {
    "": Context,
    "Params": Parameters,
    "SyevjInfo": EigenJacobi,
    "GesvdjInfo": SingularJacobi,
}.items():
    _declare_life(_noun, _kind)
_declare_jacobi("syevj", EigenJacobi)
_declare_jacobi("gesvdj", SingularJacobi)
parameters.declare_properties("cusolverGetProperty", _MINORS)
parameters.declare_version("cusolverGetVersion", _MINORS)


@entry("cusolverDnSetStream")
def set_stream(handle: Context, stream: InStream) -> None:
    handle.stream = stream


@entry("cusolverDnGetStream")
def get_stream(handle: Context, out: StreamOut) -> None:
    raw.put(out, "P", handle.stream)


@entry("cusolverDnSetDeterministicMode")
def set_determinism(handle: Context, mode: Determinism) -> None:
    handle.determinism = mode


@entry("cusolverDnGetDeterministicMode")
def get_determinism(
    handle: Context, out: Annotated[int, Spelt("cusolverDeterministicMode_t *")]
) -> None:
    raw.put(out, "i", handle.determinism)


@entry("cusolverDnSetAdvOptions")
def choose_algorithm(options: Parameters, function: Function, algorithm: Algorithm) -> None:
    """There is only one."""
