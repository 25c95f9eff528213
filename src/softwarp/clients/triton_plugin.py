"""A back end for Triton: NVIDIA's own, but with no need of a PyTorch that has CUDA.

Tensors on the CPU can be given to kernels.
"""

import time
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

from triton.backends.nvidia import compiler, driver

from softwarp.tools import observers
from softwarp.devices.ledger import Region
from softwarp.standins.cuda.allocations import is_pageable
from softwarp.standins.cuda.machine import machine, thread

_REPETITIONS = 3


class Compiler(compiler.CUDABackend):  # type: ignore[misc]
    """Each back end must have one, but only one may answer for a target."""

    @staticmethod
    def supports_target(target: object) -> bool:
        return False


def _storages(args: Sequence[Any]) -> dict[int, int]:
    """The size of each tensor's memory by its address, for the checks."""
    found = (arg.untyped_storage() for arg in args if hasattr(arg, "untyped_storage"))
    return {storage.data_ptr(): storage.nbytes() for storage in found}


class _Launcher(driver.CudaLauncher):  # type: ignore[misc]
    def __call__(self, *args: Any) -> None:
        thread.accepts_pageable = True
        ledger = machine().backend.ledger
        tensors = _storages(args) if observers.current else {}
        added = [start for start in tensors if is_pageable(start) and start not in ledger.regions]
        try:
            for start in added:
                ledger.put(Region(start, tensors[start]))
            super().__call__(*args)
        finally:
            for start in added:
                ledger.remove(start)
            thread.accepts_pageable = thread.passed_pageable = False


class Driver(driver.CudaDriver):  # type: ignore[misc]
    def __init__(self) -> None:
        self.utils, self.launcher_cls = driver.CudaUtils(), _Launcher
        self.get_device_capability = self.utils.get_device_capability
        self.get_current_stream = self.utils.get_default_stream
        self.get_current_device = self.utils.get_current_device
        self.set_current_device = self.utils.set_current_device

    @staticmethod
    def is_active() -> bool:
        return bool(driver._cuda_driver_is_active())

    def get_active_torch_device(self) -> object:
        import torch

        return torch.device("cpu")

    def get_benchmarker(self) -> Callable[..., object]:
        return _benchmark


def _benchmark(run: Callable[[], object], quantiles: Sequence[float] = (), **_: object) -> object:
    """For the autotuner, in milliseconds."""
    from softwarp.standins.cuda.streams import finish_all

    times = []
    for _repetition in range(1 + _REPETITIONS):
        start = time.perf_counter()
        run()
        finish_all()
        times.append(1e3 * (time.perf_counter() - start))
    typical = median(times[1:])  # the first one compiles
    return [typical] * len(quantiles) if quantiles else typical
