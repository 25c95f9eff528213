"""What a virtual GPU says of itself: an A100's limits, by the numbers of CUdevice_attribute."""

import struct
from typing import Any

from softwarp.abi.kernels import KIB, MIB
from softwarp.standins.cuda.gpus import Gpu
from softwarp.targets import DEFAULT

# In the order of cudaDeviceProp: each field's format, with the attribute and value of each element.
# A field marked 12 is only in CUDA 12's struct. Attributes that are not listed are 0.
_FIELDS: list[tuple[Any, ...]] = [
    ("N", {8: DEFAULT.default_shared}),
    ("i", {12: 65536, 10: 32}),  # registers, warp size
    ("N", {11: 2**31 - 1}),  # pitch
    (
        "i",
        dict(
            zip(
                range(1, 8),
                (DEFAULT.max_threads, *DEFAULT.max_block, *DEFAULT.max_grid),
                strict=True,
            )
        ),
    ),
    ("i", {13: 1_000_000}, 12),  # kHz, as the device's clock counts
    ("N", {9: 64 * KIB}),  # constant memory
    ("i", {75: "major", 76: "minor"}),
    ("N", {14: 256, 51: 32}),  # alignments of textures and their pitches
    ("i", {15: 1}, 12),  # overlap
    ("i", {16: DEFAULT.multiprocessors}),
    ("i", {17: 0}, 12),  # watchdog
    ("i", {18: 0, 19: 1}),  # integrated, maps host memory
    ("i", {20: 0}, 12),  # compute mode
    ("i", {21: 131072, 77: 32768}),  # sizes of textures
    ("i", {69: 2**28}, 12),
    ("i", {22: 131072, 23: 65536, 73: 32768, 74: 32768, 70: 131072, 71: 65000, 72: 2097120}),
    ("i", {45: 32768, 46: 32768, 24: 16384, 25: 16384, 26: 16384, 47: 8192, 48: 8192, 49: 32768}),
    ("i", {52: 32768, 42: 32768, 43: 2048, 27: 32768, 28: 32768, 29: 2048, 53: 32768, 54: 2046}),
    ("i", {55: 32768, 56: 131072, 57: 65536, 58: 16384, 59: 16384, 60: 16384}),  # of surfaces
    ("i", {61: 32768, 62: 2048, 63: 32768, 64: 32768, 65: 2048, 66: 32768, 67: 32768, 68: 2046}),
    ("N", {30: 256}),
    # Concurrent kernels, ECC, PCI, TCC, copy engines, unified addresses.
    ("i", {31: 1, 32: 0, 33: "bus", 34: 0, 50: 0, 35: 0, 40: 1, 41: 1}),
    ("i", {36: 1_215_000}, 12),  # the memory's clock
    (
        "i",
        {
            37: 5120,
            38: 40 * MIB,
            108: 0,
            39: DEFAULT.threads_per_multiprocessor,
            78: 1,
            79: 1,
            80: 1,
        },
    ),
    ("N", {81: DEFAULT.max_shared + DEFAULT.reserved_shared}),
    ("i", {82: 65536, 83: 1, 84: 0, 85: 0, 86: 1}),  # registers, managed memory, boards, atomics
    ("i", {87: 2}, 12),
    ("i", {88: 0, 89: 1, 90: 1, 91: 1, 95: 1}),  # host memory, preemption, cooperative launches
    ("i", {96: 0}, 12),
    ("N", {97: DEFAULT.max_shared}),
    ("i", {100: 0, 101: 0, 106: DEFAULT.blocks_per_multiprocessor, 109: 0}),
    ("N", {111: DEFAULT.reserved_shared}),
    ("i", {99: 1, 112: 0, 113: 1, 114: 0, 115: 1}),  # registered memory, pools
    ("i", {116: 0, 117: 0, 118: 0, 119: 0, 121: 0, 125: 1}),  # RDMA, and events between processes
]
_OTHERS = {44: 1, 102: 1, 122: 1, 123: 1}  # texture gather, virtual memory, waits for values
_VALUES = {number: value for field in _FIELDS for number, value in field[1].items()} | _OTHERS
PROPERTIES_SIZE = {12: 1032, 13: 1008}


def attribute(gpu: Gpu, number: int) -> int:
    value = _VALUES.get(number, 0)
    if isinstance(value, int):
        return value
    return {
        "major": gpu.architecture // 10,
        "minor": gpu.architecture % 10,
        "bus": gpu.physical + 1,
    }[value]


def properties(gpu: Gpu, cuda: int) -> bytes:
    """A cudaDeviceProp of CUDA 12 or 13."""
    fields = [field for field in _FIELDS if field[2:] in ((), (cuda,))]
    format_ = "256s16s8sIN" + "".join(field[0] * len(field[1]) for field in fields)
    values = [attribute(gpu, number) for field in fields for number in field[1]]
    packed = struct.pack(format_, gpu.name.encode(), gpu.uuid, b"", 0, gpu.capacity, *values)
    return packed.ljust(PROPERTIES_SIZE[cuda], b"\0")
