"""What a device must offer to the public interface."""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

from softwarp.abi.protocol import KernelManifest
from softwarp.loading.binary import Binary

Triple = tuple[int, int, int]


class Configuration(NamedTuple):
    grid: Triple
    block: Triple
    shared: int = 0
    timeout: float | None = None
    items: Triple | None = None  # the grid's threads, if they need not fill its blocks
    dimensions: int = 0  # as the launch spelt them
    cluster: Triple | None = None  # in blocks

    @property
    def threads(self) -> Triple:
        x, y, z = (blocks * size for blocks, size in zip(self.grid, self.block, strict=True))
        return self.items or (x, y, z)

    @property
    def is_partial(self) -> bool:
        return self.items is not None and any(map(int.__mod__, self.items, self.block))


class Memory(Protocol):
    """An allocation, which starts as zeros and lasts for as long as it is referred to."""

    size: int

    @property
    def address(self) -> int: ...

    def write(self, offset: int, host_address: int, size: int) -> None: ...

    def read(self, offset: int, host_address: int, size: int) -> None: ...


class LoadedKernel(Protocol):
    def launch(self, configuration: Configuration, arguments: bytes) -> None:
        """Returns when the kernel is done."""


class LoadedModule(Protocol):
    def kernel(self, manifest: KernelManifest) -> LoadedKernel: ...

    def variable(self, name: str) -> tuple[Memory, int]:
        """Where it lies, as an allocation and an offset."""


class Backend(Hashable, Protocol):
    name: str
    description: str

    def allocate(self, size: int, is_set: bool = True) -> Memory:
        """Unless it is set, the checks report kernels that rely on its zeros."""

    def expose(self, address: int) -> None:
        """The allocation there may now be written by other means than kernels and `write`."""

    def borrow(self, address: int, size: int, owner: object) -> Memory | None:
        """Another's memory, whose owner is kept alive; or None if kernels cannot reach it."""

    def load(self, binary: Binary) -> LoadedModule: ...
