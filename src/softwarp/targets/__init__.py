"""One record for each GPU that softwarp can be."""

from dataclasses import dataclass

KIB, MIB = 1 << 10, 1 << 20

# All GPUs have these.
WARP_SIZE = 32
MAX_GRID = (2**31 - 1, 65535, 65535)
MAX_BLOCK = (1024, 1024, 64)
MAX_THREADS = 1024
REGISTERS = 65536  # of a multiprocessor, and the most that a block can have
STATIC_SHARED = 48 * KIB  # also what a block gets without asking for more
CONSTANT_SIZE = 64 * KIB
FIRST_WITH_CLUSTERS, PORTABLE_CLUSTER = 90, 8
TEXTURE_ALIGNMENT, PITCH_ALIGNMENT = 512, 32


@dataclass(frozen=True)
class Target:
    architecture: int  # such as 80, for sm_80
    model: str  # whose figures these are
    multiprocessors: int
    threads_per_multiprocessor: int
    blocks_per_multiprocessor: int
    shared_per_multiprocessor: int
    l2_size: int
    memory_bus_width: int  # in bits
    memory_clock: int  # in kHz
    singles_per_double: int  # how much slower doubles are
    copy_engines: int
    is_integrated: bool = False

    @property
    def name(self) -> str:
        return f"sm_{self.architecture}"

    @property
    def reserved_shared(self) -> int:
        """Each resident block takes this much more, just below its own shared memory."""
        return KIB if self.architecture >= 80 else 0

    @property
    def shared_unit(self) -> int:
        """A block's shared memory is rounded up to a multiple of this."""
        return 128 if self.architecture >= 80 else 256

    @property
    def max_shared(self) -> int:
        """Of a block, static and dynamic together."""
        return self.shared_per_multiprocessor - self.reserved_shared

    @property
    def largest_cluster(self) -> int:
        """In blocks, for a kernel that is allowed more than all GPUs have."""
        if self.architecture < FIRST_WITH_CLUSTERS:
            return 0
        return PORTABLE_CLUSTER if self.architecture >= 120 else 2 * PORTABLE_CLUSTER

    @property
    def persisting_l2_size(self) -> int:
        return self.l2_size * 3 // 4 if self.architecture >= 80 else 0


TARGETS = {
    each.name: each
    for each in (
        Target(70, "V100", 80, 2048, 32, 96 * KIB, 6 * MIB, 4096, 877_000, 2, 6),
        Target(75, "T4", 40, 1024, 16, 64 * KIB, 4 * MIB, 256, 5_001_000, 32, 3),
        Target(80, "A100", 108, 2048, 32, 164 * KIB, 40 * MIB, 5120, 1_215_000, 2, 3),
        Target(86, "RTX 3090", 82, 1536, 16, 100 * KIB, 6 * MIB, 384, 9_751_000, 64, 2),
        Target(87, "AGX Orin", 16, 1536, 16, 164 * KIB, 4 * MIB, 256, 1_300_000, 32, 2, True),
        Target(89, "RTX 4090", 128, 1536, 24, 100 * KIB, 72 * MIB, 384, 10_501_000, 64, 2),
        Target(90, "H100 SXM", 132, 2048, 32, 228 * KIB, 50 * MIB, 5120, 2_619_000, 2, 3),
        Target(100, "B200", 148, 2048, 32, 228 * KIB, 126 * MIB, 7680, 3_996_000, 2, 4),
        Target(120, "RTX 5090", 170, 1536, 24, 100 * KIB, 96 * MIB, 512, 14_001_000, 64, 2),
    )
}
DEFAULT = TARGETS["sm_80"]
OLDEST, *_, NEWEST = TARGETS.values()


def target_of(architecture: int) -> Target:
    return TARGETS[f"sm_{architecture}"]
