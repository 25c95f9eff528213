"""Enough of the management library for programs that ask whether there is a GPU."""

from softwarp import settings
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, UInt, entry
from softwarp.standins.cuda.gpus import CUDA_VERSION, DRIVER_VERSION, Gpu
from softwarp.standins.cuda.machine import initialise
from softwarp.standins.cuda.status import require

_INVALID_ARGUMENT = 2
_DESCRIPTIONS = {0: "Success", _INVALID_ARGUMENT: "Invalid Argument", 3: "Not Supported"}


def _gpu(handle: int) -> Gpu:
    """A handle is one more than the index. CUDA_VISIBLE_DEVICES hides nothing here."""
    require(1 <= handle <= settings.devices(), _INVALID_ARGUMENT)
    in_use = (
        [gpu for gpu in initialise.made.gpus if gpu.physical == handle - 1]
        if initialise.made
        else []
    )
    return in_use[0] if in_use else Gpu(handle - 1, handle - 1)


@entry("nvmlInit nvmlInit_v2 nvmlInitWithFlags nvmlShutdown")
def start_or_stop() -> None:
    """There is no state."""


@entry("nvmlErrorString")
def describe(code: Int) -> int:
    return raw.lasting_text(_DESCRIPTIONS.get(code, "Unknown Error"))


@entry("nvmlSystemGetDriverVersion nvmlSystemGetNVMLVersion")
def get_driver_version(out: int, room: UInt) -> None:
    raw.put_text(out, room, DRIVER_VERSION)


@entry("nvmlSystemGetCudaDriverVersion nvmlSystemGetCudaDriverVersion_v2")
def get_cuda_version(out: int) -> None:
    raw.put(out, "i", CUDA_VERSION)


@entry("nvmlDeviceGetCount nvmlDeviceGetCount_v2")
def get_count(out: int) -> None:
    raw.put(out, "I", settings.devices())


@entry("nvmlDeviceGetHandleByIndex nvmlDeviceGetHandleByIndex_v2")
def get_by_index(index: UInt, out: int) -> None:
    raw.put(out, "P", _gpu(index + 1).physical + 1)


@entry("nvmlDeviceGetIndex nvmlDeviceGetMinorNumber")
def get_index(handle: int, out: int) -> None:
    raw.put(out, "I", _gpu(handle).physical)


@entry("nvmlDeviceGetName")
def get_name(handle: int, out: int, room: UInt) -> None:
    raw.put_text(out, room, _gpu(handle).name)


@entry("nvmlDeviceGetUUID")
def get_uuid(handle: int, out: int, room: UInt) -> None:
    raw.put_text(out, room, _gpu(handle).uuid_text)


@entry("nvmlDeviceGetMemoryInfo")
def get_memory(handle: int, out: int) -> None:
    gpu = _gpu(handle)
    raw.put(out, "3Q", gpu.capacity, gpu.capacity - gpu.used, gpu.used)


@entry("nvmlDeviceGetCudaComputeCapability")
def get_capability(handle: int, major: int, minor: int) -> None:
    raw.put(major, "i", _gpu(handle).architecture // 10)
    raw.put(minor, "i", _gpu(handle).architecture % 10)
