"""A launch that Python checks and compiles. Later ones like it then need no Python."""

import ctypes
import math
import struct
from ctypes import string_at
from typing import Any

from softwarp.abi import core as records
from softwarp.devices.backend import Configuration, Triple
from softwarp.devices.launching import SMALL_GRID_X
from softwarp.devices.limits import check_configuration
from softwarp.devices.observation import Watch
from softwarp.errors import LaunchError
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.refusals import Refusal, note_cause
from softwarp.standins.cuda import clusters, watched
from softwarp.standins.cuda.core import check, driver, native
from softwarp.standins.cuda.libraries import Function
from softwarp.standins.cuda.machine import current, refusing
from softwarp.standins.cuda.records import Prepared
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.work import KERNEL, Work
from softwarp.targets import MAX_THREADS, occupancy
from softwarp.tools import observers
from softwarp.tools.labels import label_here

_END, _BUFFER, _BUFFER_SIZE = 0, 1, 2  # the keys of `extra`


def launch_bound(function: Function) -> int:
    manifest = function.manifest
    bound = manifest["max_threads"] or math.prod(manifest["required_block"] or [MAX_THREADS])
    return min(bound, MAX_THREADS)


def resident_blocks(function: Function, threads: int, shared: int) -> int:
    """How many blocks one multiprocessor holds."""
    require(threads > 0)
    if threads > launch_bound(function) or shared > function.max_dynamic_shared():
        return 0
    binary, shared = function.library.binary, function.manifest["shared_size"] + shared
    return occupancy.resident_blocks(
        binary.target, threads, shared, binary.registers(function.name)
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


class Launch(Work):
    node_type = KERNEL
    listed: Any = None  # the arguments, as the program was given them

    def __init__(
        self,
        function: Function,
        shape: tuple[Triple, Triple, int],
        arguments: bytes,
        cooperative: bool = False,
        is_of_runtime: bool = False,
        cluster: Triple | None = None,
    ) -> None:
        grid, block, shared = shape
        cluster = clusters.of_launch(function, grid, cluster)
        self.function, self.configuration = (
            function,
            Configuration(grid, block, shared, cluster=cluster),
        )
        self.arguments, self.cooperative, self.context = arguments, cooperative, current()
        self.is_of_runtime = is_of_runtime
        if shared > (most := function.max_dynamic_shared()):
            note_cause(
                f"it asks for {shared:,} bytes of dynamic shared memory, and may have {most:,}."
                " More needs cudaFuncAttributeMaxDynamicSharedMemorySize"
            )
            raise Refusal(Status.INVALID_VALUE)
        if shape != function.accepted_shape:
            self._check()
            function.accepted_shape = shape
        if cooperative:
            require(math.prod(grid) <= self._room(), Status.COOPERATIVE_LAUNCH_TOO_LARGE)
        self._kernel = function.loaded()
        self._compile()
        self._label = label_here(self.code.demangled) if observers.current.checker else 0

    def use_clusters(self, shape: Triple | None) -> None:
        cluster = clusters.of_launch(self.function, self.configuration.grid, shape)
        self.configuration = self.configuration._replace(cluster=cluster)

    def _room(self) -> int:
        """For so many blocks at once."""
        _, block, shared, *_ = self.configuration
        on_each = resident_blocks(self.function, math.prod(block), shared)
        return self.context.gpu.target.multiprocessors * on_each

    def _compile(self) -> None:
        with refusing():
            self.code = self._kernel.compiled(self.configuration)

    def _check(self) -> None:
        try:
            check_configuration(self.function.manifest, self.configuration, self.context.gpu.target)
        except LaunchError as error:
            note_cause(str(error).partition("`: ")[2])
            # Beyond the kernel's own launch bounds, both interfaces give an invalid value.
            _, block, *_ = self.configuration
            is_bound = launch_bound(self.function) < math.prod(block) <= MAX_THREADS
            is_misshapen = self.is_of_runtime and not is_bound
            status = Status.INVALID_CONFIGURATION if is_misshapen else Status.INVALID_VALUE
            raise Refusal(status) from None

    def describe(self) -> tuple[records.Work, Watch | None]:
        """The record keeps the words that it points to."""
        self._compile()  # in a graph, much may have changed since it was made
        words, watch = self.code.describe(self.configuration, self.arguments, self.cooperative)
        work = records.Work(records.Task.LAUNCH, timeout=driver().timeout, label=self._label)
        work.kept = ctypes.create_string_buffer(words)
        work.launch = ctypes.addressof(work.kept)
        return work, watch

    def step(self) -> records.Work:
        return self.describe()[0]

    def issue(self, stream: int) -> None:
        (work, watch), node = self.describe(), ctypes.c_uint64()
        status = native().submit(stream, ctypes.byref(work), ctypes.byref(node) if watch else 0)
        if watch and status:
            watch.close()
        elif watch:
            watched.follow(node.value, watch, self.context)
        check(status)

    def prepare(self, handle: int) -> None:
        """Teaches the driver's C to launch this function, by this handle, with this block."""
        code, (_, block, shared, *_) = self.code, self.configuration
        is_plain = "tools" not in code.manifest and not self.function.manifest.get("implicit")
        if not is_plain or self.configuration.cluster or code.variant.max_grid_x > SMALL_GRID_X:
            return
        limits = Prepared(
            most_grid_x=SMALL_GRID_X,
            most_blocks=code.most_blocks,
            most_shared=self.function.max_dynamic_shared(),
            cooperative_blocks=self._room() if self.cooperative else 0,
            cooperative_shared=shared,
            parameters=len(self.function.layout),
        )
        layout = b"".join(struct.pack("QQ", *place) for place in self.function.layout)
        words, sizes = bytes(limits) + layout + code.fixed_words, struct.pack("3I", *block)
        native().prepare(handle, self.context.domain.address, sizes, words, len(words))
