"""Devices and their attributes."""

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, entry
from softwarp.standins.cuda import attributes, machine
from softwarp.standins.cuda.gpus import CUDA_VERSION
from softwarp.standins.cuda.machine import gpu
from softwarp.standins.cuda.status import Status, require


@entry("cuDriverGetVersion cudaDriverGetVersion cudaRuntimeGetVersion", bare=True)
def get_version(version: int) -> None:
    raw.put(version, "i", CUDA_VERSION)


@entry("cudaRuntimeGetVersion_v12", bare=True)
def get_version_of_cuda_12(version: int) -> None:
    raw.put(version, "i", 12_090)


@entry("cuDeviceGetName")
def get_name(name: int, room: Int, device: Int) -> None:
    raw.put_text(name, room, gpu(device).name)


@entry("cuDeviceGetUuid cuDeviceGetUuid_v2")
def get_uuid(uuid: int, device: Int) -> None:
    raw.put_bytes(uuid, gpu(device).uuid)


@entry("cuDeviceGetPCIBusId cudaDeviceGetPCIBusId")
def get_bus_id(text: int, room: Int, device: Int) -> None:
    raw.put_text(text, room, gpu(device).bus_id)


@entry("cuDeviceGetByPCIBusId cudaDeviceGetByPCIBusId")
def find_by_bus_id(device: int, text: int) -> None:
    wanted = raw.get_text(text).upper()
    found = [g for g in machine.machine().gpus if wanted.endswith(g.bus_id[5:])]
    require(found, Status.INVALID_DEVICE)
    raw.put(device, "i", found[0].ordinal)


@entry("cuDeviceTotalMem_v2")
def get_memory_size(size: int, device: Int) -> None:
    raw.put(size, "N", gpu(device).capacity)


@entry("cuDeviceComputeCapability")
def get_capability(major: int, minor: int, device: Int) -> None:
    raw.put(major, "i", gpu(device).architecture // 10)
    raw.put(minor, "i", gpu(device).architecture % 10)


@entry("cudaGetDeviceProperties")
def get_properties(properties: int, device: Int) -> None:
    raw.put_bytes(properties, attributes.properties(gpu(device), 13))


@entry("cudaGetDeviceProperties_v2")
def get_properties_of_cuda_12(properties: int, device: Int) -> None:
    raw.put_bytes(properties, attributes.properties(gpu(device), 12))


@entry("cudaChooseDevice")
def choose_device(device: int, properties: int) -> None:
    """All are alike."""
    raw.put(device, "i", 0)


@entry("cuDeviceCanAccessPeer cudaDeviceCanAccessPeer")
def can_access_peer(answer: int, device: Int, peer: Int) -> None:
    raw.put(answer, "i", gpu(device) is not gpu(peer))


@entry("cuDeviceGetP2PAttribute cudaDeviceGetP2PAttribute")
def get_link_attribute(value: int, number: Int, device: Int, peer: Int) -> None:
    require(gpu(device) is not gpu(peer), Status.INVALID_DEVICE)
    require(1 <= number <= 5)
    raw.put(value, "i", number in (2, 3, 4))  # access, atomics and arrays all work
