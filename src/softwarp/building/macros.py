"""The macros that nvcc defines, by which sources choose what to compile."""

from collections.abc import Sequence

from softwarp.building.options import Options
from softwarp.toolchain.headers import Nvidia

_OWN_RELEASE = (13, 0)  # that of the headers in include/standalone


def for_any_source(nvidia: Nvidia | None, architectures: Sequence[int]) -> list[str]:
    """Without an architecture, the target is not NVIDIA's."""
    major, minor = nvidia.release if nvidia else _OWN_RELEASE
    macros = [f"__CUDACC_VER_MAJOR__={major}", f"__CUDACC_VER_MINOR__={minor}"]
    macros += ["__CUDACC_VER_BUILD__=0"]
    macros += [f"__CUDA_API_VER_MAJOR__={major}", f"__CUDA_API_VER_MINOR__={minor}"]
    if architectures:
        macros += ["__NVCC__", "__NVCC_DIAG_PRAGMA_SUPPORT__"]
        macros += [f"__CUDA_ARCH_LIST__={','.join(f'{n}0' for n in architectures)}"]
    return [f"-D{macro}" for macro in macros]


def for_cuda(options: Options, nvidia: Nvidia | None, architectures: Sequence[int]) -> list[str]:
    asked = {
        "RDC": options.relocatable,
        "DEBUG": options.device_debug,
        "EXTENDED_LAMBDA": options.extended_lambda,
        "RELAXED_CONSTEXPR": options.relaxed_constexpr,
    }
    chosen = [f"-D__CUDACC_{name}__" for name, is_on in asked.items() if is_on]
    return [*for_any_source(nvidia, architectures), *chosen]


def for_device(options: Options) -> list[str]:
    """As with nvcc, the device's side sees that the host has OpenMP."""
    return ["-DCUDA_DOUBLE_MATH_FUNCTIONS", *["-D_OPENMP=202011"] * options.uses_openmp]
