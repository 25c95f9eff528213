"""Where an operator on CUDA differs from the CPU's. Names have no overload, and no closing `_`."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch

Function = TypeVar("Function", bound=Callable[..., Any])
HALVES = frozenset({torch.float16, torch.bfloat16})
_INTEGERS = frozenset({torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64})
_PRODUCTS = (
    "mm bmm addmm addbmm baddbmm addmv dot vdot _addmm_activation"
    " convolution _convolution convolution_backward"
)
OWN: dict[str, Callable[..., Any]] = {}  # for those that the CPU lacks, by their full names


def _each(names: str, value: Any) -> dict[str, Any]:
    return dict.fromkeys(names.split(), value)


# The types of the first tensor that only the CPU takes.
REFUSED: dict[str, frozenset[torch.dtype]] = (
    _each(f"{_PRODUCTS} avg_pool2d avg_pool3d", _INTEGERS)
    | _each("max_pool2d_with_indices max_pool3d_with_indices", _INTEGERS)
    | _each("upsample_bilinear2d upsample_bicubic2d", _INTEGERS)
    | _each("_upsample_bilinear2d_aa _upsample_bicubic2d_aa", _INTEGERS)
    | _each("native_dropout_backward", _INTEGERS | {torch.bool})
    | _each("igamma igammac histc", HALVES)
)

# These work on halves as floats, since the CPU's kernels lack them or are slow. So many of their
# results become halves again, and the others are statistics that stay floats.
ALL = 99
WIDENED: dict[str, int] = (
    _each(f"{_PRODUCTS} _fft_c2c _fft_r2c _fft_c2r sparse_sampled_addmm", ALL)
    | _each("round polygamma rrelu_with_noise avg_pool3d avg_pool3d_backward", ALL)
    | _each("_upsample_bilinear2d_aa _upsample_bilinear2d_aa_backward", ALL)
    | _each("multi_margin_loss multi_margin_loss_backward native_layer_norm_backward", ALL)
    | _each("multilabel_margin_loss_forward multilabel_margin_loss_backward", ALL)
    | _each("native_layer_norm native_batch_norm _native_batch_norm_legit", 1)
    | _each("_batch_norm_with_update", 1)
)

# These take tensors on the CPU, or on another device, beside their own.
MIXING = {
    "copy", "index", "index_put", "_index_put_impl", "_ctc_loss", "_ctc_loss_backward",
    "_nested_from_padded",
}  # fmt: skip


def own(names: str) -> Callable[[Function], Function]:
    """The function takes and gives tensors on the CPU."""

    def register(function: Function) -> Function:
        OWN.update(_each(names, function))
        return function

    return register
