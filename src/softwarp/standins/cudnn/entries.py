"""The functions whose results are no status."""

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, entry


@entry("cudnnGetErrorString")
def describe(status: Int) -> int:
    return raw.lasting_text(f"CUDNN_STATUS_{'NOT_SUPPORTED' if status else 'SUCCESS'}")


@entry("cudnnGetVersion cudnnGetCudartVersion cudnnGetMaxDeviceVersion")
def get_version() -> int:
    """No version of cuDNN is there."""
    return 0


@entry("cudnnGetLastErrorString")
def get_last_error(out: int, room: int) -> None:
    raw.put_text(out, room, "softwarp does not support cuDNN")
