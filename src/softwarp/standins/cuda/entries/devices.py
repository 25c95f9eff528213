"""Devices and their attributes."""

from softwarp.standins.cuda import attributes, machine, raw
from softwarp.standins.cuda.api import Int, UInt, entry
from softwarp.standins.cuda.machine import gpu
from softwarp.standins.cuda.status import Status, require


@entry("cuInit")
def initialise(flags: UInt) -> None:
    require(flags == 0)
    machine.initialise()
    machine.machine()


@entry("cuDriverGetVersion cudaDriverGetVersion cudaRuntimeGetVersion", bare=True)
def get_version(version: int) -> None:
    raw.put(version, "i", machine.CUDA_VERSION)


@entry("cudaRuntimeGetVersion_v12", bare=True)
def get_version_of_cuda_12(version: int) -> None:
    raw.put(version, "i", 12_090)


@entry("cuDeviceGetCount")
def get_count(count: int) -> None:
    raw.put(count, "i", len(machine.machine().gpus))


@entry("cudaGetDeviceCount", bare=True)
def get_count_initialising(count: int) -> None:
    raw.put(count, "i", 0)
    raw.put(count, "i", len(machine.initialise().gpus))


@entry("cuDeviceGet")
def get_device(device: int, ordinal: Int) -> None:
    raw.put(device, "i", gpu(ordinal).ordinal)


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


@entry("cuDeviceGetAttribute cudaDeviceGetAttribute")
def get_attribute(value: int, number: Int, device: Int) -> None:
    require(0 < number <= attributes.LAST_ATTRIBUTE)
    raw.put(value, "i", attributes.attribute(gpu(device), number))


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
