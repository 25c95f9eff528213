"""A back end for Triton: NVIDIA's own, but with no need of a PyTorch that has CUDA.

Without one, tensors on the CPU can be given to kernels.
"""

import ctypes
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from statistics import median
from typing import Any

import triton
from triton.backends.nvidia import compiler, driver

from softwarp.clients import triton_tuning
from softwarp.clients.frameworks import TRITON
from softwarp.clients.importing import after_import
from softwarp.standins.cuda.allocations import containing
from softwarp.standins.cuda.core import functions
from softwarp.standins.cuda.machine import finish_all, gpu
from softwarp.standins.cuda.status import description_of

after_import("triton.testing", triton_tuning.adapt)  # by then the autotuner exists
_REPETITIONS = 3
_registering = threading.RLock()  # two threads may pass the same tensor


class Compiler(compiler.CUDABackend):  # type: ignore[misc]
    """Each back end must have one, but only one may answer for a target."""

    @staticmethod
    def supports_target(target: object) -> bool:
        return False


def _ranges(argument: Any) -> Iterator[tuple[int, int]]:
    """The start and end of a tensor's memory. Triton takes any object with `data_ptr` for one."""
    if isinstance(argument, tuple | list):
        for each in argument:
            yield from _ranges(each)
    elif hasattr(argument, "untyped_storage"):
        storage = argument.untyped_storage()
        yield storage.data_ptr(), storage.data_ptr() + storage.nbytes()
    elif hasattr(argument, "__array_interface__") and argument.size:
        while hasattr(argument.base, "__array_interface__"):
            argument = argument.base
        start = argument.__array_interface__["data"][0]
        yield start, start + argument.nbytes
    elif hasattr(argument, "data_ptr") or hasattr(argument, "block_shape"):  # or a descriptor
        for each in getattr(argument, "__dict__", {}).values():
            yield from _ranges(each)


def _host_ranges(args: Sequence[Any]) -> dict[int, int]:
    """Their ends by their starts. Those that overlap are joined."""
    joined: dict[int, int] = {}
    for start, end in sorted(_ranges(args)):
        last = next(reversed(joined), None)
        if last is not None and start < joined[last]:
            joined[last] = max(joined[last], end)
        elif start < end and not containing(start):
            joined[start] = end
    return joined


class _Launcher(driver.CudaLauncher):  # type: ignore[misc]
    def __call__(self, *args: Any) -> None:
        """Unregistering waits for the kernel, as nothing else would for a tensor on the CPU."""
        cuda = functions("")
        with _registering, ExitStack() as undoing:
            ranges = _host_ranges(args)
            for start, end in ranges.items():
                if not cuda.cuMemHostRegister_v2(start, end - start, 0):
                    undoing.callback(cuda.cuMemHostUnregister, start)
            super().__call__(*args)
        if ranges and (status := cuda.cuCtxSynchronize()):
            raise RuntimeError(f"the kernel failed: {description_of(status)}")


def _runtime(name: str, argument: int) -> None:
    if status := getattr(ctypes.CDLL(None), name)(ctypes.c_size_t(argument)):
        raise RuntimeError(f"{name} failed: {description_of(status)}")


class Driver(driver.CudaDriver):  # type: ignore[misc]
    def __new__(cls) -> Any:
        has_cuda = "torch" in sys.modules and sys.modules["torch"].cuda.is_available()
        return driver.CudaDriver() if has_cuda else super().__new__(cls)

    def __init__(self) -> None:
        self.utils, self.launcher_cls = driver.CudaUtils(), _Launcher

    def get_current_device(self) -> int:
        device = ctypes.c_int()
        _runtime("cudaGetDevice", ctypes.addressof(device))
        self.set_current_device(device.value)  # so that it has a context
        return device.value

    def set_current_device(self, device: int) -> None:
        _runtime("cudaSetDevice", device)

    def get_current_stream(self, device: int | None = None) -> int:
        return 0

    def get_device_capability(self, device: int) -> tuple[int, int]:
        return divmod(gpu(device).architecture, 10)

    @staticmethod
    def is_active() -> bool:
        """Triton 3.6 cannot be told which to take, so only one may be active."""
        TRITON.require(triton.__version__)
        return hasattr(driver, "_cuda_driver_is_active") or not driver.CudaDriver.is_active()

    def get_active_torch_device(self) -> object:
        import torch

        return torch.device("cpu")

    def get_benchmarker(self) -> Callable[..., object]:
        return _benchmark


def _benchmark(run: Callable[[], object], quantiles: Sequence[float] = (), **_: object) -> object:
    """For the autotuner, in milliseconds."""
    times = []
    for _repetition in range(1 + _REPETITIONS):
        start = time.perf_counter()
        run()
        finish_all()
        times.append(1e3 * (time.perf_counter() - start))
    typical = median(times[1:])  # the first one compiles
    return [typical] * len(quantiles) if quantiles else typical
