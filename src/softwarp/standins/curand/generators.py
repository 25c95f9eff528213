"""Generators. Their state is in the host's memory, and routines advance it in stream order."""

import ctypes
import hashlib
import struct
from enum import IntEnum
from functools import cache
from pathlib import Path

from softwarp.abi.routines import Convention
from softwarp.standins.bridge.entries import Spelt
from softwarp.standins.bridge.headers import Enumeration
from softwarp.standins.cuda.machine import retire
from softwarp.standins.cuda.status import require
from softwarp.standins.routines.functions import own_functions
from softwarp.standins.routines.parameters import Handle
from softwarp.standins.routines.routine import Routine

MOST_DIMENSIONS = 20_000
_NATIVE = own_functions("curand")
_STATE_SIZE = 24  # of one thread
Buffer = ctypes.Array[ctypes.c_char]


class Status(Enumeration, name="curandStatus_t", prefix="CURAND_STATUS_"):
    SUCCESS, VERSION_MISMATCH, NOT_INITIALIZED, ALLOCATION_FAILED = 0, 100, 101, 102
    TYPE_ERROR, OUT_OF_RANGE, LENGTH_NOT_MULTIPLE, DOUBLE_PRECISION_REQUIRED = range(103, 107)
    LAUNCH_FAILURE, PREEXISTING_FAILURE, INITIALIZATION_FAILED, ARCH_MISMATCH = range(201, 205)
    INTERNAL_ERROR = 999


class Kind(Enumeration, name="curandRngType_t", prefix="CURAND_RNG_"):
    PSEUDO_DEFAULT, PSEUDO_XORWOW, PSEUDO_MRG32K3A = 100, 101, 121
    PSEUDO_MTGP32, PSEUDO_MT19937, PSEUDO_PHILOX4_32_10 = 141, 142, 161
    QUASI_DEFAULT, QUASI_SOBOL32, QUASI_SCRAMBLED_SOBOL32 = 200, 201, 202
    QUASI_SOBOL64, QUASI_SCRAMBLED_SOBOL64 = 203, 204


class Ordering(Enumeration, name="curandOrdering_t", prefix="CURAND_ORDERING_"):
    PSEUDO_BEST, PSEUDO_DEFAULT, PSEUDO_SEEDED, PSEUDO_LEGACY, PSEUDO_DYNAMIC = range(100, 105)
    QUASI_DEFAULT = 201


class Engine(IntEnum):
    XORWOW, MRG, PHILOX, SOBOL32, SOBOL64 = range(5)


class Distribution(IntEnum):
    BITS, UNIFORM, NORMAL, LOG_NORMAL, POISSON = range(5)


def _engine_of(kind: Kind) -> Engine:
    if kind >= Kind.QUASI_DEFAULT:
        return Engine.SOBOL64 if kind >= Kind.QUASI_SOBOL64 else Engine.SOBOL32
    if kind <= Kind.PSEUDO_MRG32K3A:
        return Engine.MRG if kind is Kind.PSEUDO_MRG32K3A else Engine.XORWOW
    return Engine.PHILOX


@cache
def directions(bits: int) -> Buffer:
    table = ctypes.create_string_buffer(MOST_DIMENSIONS * bits * bits // 8)
    packed = (Path(__file__).parent / "sobol/directions.bin").read_bytes()
    _NATIVE.now().find_directions(table, MOST_DIMENSIONS, bits, packed)
    return table


@cache
def scrambles(bits: int) -> Buffer:
    """A scrambled sequence has these bits flipped in each dimension."""
    return ctypes.create_string_buffer(
        hashlib.shake_128(b"sobol").digest(MOST_DIMENSIONS * bits // 8)
    )


class Generator(Handle):
    SPELT, UNKNOWN = Spelt("curandGenerator_t"), Status.NOT_INITIALIZED

    def __init__(self, kind: Kind, device: int | None) -> None:
        """Without a device, it fills the host's memory at once."""
        self.kind, self.engine, self.device = kind, _engine_of(kind), device
        self.is_quasi = kind >= Kind.QUASI_DEFAULT
        self.seed = self.offset = self.stream = 0
        self.dimensions, self.ordering = 1, Ordering.PSEUDO_DEFAULT
        self._state: Buffer | None = None

    def restart(self) -> None:
        retire(self._state)
        self._state = None

    def destroy(self) -> None:
        super().destroy()
        self.restart()

    @property
    def state(self) -> Buffer:
        """A `struct generator`."""
        if self._state is None:
            is_legacy, bits = (
                self.ordering is Ordering.PSEUDO_LEGACY,
                64 if self.engine is Engine.SOBOL64 else 32,
            )
            threads = {Engine.MRG: 4096 if is_legacy else 81920, Engine.PHILOX: 65536}.get(
                self.engine, 4096
            )
            tables = [ctypes.addressof(directions(bits)) if self.is_quasi else 0]
            tables += [ctypes.addressof(scrambles(bits)) if "SCRAMBLED" in self.kind.name else 0]
            head = struct.pack(
                "8Q", self.engine, self.seed, self.offset, threads, self.dimensions, *tables, 0
            )
            self._state = ctypes.create_string_buffer(
                head, len(head) + threads * _STATE_SIZE * (not self.is_quasi)
            )
        return self._state

    def generate(
        self, name: str, out: int, count: int, size: int, distribution: Distribution,
        mean: float = 0, deviation: float = 0,
    ) -> None:  # fmt: skip
        is_paired = (
            distribution in (Distribution.NORMAL, Distribution.LOG_NORMAL)
            and self.engine < Engine.PHILOX
        )
        require(count % (2 if is_paired else self.dimensions) == 0, Status.LENGTH_NOT_MULTIPLE)
        require(out or not count, Status.OUT_OF_RANGE)
        request = struct.pack("2Q2d", distribution, size == 8, mean, deviation)
        if self.device is None:
            require(
                not _NATIVE.now().generate(self.state, request, out, count),
                Status.ALLOCATION_FAILED,
            )
            return
        r = Routine(name)
        r.kept, target = self.state, r.rows(out, count * size, 1, 0, size, writes=True)
        arguments = ctypes.addressof(self.state), r.constant(request), target, count
        r.call(_NATIVE["generate"], *arguments, convention=Convention.GIVES_REASON)
        r.submit(self.stream, self.device)
