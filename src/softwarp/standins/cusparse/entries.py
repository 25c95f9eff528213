"""Statuses' names, and the descriptors that helpers for dense solvers use too."""

from typing import Annotated

from softwarp.standins.bridge.entries import Spelt, entry
from softwarp.standins.bridge.headers import Enumeration
from softwarp.standins.routines import parameters
from softwarp.standins.routines.parameters import TEXT, Handle


class Status(Enumeration, name="cusparseStatus_t", prefix="CUSPARSE_STATUS_"):
    SUCCESS, NOT_INITIALIZED, ALLOC_FAILED, INVALID_VALUE, ARCH_MISMATCH = range(5)
    MAPPING_ERROR, EXECUTION_FAILED, INTERNAL_ERROR, MATRIX_TYPE_NOT_SUPPORTED = range(5, 9)
    ZERO_PIVOT, NOT_SUPPORTED = 9, 10


class IndexBase(Enumeration, name="cusparseIndexBase_t", prefix="CUSPARSE_INDEX_BASE_"):
    ZERO, ONE = range(2)


class Description(Handle):
    SPELT, UNKNOWN = Spelt("cusparseMatDescr_t"), Status.INVALID_VALUE
    base = IndexBase.ZERO


parameters.declare_properties("cusparseGetProperty", {12: 6})


@entry("cusparseGetErrorName cusparseGetErrorString", result=TEXT)
def describe(status: Annotated[int, Status.SPELT]) -> int:
    return parameters.describe_status(Status, status)


@entry("cusparseCreateMatDescr")
def create(out: Annotated[int, Spelt("cusparseMatDescr_t *")]) -> None:
    Description().publish(out)


@entry("cusparseDestroyMatDescr")
def destroy(description: Description) -> None:
    description.destroy()


@entry("cusparseSetMatIndexBase")
def set_base(description: Description, base: IndexBase) -> None:
    description.base = base


@entry("cusparseGetMatIndexBase", result=IndexBase.SPELT.text)
def get_base(description: Description) -> int:
    return description.base
