"""What PyTorch's plug-in does at the end of `import torch`."""

import ctypes
import os
import warnings
from typing import Any

import torch

from softwarp import settings
from softwarp.clients.frameworks import PYTORCH
from softwarp.clients.importing import after_import
from softwarp.clients.pytorch.registration import register_all
from softwarp.errors import Error
from softwarp.standins.cuda.core import call
from softwarp.standins.cuda.fatbins import registered, registered_versions

_CYCLES_IN_A_MICROSECOND = 1410


def _do_without_cudnn() -> None:
    """PyTorch has no fall-back for it, and many programs turn it on themselves."""
    cudnn = torch.backends.cudnn
    torch._C._set_cudnn_enabled(False)
    torch._C._set_sdp_use_cudnn(False)
    torch._C._set_cudnn_enabled = torch._C._set_sdp_use_cudnn = lambda _: None
    vars(type(cudnn))["enabled"].setter = lambda _: None
    cudnn.m.is_available, cudnn.m.version = (lambda: False), (lambda: None)


def _sleep(cycles: int) -> None:
    stream, usleep = torch.cuda.current_stream().cuda_stream, ctypes.CDLL(None).usleep
    call("cuLaunchHostFunc", stream, usleep, cycles // _CYCLES_IN_A_MICROSECOND)


def _take_first_configurations(config: Any) -> None:
    """Inductor would time its choices too."""
    if not settings.tunes_all():
        config.triton.autotune_pointwise = False
    config.shape_padding = False


def _skip_timing(heuristics: Any) -> None:
    def take_first(tuner: Any, *args: Any, **kwargs: Any) -> None:
        tuner.launchers = tuner.launchers[:1]

    heuristics.CachingAutotuner.autotune_to_one_config = take_first


def _has_own_kernels() -> bool:
    """Even in a wheel, a few of the libraries that PyTorch loads have PTX."""
    return 2 * len([*registered_versions()]) > len(registered)


def activate() -> None:
    if not torch.version.cuda:
        return
    try:
        PYTORCH.require(torch.__version__)
    except Error:  # the CPU can still be used
        torch.cuda._lazy_call(lambda: PYTORCH.require(torch.__version__))
        return
    if settings.journal():  # so that the checks know where each tensor ends
        os.environ.setdefault("PYTORCH_NO_CUDA_MEMORY_CACHING", "1")
    _do_without_cudnn()
    after_import("torch._inductor.config", _take_first_configurations)
    after_import("torch._inductor.runtime.triton_heuristics", _skip_timing)
    if _has_own_kernels():
        with warnings.catch_warnings(action="ignore"):  # that this is experimental
            torch.backends.cuda.preferred_linalg_library("cusolver")  # MAGMA needs cuSPARSE
    else:
        torch._C._cuda_sleep = _sleep
        register_all()  # at once, since C++ can reach the GPU without telling Python
