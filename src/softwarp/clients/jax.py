"""JAX. XLA writes PTX, which the stand-in for ptxas hands on to the driver as it is."""

import os
from pathlib import Path

import jax
from jax._src import hardware_utils, lib

from softwarp import settings
from softwarp.clients.frameworks import JAX
from softwarp.host import libc

_FLAGS = (
    "--xla_gpu_enable_libnvptxcompiler=false",  # it would make machine code
    "--xla_gpu_enable_libnvjitlink=false",
    "--xla_gpu_force_compilation_parallelism=1",  # so that there is nothing to link
    "--xla_disable_hlo_passes=conv-rewriter",  # so XLA writes convolutions itself, without cuDNN
    "--xla_gpu_autotune_level=0",
    "--xla_gpu_enable_triton_gemm=false",  # OpenBLAS is faster here
)


def initialize() -> None:
    """JAX calls this before it starts its back ends."""
    if lib.cuda_path is None:
        return
    JAX.require(jax.__version__)
    hardware_utils.has_visible_nvidia_gpu = lambda: True  # it looks for the driver's device files
    stand_ins = Path(libc.library_path("libcuda.so.1")).parents[1]
    lib.cuda_path = str(stand_ins / settings.TOOLKIT_FOR_XLA)
    os.environ["XLA_FLAGS"] = " ".join([*_FLAGS, os.environ.get("XLA_FLAGS", "")])
