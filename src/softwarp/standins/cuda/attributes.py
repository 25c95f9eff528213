"""What a virtual GPU says of itself, as attributes and as a cudaDeviceProp."""

import struct
from typing import NamedTuple

from softwarp import targets
from softwarp.standins.cuda.gpus import Gpu
from softwarp.targets import KIB, MIB

_PROPERTIES_SIZE = {12: 1032, 13: 1008}  # by CUDA's major version
_CLOCK = 1_000_000  # in kHz, as the device's clock counts


class _Field(NamedTuple):
    """Of cudaDeviceProp. It has one value for each of its numbers in CUdevice_attribute."""

    name: str
    numbers: int | tuple[int, ...]
    values: int | tuple[int, ...]
    format: str = "i"
    is_dropped: bool = False  # from the struct, by CUDA 13

    @property
    def attributes(self) -> dict[int, int]:
        numbers, values = (x if isinstance(x, tuple) else (x,) for x in (self.numbers, self.values))
        return dict(zip(numbers, values, strict=True))


_IMAGE_FIELDS = [
    _Field("maxTexture1D", 21, 131072),
    _Field("maxTexture1DMipmap", 77, 32768),
    _Field("maxTexture1DLinear", 69, 2**28, is_dropped=True),
    _Field("maxTexture2D", (22, 23), (131072, 65536)),
    _Field("maxTexture2DMipmap", (73, 74), (32768, 32768)),
    _Field("maxTexture2DLinear", (70, 71, 72), (131072, 65000, 2097120)),  # the last is the pitch
    _Field("maxTexture2DGather", (45, 46), (32768, 32768)),
    _Field("maxTexture3D", (24, 25, 26), (16384, 16384, 16384)),
    _Field("maxTexture3DAlt", (47, 48, 49), (8192, 8192, 32768)),
    _Field("maxTextureCubemap", 52, 32768),
    _Field("maxTexture1DLayered", (42, 43), (32768, 2048)),
    _Field("maxTexture2DLayered", (27, 28, 29), (32768, 32768, 2048)),
    _Field("maxTextureCubemapLayered", (53, 54), (32768, 2046)),
    _Field("maxSurface1D", 55, 32768),
    _Field("maxSurface2D", (56, 57), (131072, 65536)),
    _Field("maxSurface3D", (58, 59, 60), (16384, 16384, 16384)),
    _Field("maxSurface1DLayered", (61, 62), (32768, 2048)),
    _Field("maxSurface2DLayered", (63, 64, 65), (32768, 32768, 2048)),
    _Field("maxSurfaceCubemap", 66, 32768),
    _Field("maxSurfaceCubemapLayered", (67, 68), (32768, 2046)),
]
_OUTSIDE_THE_STRUCT = [
    _Field("canTex2DGather", 44, True),
    _Field("virtualMemoryManagementSupported", 102, True),
    _Field("canUse64BitStreamMemOps", 122, True),
    _Field("canUseStreamWaitValueNor", 123, True),
]


def image_limits(name: str) -> tuple[int, ...]:
    return next(tuple(each.attributes.values()) for each in _IMAGE_FIELDS if each.name == name)


