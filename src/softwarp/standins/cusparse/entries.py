"""The functions whose results are no status, or that programs call just to describe the machine."""

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, entry
from softwarp.standins.routines import parameters

parameters.declare_properties("cusparseGetProperty", {12: 6})


@entry("cusparseGetErrorName cusparseGetErrorString")
def describe(status: Int) -> int:
    return raw.lasting_text(f"CUSPARSE_STATUS_{'NOT_SUPPORTED' if status else 'SUCCESS'}")
