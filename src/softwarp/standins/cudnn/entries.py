"""Handles, without which XLA compiles nothing, and the functions whose results are no status."""

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, Spelt, entry
from softwarp.standins.routines import parameters

_MAJOR, _MINOR = 9, 99  # programs refuse a minor version below that of their headers


class Context(parameters.Handle):
    SPELT, UNKNOWN = Spelt("cudnnHandle_t"), 2000


parameters.declare_properties("cudnnGetProperty", {_MAJOR: _MINOR})


@entry("cudnnCreate")
def create(out: int) -> None:
    Context().publish(out)


@entry("cudnnDestroy")
def destroy(context: Context) -> None:
    context.destroy()


@entry("cudnnSetStream")
def set_stream(context: Context, stream: int) -> None:
    """No work is ever put in it."""


@entry("cudnnGetErrorString")
def describe(status: Int) -> int:
    return raw.lasting_text(f"CUDNN_STATUS_{'NOT_SUPPORTED' if status else 'SUCCESS'}")


@entry("cudnnGetVersion")
def get_version() -> int:
    return _MAJOR * 10000 + _MINOR * 100


@entry("cudnnGetCudartVersion cudnnGetMaxDeviceVersion")
def get_needs() -> int:
    return 0


@entry("cudnnGetLastErrorString")
def get_last_error(out: int, room: int) -> None:
    raw.put_text(out, room, "softwarp does not support cuDNN")
