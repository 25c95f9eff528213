"""HSAIL's signals and queues, through which the host and a running kernel talk."""

import ctypes
import operator
import struct
import time
from collections.abc import Callable
from itertools import count

from softwarp.abi.hsa import PACKET_SIZE, QueueField
from softwarp.arrays.handles import Handled, one_of
from softwarp.devices.cpu import cpu_backend
from softwarp.errors import ArrayError

_CONDITIONS = {"eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "gte": operator.ge}
_POLL_SECONDS = 1e-4
_AGENT_DISPATCH, _INVALID_PACKET = 2, 1  # a queue's feature, and a packet's type
_LARGEST_QUEUE = 1 << 20
_queue_ids = count(1)


def _wait_until(is_ready: Callable[[], bool], timeout: float | None) -> bool:
    deadline = None if timeout is None else time.monotonic() + timeout
    while not is_ready():
        if deadline is not None and time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


class Signal(Handled):
    """A signed number of 64 bits, or for the small machine model of 32."""

    def __init__(self, value: int = 0, *, bits: int = 64) -> None:
        if bits not in (32, 64):
            raise ArrayError(f"a signal has 32 or 64 bits, not {bits!r}")
        self._backend, self._bits, self._types = cpu_backend(), bits, (f"sig{bits}",)
        self._memory = self._backend.allocate(8)
        self._address = self._memory.address
        self._cell = (ctypes.c_int64 if bits == 64 else ctypes.c_int32).from_address(self._address)
        self.value = value

    @property
    def value(self) -> int:
        """It can be read and set while a kernel runs."""
        return self._cell.value

    @value.setter
    def value(self, value: int) -> None:
        if not hasattr(value, "__index__") or int(value) >> self._bits - 1 not in (0, -1):
            raise ArrayError(f"a signal of {self._bits} bits cannot hold {value!r}")
        self._cell.value = int(value)

    def wait(self, condition: str, value: int, timeout: float | None = None) -> bool:
        """Whether it came to be "eq", "ne", "lt" or "gte" the value within so many seconds."""
        holds = one_of("condition", condition, _CONDITIONS)
        return _wait_until(lambda: bool(holds(self.value, value)), timeout)


class Queue(Handled):
    """A ring of packets of 64 bytes, which kernels write and the host takes."""

    def __init__(self, size: int, *, bits: int = 64) -> None:
        if not isinstance(size, int) or not 0 < size <= _LARGEST_QUEUE or size & size - 1:
            raise ArrayError(f"a queue's size is a power of two up to 2**20, not {size!r}")
        self.size, self.doorbell, self._backend = size, Signal(-1, bits=bits), cpu_backend()
        self._memory = self._backend.allocate(QueueField.END + size * PACKET_SIZE)
        self._address = self._memory.address
        self._packets = self._address + QueueField.END
        header = (0, _AGENT_DISPATCH, self._packets, self.doorbell.handle, size, next(_queue_ids))
        ctypes.memmove(self._address, struct.pack("<IIQQQQ", *header), QueueField.WRITE_INDEX)
        for index in range(size):
            self._type_of(index).value = _INVALID_PACKET

    def _index(self, field: QueueField) -> ctypes.c_uint64:
        return ctypes.c_uint64.from_address(self._address + field)

    def _type_of(self, index: int) -> ctypes.c_uint8:
        return ctypes.c_uint8.from_address(self._packets + index % self.size * PACKET_SIZE)

    @property
    def read_index(self) -> int:
        return self._index(QueueField.READ_INDEX).value

    @property
    def write_index(self) -> int:
        return self._index(QueueField.WRITE_INDEX).value

    def take(self, timeout: float | None = 0) -> bytes | None:
        """The next packet, once its type is no longer "invalid"; or None after so many seconds."""
        index = self.read_index
        type_ = self._type_of(index)
        if not _wait_until(lambda: type_.value != _INVALID_PACKET, timeout):
            return None
        packet = ctypes.string_at(ctypes.addressof(type_), PACKET_SIZE)
        type_.value = _INVALID_PACKET
        self._index(QueueField.READ_INDEX).value = index + 1
        return packet
