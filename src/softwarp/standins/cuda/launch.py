"""A launch, checked and compiled when it is asked for, and started when its turn comes."""

import math
from ctypes import string_at
from functools import cache
from typing import Any

from softwarp import settings
from softwarp.abi.kernels import align_up
from softwarp.tools import observers
from softwarp.devices.backend import Configuration, Triple
from softwarp.devices.launching import Running
from softwarp.devices.limits import check_configuration
from softwarp.errors import LaunchError
from softwarp.standins.cuda import raw
from softwarp.standins.cuda.allocations import needs_host_memory, registered
from softwarp.standins.cuda.libraries import Function
from softwarp.standins.cuda.machine import refusing, thread
from softwarp.standins.cuda.status import Refusal, Status, require
from softwarp.standins.cuda.work import Work
from softwarp.targets import DEFAULT

_END, _BUFFER, _BUFFER_SIZE = 0, 1, 2  # the keys of `extra`


def most_threads(function: Function) -> int:
    manifest = function.manifest
    bound = manifest["max_threads"] or math.prod(
        manifest["required_block"] or [DEFAULT.max_threads]
    )
    return min(bound, DEFAULT.max_threads)


def resident_blocks(function: Function, threads: int, shared: int) -> int:
    """How many blocks one multiprocessor holds. Registers are no limit."""
    require(threads > 0)
    if threads > most_threads(function) or shared > function.max_dynamic_shared:
        return 0
    needed = function.manifest["shared_size"] + shared + DEFAULT.reserved_shared
    by_threads = DEFAULT.threads_per_multiprocessor // align_up(threads, 32)
    return min(
        DEFAULT.blocks_per_multiprocessor,
        by_threads,
        (DEFAULT.max_shared + DEFAULT.reserved_shared) // needed,
    )


def gather_arguments(function: Function, pointers: int, extra: int = 0) -> bytes:
    size, layout = function.manifest["argument_size"], function.layout
    if not size:
        return b""
    if extra:
        options = {}
        while (key := raw.get(extra, "P")[0]) != _END:
            options[key], extra = raw.get(extra + 8, "P")[0], extra + 16
        if options:
            require(options.keys() == {_BUFFER, _BUFFER_SIZE} and not pointers)
            require(raw.get(options[_BUFFER_SIZE], "N")[0] >= size, Status.LAUNCH_OUT_OF_RESOURCES)
            return raw.get_bytes(options[_BUFFER], size)
    packed, addresses = bytearray(size), raw.get(pointers, f"{len(layout)}P")
    require(all(addresses))
    for (start, length), address in zip(layout, addresses, strict=True):
        packed[start : start + length] = string_at(address, length)
    return bytes(packed)


_timeout = cache(settings.kernel_timeout)


class Launch(Work):
    NODE_TYPE = 0
    listed: Any = None  # the arguments, as the program was given them

    def __init__(
        self,
        function: Function,
        shape: tuple[Triple, Triple, int],
        arguments: bytes,
        cooperative: bool = False,
        misshapen: Status = Status.INVALID_VALUE,
    ) -> None:
        grid, block, shared = shape
        self.function, self.configuration = function, Configuration(grid, block, shared, _timeout())
        self.arguments, self.cooperative = arguments, cooperative
        require(shared <= function.max_dynamic_shared)
        if shape != function.accepted_shape:
            self._check(misshapen)
            function.accepted_shape = shape
        if cooperative:
            room = DEFAULT.multiprocessors * resident_blocks(function, math.prod(block), shared)
            require(math.prod(grid) <= room, Status.COOPERATIVE_LAUNCH_TOO_LARGE)
        self._kernel, self._observers = function.loaded(), observers.current
        self._compile()
        self.blocks_host = thread.passed_pageable  # nothing else would make the host wait for it

    def _compile(self) -> None:
        with refusing():
            self.code = self._kernel.compiled(self.configuration)

    def _check(self, misshapen: Status) -> None:
        try:
            check_configuration(self.function.manifest, self.configuration)
        except LaunchError:
            # Beyond the kernel's own launch bounds, both interfaces give an invalid value.
            _, block, *_ = self.configuration
            is_bound = most_threads(self.function) < math.prod(block) <= DEFAULT.max_threads
            raise Refusal(Status.INVALID_VALUE if is_bound else misshapen) from None

    def start(self) -> Running:
        if self._observers is not observers.current or self.code.is_outgrown:  # in a graph
            self._observers = observers.current
            self._compile()
        unfenced = self.blocks_host or (bool(registered) and needs_host_memory(self.arguments))
        return self.code.start(self.configuration, self.arguments, self.cooperative, unfenced)

    def run(self) -> None:
        self.start().wait(raw.print_as_c_does)
