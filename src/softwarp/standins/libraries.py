"""Every stand-in library."""

from collections.abc import Callable

from softwarp.standins.cublas.descriptor import CUBLAS
from softwarp.standins.cublaslt.descriptor import CUBLASLT
from softwarp.standins.cuda.descriptor import DRIVER, RUNTIME
from softwarp.standins.cudnn.descriptor import CUDNN
from softwarp.standins.cufft.descriptor import CUFFT
from softwarp.standins.curand.descriptor import CURAND
from softwarp.standins.cusolver.descriptor import CUSOLVER
from softwarp.standins.cusparse.descriptor import CUSPARSE
from softwarp.standins.nccl.descriptor import NCCL
from softwarp.standins.nvjitlink.descriptor import NVJITLINK
from softwarp.standins.nvml.descriptor import NVML
from softwarp.standins.nvrtc.descriptor import NVRTC

COMPUTING = (CUBLAS, CUBLASLT, CUFFT, CURAND, CUSOLVER, NCCL, CUSPARSE, CUDNN)
# The driver holds the bridge and the device core, so all others link to it.
STAND_INS = (DRIVER, RUNTIME, NVJITLINK, NVRTC, NVML, *COMPUTING)


def look_up(name: str) -> Callable[[bytes], int]:
    """The bridge asks for each function the first time that it is called."""
    return next(each for each in STAND_INS if each.owns(name)).handler(name)
