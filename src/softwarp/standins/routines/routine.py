"""Builds a routine, and puts it into a stream. Nothing is touched until all of it is valid."""

import ctypes
import struct
from array import array
from functools import cache

from softwarp.abi import core as records
from softwarp.abi.core import Task
from softwarp.abi.routines import (
    AREA_AT,
    CONSTANTS,
    FIRST_OPERAND,
    MOST_AREAS,
    SCRATCH,
    Convention,
    Operand,
)
from softwarp.abi.routines import Routine as Header
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.refusals import DriverRefusal, InvalidValue, Refusal
from softwarp.standins.cuda.core import native
from softwarp.standins.cuda.machine import Context, current, machine
from softwarp.standins.cuda.records import ANY_DEVICE, IN_PYTHON
from softwarp.standins.cuda.status import Status
from softwarp.standins.cuda.streams import Stream
from softwarp.standins.cuda.work import KERNEL, Work
from softwarp.supervision import Fact, note
from softwarp.tools import observers

Ref = int  # a place in one of a routine's areas, to which bytes may be added
_HEADER_WORDS, _OPERAND_WORDS = (ctypes.sizeof(each) // 8 for each in (Header, Operand))
_OFFSET = (1 << AREA_AT) - 1
_PLAIN = int(Convention.PLAIN)
_lasting = cache(raw.lasting_text)


def working_context() -> Context:
    """As for a call of the runtime, the device's primary context is started if none is current."""
    try:
        if not native().prepare_runtime():
            return current()
    except Refusal:
        pass
    raise DriverRefusal


class Routine(Work):
    node_type = KERNEL
    batch = 1
    blocks = False  # until it is done, since it gives the host a result
    may_wait = False
    kept: object = None  # the owner of the host's memory that its steps use
    _scratch_size = _step_count = 0

    def __init__(self, name: str) -> None:
        self.name, self._constants = name, b""
        self._operands: list[int] = []
        self._steps: list[int] = []

    def rows(
        self,
        address: int,
        width: int,
        height: int,
        pitch: int,
        alignment: int,
        writes: bool = False,
        stride: int = 0,
        listed: bool = False,
    ) -> Ref:
        """Of device memory, in bytes. If they are `listed`, the address is that of a table."""
        area = FIRST_OPERAND + len(self._operands) // _OPERAND_WORDS
        if not 0 <= width <= _OFFSET or height < 0 or address >> 63:
            raise InvalidValue
        if not address and width and height and self.batch:
            raise InvalidValue
        if area == MOST_AREAS:
            raise raw.unsupported(f"{self.name} with {MOST_AREAS:,} buffers")
        stride = 8 if listed else stride
        self._operands += address, stride, width, height, pitch, alignment, writes, listed
        return area << AREA_AT

    def constant(self, data: bytes) -> Ref:
        at = len(self._constants)
        self._constants += data + bytes(-len(data) % 8)
        return CONSTANTS << AREA_AT | at

    def is_zero(self, place: Ref, size: int) -> bool:
        """Whether it is known to be, which only a constant can."""
        at = place & _OFFSET
        return place >> AREA_AT == CONSTANTS and self._constants.startswith(bytes(size), at)

    def scratch(self, size: int) -> Ref:
        at, self._scratch_size = self._scratch_size, self._scratch_size + size + -size % 64
        if self._scratch_size > _OFFSET:
            raise MemoryError
        return SCRATCH << AREA_AT | at

    def call(self, function: int, *args: int, convention: int = _PLAIN, result: Ref = 0) -> None:
        self._steps += (function, convention, result, len(args), *args)
        self._step_count += 1

    def _encoded(self) -> bytes:
        operands, steps = self._operands, self._steps
        length = _HEADER_WORDS + len(operands) + len(steps)
        counts = len(operands) // _OPERAND_WORDS, self._step_count, 8 * length
        header = _lasting(self.name), self.batch, self._scratch_size, *counts, self.may_wait
        try:
            words = struct.pack(f"{length}q", *header, 0, 0, 0, 0, *operands, *steps)
        except struct.error:
            raise InvalidValue from None
        return words + self._constants

    def step(self) -> records.Work:
        """A graph runs it as it is now."""
        start, size = self._words.buffer_info()
        return records.Work(Task.ROUTINE, source=start, width=size, label=self._label)

    def submit(self, stream: int, device: int = ANY_DEVICE) -> None:
        if self.batch < 0:
            raise InvalidValue
        if observers.current.checker and self._is_found_faulty():
            return
        words, self._label = self._encoded(), observers.label_if_checked(self.name)
        status = native().submit_routine(
            stream, device, words, len(words), self.blocks, self._label
        )
        if status == IN_PYTHON:
            self._capture(stream, words)
        elif status:
            if status == Status.INVALID_DEVICE:
                raw.say_once(
                    f"{self.name}: the handle is for device {device}, and the stream is not"
                )
            raise DriverRefusal
        note(Fact.LAUNCHED)

    def _capture(self, stream: int, words: bytes) -> None:
        self._words = array("B", words)
        try:
            Stream.find(stream).enqueue(self)
        except Refusal:
            raise DriverRefusal from None

    def _is_found_faulty(self) -> bool:
        """Now the caller's line is known. The core checks again, and also follows the tables."""
        context, checker = working_context(), observers.current.checker
        for at in range(0, len(self._operands), _OPERAND_WORDS):
            address, stride, width, height, pitch, _, writes, listed = self._operands[
                at : at + _OPERAND_WORDS
            ]
            size = 8 if listed else pitch * (height - 1) + width
            for item in {0, self.batch - 1} if width * height * self.batch else ():
                start, is_write = address + item * stride, writes and not listed
                if checker and native().range_fault(context.domain.address, start, size, is_write):
                    ledger, action = machine().backend.ledger, "write" if is_write else "read"
                    return checker.refused_to_library(ledger, self.name, action, start, size)
        return False