def _fields(gpu: Gpu) -> list[_Field]:
    """In the struct's order."""
    target = gpu.target
    return [
        _Field("sharedMemPerBlock", 8, targets.STATIC_SHARED, "N"),
        _Field("regsPerBlock", 12, targets.REGISTERS),
        _Field("warpSize", 10, targets.WARP_SIZE),
        _Field("memPitch", 11, 2**31 - 1, "N"),
        _Field("maxThreadsPerBlock", 1, targets.MAX_THREADS),
        _Field("maxThreadsDim", (2, 3, 4), targets.MAX_BLOCK),
        _Field("maxGridSize", (5, 6, 7), targets.MAX_GRID),
        _Field("clockRate", 13, _CLOCK, is_dropped=True),
        _Field("totalConstMem", 9, targets.CONSTANT_SIZE, "N"),
        _Field("major, minor", (75, 76), divmod(target.architecture, 10)),
        _Field("textureAlignment", 14, targets.TEXTURE_ALIGNMENT, "N"),
        _Field("texturePitchAlignment", 51, targets.PITCH_ALIGNMENT, "N"),
        _Field("deviceOverlap", 15, True, is_dropped=True),
        _Field("multiProcessorCount", 16, target.multiprocessors),
        _Field("kernelExecTimeoutEnabled", 17, False, is_dropped=True),
        _Field("integrated", 18, target.is_integrated),
        _Field("canMapHostMemory", 19, True),
        _Field("computeMode", 20, 0, is_dropped=True),
        *_IMAGE_FIELDS,
        _Field("surfaceAlignment", 30, targets.TEXTURE_ALIGNMENT, "N"),
        _Field("concurrentKernels", 31, True),
        _Field("ECCEnabled", 32, False),
        _Field("pciBusID, pciDeviceID, pciDomainID", (33, 34, 50), (gpu.physical + 1, 0, 0)),
        _Field("tccDriver", 35, False),
        _Field("asyncEngineCount", 40, target.copy_engines),
        _Field("unifiedAddressing", 41, True),
        _Field("memoryClockRate", 36, target.memory_clock, is_dropped=True),
        _Field("memoryBusWidth", 37, target.memory_bus_width),
        _Field("l2CacheSize", 38, target.l2_size),
        _Field("persistingL2CacheMaxSize", 108, target.persisting_l2_size),
        _Field("maxThreadsPerMultiProcessor", 39, target.threads_per_multiprocessor),
        _Field("streamPrioritiesSupported", 78, True),
        _Field("globalL1CacheSupported, localL1CacheSupported", (79, 80), (True, True)),
        _Field("sharedMemPerMultiprocessor", 81, target.shared_per_multiprocessor, "N"),
        _Field("regsPerMultiprocessor", 82, targets.REGISTERS),
        _Field("managedMemory", 83, True),
        _Field("isMultiGpuBoard, multiGpuBoardGroupID", (84, 85), (False, 0)),
        _Field("hostNativeAtomicSupported", 86, False),
        _Field("singleToDoublePrecisionPerfRatio", 87, target.singles_per_double, is_dropped=True),
        _Field("pageableMemoryAccess", 88, False),
        _Field("concurrentManagedAccess", 89, True),
        _Field("computePreemptionSupported", 90, True),
        _Field("canUseHostPointerForRegisteredMem", 91, True),
        _Field("cooperativeLaunch", 95, True),
        _Field("cooperativeMultiDeviceLaunch", 96, False, is_dropped=True),
        _Field("sharedMemPerBlockOptin", 97, target.max_shared, "N"),
        _Field("pageableMemoryAccessUsesHostPageTables", 100, False),
        _Field("directManagedMemAccessFromHost", 101, False),
        _Field("maxBlocksPerMultiProcessor", 106, target.blocks_per_multiprocessor),
        _Field("accessPolicyMaxWindowSize", 109, target.persisting_l2_size and 128 * MIB - 4 * KIB),
        _Field("reservedSharedMemPerBlock", 111, target.reserved_shared, "N"),
        _Field("hostRegisterSupported", 99, True),
        _Field("sparseCudaArraySupported", 112, False),
        _Field("hostRegisterReadOnlySupported", 113, True),
        _Field("timelineSemaphoreInteropSupported", 114, False),
        _Field("memoryPoolsSupported", 115, True),
        _Field("gpuDirectRDMASupported, and its options", (116, 117, 118), (False, 0, 0)),
        _Field("memoryPoolSupportedHandleTypes", 119, 0),
        _Field("deferredMappingCudaArraySupported", 121, False),
        _Field("ipcEventSupported", 125, True),
        _Field("clusterLaunch", 120, target.largest_cluster > 0),
    ]


def attributes(gpu: Gpu) -> dict[int, int]:
    """By their numbers. Those that are left out are 0."""
    has_maps = _Field("tensorMapAccessSupported", 127, gpu.target.largest_cluster > 0)
    fields = (*_fields(gpu), *_OUTSIDE_THE_STRUCT, has_maps)
    return {number: value for each in fields for number, value in each.attributes.items()}


def properties(gpu: Gpu, cuda: int) -> bytes:
    """A cudaDeviceProp of CUDA 12 or 13."""
    fields = [each for each in _fields(gpu) if cuda == 12 or not each.is_dropped]
    format_ = "256s16s8sIN" + "".join(each.format * len(each.attributes) for each in fields)
    values = [value for each in fields for value in each.attributes.values()]
    packed = struct.pack(format_, gpu.name.encode(), gpu.uuid, b"", 0, gpu.capacity, *values)
    return packed.ljust(_PROPERTIES_SIZE[cuda], b"\0")
