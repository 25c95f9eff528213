"""One record for each GPU that softwarp can be."""

from dataclasses import dataclass

KIB = 1 << 10


@dataclass(frozen=True)
class Target:
    architecture: int  # such as 80, for sm_80
    multiprocessors: int = 108
    threads_per_multiprocessor: int = 2048
    blocks_per_multiprocessor: int = 32
    max_grid: tuple[int, int, int] = (2**31 - 1, 65535, 65535)
    max_block: tuple[int, int, int] = (1024, 1024, 64)
    max_threads: int = 1024
    max_shared: int = 163 * KIB  # of a block, static and dynamic together
    default_shared: int = 48 * KIB  # without asking for more
    reserved_shared: int = 1 * KIB  # for each resident block

    @property
    def name(self) -> str:
        return f"sm_{self.architecture}"


# All have the limits of an A100.
TARGETS = {each.name: each for each in map(Target, (70, 75, 80, 86, 87, 89))}
DEFAULT = TARGETS["sm_80"]
OLDEST, NEWEST = (choose(t.architecture for t in TARGETS.values()) for choose in (min, max))
