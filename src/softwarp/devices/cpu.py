"""The virtual GPU: an instance of the native core, with its memory and its modules."""

import weakref

from softwarp import settings
from softwarp._version import __version__
from softwarp.abi.core import Arena, Region
from softwarp.abi.requests import CORE
from softwarp.abi.tools import State
from softwarp.devices import memory, observation
from softwarp.devices.domains import Domain, Heap
from softwarp.devices.ledger import Ledger
from softwarp.devices.memory import CpuMemory
from softwarp.devices.modules import CpuModule
from softwarp.devices.promoting import Promoter
from softwarp.errors import NoAddressSpace
from softwarp.host.once import Once
from softwarp.host.word_functions import WordFunctions
from softwarp.loading.binary import Binary, own_library


class CpuBackend:
    name = "cpu"

    def __init__(self, capacity: int | None = None, core: WordFunctions | None = None) -> None:
        """A stand-in library brings the core that it contains. Its GPU's memory is closed to the
        host, whereas the Python interface shares all of its own with NumPy."""
        self.has_streams = self._closes_memory = core is not None
        threads, seed = settings.threads(), settings.shuffle_seed()
        capacity = settings.memory_size() if capacity is None else capacity
        self.default_timeout = settings.kernel_timeout()
        self.description = f"softwarp {__version__} on {threads} threads"
        self.shuffle_key = 0 if seed is None else (seed + 1) * 0x9E3779B97F4A7C15 % 2**64
        self.core = core or WordFunctions(own_library(CORE))
        if not (arena := self.core.start(min(capacity, 2**63), threads, self.shuffle_key)):
            raise NoAddressSpace(
                "cannot reserve even 256 MiB of addresses for the device: lift `ulimit -v`"
            )
        self.arena, self.ledger = Arena.from_address(arena), Ledger(self.core)
        self.heaps: weakref.WeakSet[Heap] = weakref.WeakSet()
        self.promoter = Promoter(self.core, threads)
        self._domain = Once(lambda: Domain(self))
        observation.add_backend(self)

    def allocate(self, size: int, is_set: bool = True) -> CpuMemory:
        state = State.SET if is_set else State.UNSET
        return memory.allocate(self.core, self.arena, self.ledger, size, state, is_closed=False)

    def allocate_for_kernels(self, size: int) -> CpuMemory:
        """For variables and heaps, whose addresses can reach the program."""
        return memory.allocate(
            self.core, self.arena, self.ledger, size, State.SET, self._closes_memory
        )

    def expose(self, address: int) -> None:
        self.ledger.expose(address)

    def borrow(self, address: int, size: int, owner: object) -> CpuMemory | None:
        if not 0 <= address - self.arena.start < self.arena.size:
            return None
        return CpuMemory(self.arena, self.ledger, Region(address, size), owner)

    def load(self, binary: Binary) -> CpuModule:
        binary.require_compatible()
        return CpuModule(self._domain(), binary)


cpu_backend = Once(CpuBackend)  # that of the Python interface
