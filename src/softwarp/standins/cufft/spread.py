"""Complex transforms whose data is spread over several GPUs. It is gathered, and spread again."""

import ctypes
import math
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_int, c_size_t, c_void_p
from typing import Annotated

from softwarp.abi.core import Kind as Memory
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt, entry
from softwarp.standins.bridge.headers import Enumeration
from softwarp.standins.bridge.refusals import DriverRefusal, InvalidValue, Refusal
from softwarp.standins.cuda.allocations import KeptMemory
from softwarp.standins.cuda.core import native
from softwarp.standins.cuda.machine import finish_all, machine, primary
from softwarp.standins.cuda.records import BLOCKING
from softwarp.standins.cuda.status import require
from softwarp.standins.cuda.work import Box, copy_of
from softwarp.standins.cufft.plans import Plan, Result
from softwarp.standins.routines.parameters import AnyOut, Int, IntOut
from softwarp.standins.routines.routine import working_context

_MOST_GPUS, _VERSION = 64, 0x01000000
_spread: dict[int, "Spread"] = {}


class Arrangement(Enumeration, name="cufftXtSubFormat", prefix="CUFFT_XT_FORMAT_"):
    INPUT, OUTPUT, INPLACE, INPLACE_SHUFFLED = range(4)


class Direction(Enumeration, name="cufftXtCopyType", prefix="CUFFT_COPY_"):
    HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE = range(3)


class _Parts(ctypes.Structure):
    _fields_ = (
        ("version", c_int),
        ("count", c_int),
        ("gpus", c_int * _MOST_GPUS),
        ("data", c_void_p * _MOST_GPUS),
        ("sizes", c_size_t * _MOST_GPUS),
        ("state", c_void_p),
    )


class _Descriptor(ctypes.Structure):
    _fields_ = (
        ("version", c_int),
        ("parts", c_void_p),
        ("library", c_int),
        ("arrangement", c_int),
        ("state", c_void_p),
    )


@contextmanager
def _in_the_driver() -> Iterator[None]:
    working_context()
    try:
        yield
    except Refusal:
        raise DriverRefusal from None


class Spread:
    """Each GPU has a share of the first axis, or of the second in a shuffled single transform."""

    SPELT = Spelt("cudaLibXtDesc *")

    def __init__(self, plan: Plan, arrangement: Arrangement) -> None:
        transform = plan.transform
        self.gpus, self.size = plan.gpus, transform.types[0].size
        self.shape = [transform.batch] * (transform.batch > 1) + [*transform.lengths]
        self.is_single = transform.batch == 1
        parts = self.parts = _Parts(_VERSION, len(self.gpus), tuple(self.gpus))
        self.descriptor = _Descriptor(_VERSION, ctypes.addressof(parts), 0, arrangement)
        self.memory = []
        for i, gpu in enumerate(self.gpus):
            parts.sizes[i] = max(
                math.prod(self._share(i, axis)[1:3]) for axis in {0, self._shuffled_axis}
            )
            with _in_the_driver():
                native().activate(primary(gpu).domain.address)
                self.memory.append(KeptMemory(primary(gpu), max(parts.sizes[i], 1)))
            parts.data[i] = self.memory[-1].address

    @classmethod
    def find(cls, address: int) -> "Spread":
        if address not in _spread:
            raise InvalidValue
        return _spread[address]

    @property
    def _shuffled_axis(self) -> int:
        return int(self.is_single and len(self.shape) > 1)

    def _share(self, i: int, axis: int) -> tuple[int, int, int, int]:
        """In the whole array: the offset and the width of its rows, their count and their pitch."""
        each, more = divmod(self.shape[axis], len(self.gpus))
        inner = math.prod(self.shape[axis + 1 :]) * self.size
        first, count = i * each + min(i, more), each + (i < more)
        return first * inner, count * inner, math.prod(self.shape[:axis]), self.shape[axis] * inner

    def copy(self, whole: int, gathers: bool) -> None:
        is_shuffled = self.descriptor.arrangement == Arrangement.INPLACE_SHUFFLED
        with _in_the_driver():
            finish_all()
            for i, memory in enumerate(self.memory):
                offset, width, rows, pitch = self._share(i, self._shuffled_axis * is_shuffled)
                sides = Box(whole + offset, pitch), Box(memory.address, width)
                copy_of(*(sides if gathers else sides[::-1]), (width, rows, 1)).perform(BLOCKING)
            finish_all()

    def gathered(self) -> KeptMemory:
        with _in_the_driver():
            whole = KeptMemory(working_context(), math.prod(self.shape) * self.size, Memory.PINNED)
        self.copy(whole.address, gathers=True)
        return whole


@entry("cufftXtSetGPUs")
def set_gpus(plan: Plan, count: Int, gpus: IntOut) -> None:
    require(2 <= count <= _MOST_GPUS and not plan.made, Result.INVALID_VALUE)
    chosen = raw.get(gpus, f"{count}i")
    require(all(0 <= gpu < len(machine().gpus) for gpu in chosen), Result.INVALID_DEVICE)
    plan.gpus = chosen


@entry("cufftXtMalloc")
def allocate(
    plan: Plan, out: Annotated[int, Spelt("cudaLibXtDesc **")], arrangement: Arrangement
) -> None:
    require(plan.gpus, Result.INVALID_PLAN)
    if plan.transform.is_real or plan.transform.embeddings:
        raise raw.unsupported("a real or strided transform on several GPUs")
    made = Spread(plan, arrangement)
    raw.put(out, "P", ctypes.addressof(made.descriptor))
    _spread[ctypes.addressof(made.descriptor)] = made


@entry("cufftXtFree")
def free(data: Spread) -> None:
    finish_all()
    del _spread[ctypes.addressof(data.descriptor)]


@entry("cufftXtMemcpy")
def copy(plan: Plan, target: AnyOut, source: AnyOut, direction: Direction) -> None:
    if direction is Direction.HOST_TO_DEVICE:
        Spread.find(target).copy(source, gathers=False)
    elif direction is Direction.DEVICE_TO_HOST:
        Spread.find(source).copy(target, gathers=True)
    else:
        whole = Spread.find(source).gathered()
        require(Spread.find(target).shape == Spread.find(source).shape, Result.INVALID_VALUE)
        Spread.find(target).copy(whole.address, gathers=False)


@entry("cufftXtExecDescriptor cufftXtExecDescriptorC2C cufftXtExecDescriptorZ2Z")
def execute(plan: Plan, source: Spread, target: Spread, direction: Int) -> None:
    is_inverse, whole = plan.is_inverse(direction), source.gathered()
    plan.transform.routine(
        "cufftXtExecDescriptor", whole.address, whole.address, is_inverse
    ).submit(0)
    if target.is_single:
        is_shuffled = source.descriptor.arrangement == Arrangement.INPLACE_SHUFFLED
        target.descriptor.arrangement = (
            Arrangement.INPLACE if is_shuffled else Arrangement.INPLACE_SHUFFLED
        )
    target.copy(whole.address, gathers=False)
