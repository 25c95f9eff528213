"""Enough of the management library for programs that ask whether there is a GPU."""

from softwarp import settings
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, UInt, entry
from softwarp.standins.cuda.gpus import CUDA_VERSION, DRIVER_VERSION, Gpu
from softwarp.standins.cuda.machine import initialise
from softwarp.standins.cuda.status import require

_INVALID_ARGUMENT, _NOT_SUPPORTED, _NOT_FOUND = 2, 3, 6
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


@entry("nvmlDeviceGetHandleByPciBusId nvmlDeviceGetHandleByPciBusId_v2")
def get_by_bus(name: int, out: int) -> None:
    """The name is its domain, bus, device and function, and the domain may have any width."""
    place = raw.get_text(name).lower().partition(":")[2]
    handles = range(1, settings.devices() + 1)
    found = [each for each in handles if _gpu(each).bus_id.lower().partition(":")[2] == place]
    require(found, _NOT_FOUND)
    raw.put(out, "P", found[0])


@entry(
    "nvmlDeviceGetComputeRunningProcesses nvmlDeviceGetComputeRunningProcesses_v2"
    " nvmlDeviceGetComputeRunningProcesses_v3"
)
def list_processes(handle: int, count: int, out: int) -> None:
    """Each process has GPUs of its own, so it shares them with no other."""
    raw.put(count, "I", 0)


@entry("nvmlDeviceGetCurrPcieLinkGeneration nvmlDeviceGetMaxPcieLinkGeneration")
def get_link_generation(handle: int, out: int) -> None:
    raw.put(out, "I", 4)


@entry("nvmlDeviceGetCurrPcieLinkWidth nvmlDeviceGetMaxPcieLinkWidth")
def get_link_width(handle: int, out: int) -> None:
    raw.put(out, "I", 16)


@entry(
    "nvmlDeviceGetNvLinkState nvmlDeviceGetNvLinkCapability nvmlDeviceGetNvLinkRemoteDeviceType"
    " nvmlDeviceGetNvLinkRemotePciInfo_v2 nvmlDeviceGetGpuFabricInfoV"
)
def describe_links() -> int:
    """As for a GPU that has none."""
    return _NOT_SUPPORTED
