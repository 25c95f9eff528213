"""Gives each of PyTorch's operators that has a kernel for CUDA one that runs on the host."""

import re
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import torch

from softwarp.clients.pytorch import attention, fused, packed_attention  # noqa: F401, they add to OWN
from softwarp.clients.pytorch.rules import OWN
from softwarp.clients.pytorch.signatures import Signature, refuse_quantised

# These only allocate, describe or view memory, or copy it through the runtime.
_KEPT = re.compile(
    r"(empty|empty_strided|resize_|set_|as_strided|view|view_as_real|view_as_complex|unfold|_reshape_alias"
    r"|is_set_to|record_stream|_local_scalar_dense|_efficientzerotensor|_resize_output_|_fused_sdp_choice"
    r"|_use_(cudnn|miopen)_\w+|_nested_(view|get)_\w+|_nested_tensor_from_mask\w*)(\.|$)"
)
_KEPT_SPARSE = re.compile(
    r"(empty\w*|resize\w*|sparse_resize\w*|copy\w*|clone|zero_|_nnz|sparse_dim|dense_dim|_dim[IV]|is_coalesced"
    r"|_coalesced_|_?(indices|values)|c?(row|col)_indices|_sparse_coo_tensor\w*|select|permute|unsqueeze"
    r"|_sparse_broadcast_to|view_as_\w+|is_pinned|_pin_memory)(\.|$)"
)
# These serve all devices, and choose a GPU's kernel without asking the dispatcher.
_CHOOSING = ("copy_", "convolution", "_convolution", "convolution_backward")
# The other operators on nested tensors only call those on ordinary ones.
_NESTED = (
    "to_padded_tensor bmm _fused_sdp_choice _transform_bias_rescale_qkv"
    " _nested_tensor_softmax_with_shape _native_multi_head_attention _transformer_encoder_layer_fwd"
)
_library = torch.library.Library("aten", "IMPL")


class Operator:
    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def _run(self) -> Callable[..., Any]:
        """The import starts the device, which a program may still want to do after a fork."""
        torch.cuda._lazy_init()
        from softwarp.clients.pytorch.operators import run_operator

        return partial(run_operator, Signature(self._name))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._run(*args, **kwargs)


def register_all() -> None:
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    names = [n[6:] for n in torch._C._dispatch_get_all_op_names() if n.startswith("aten::")]
    keys = {"CUDA": _KEPT, "SparseCUDA": _KEPT_SPARSE, "SparseCsrCUDA": _KEPT_SPARSE}
    with warnings.catch_warnings(action="ignore"):  # that kernels are being replaced
        for key, kept in keys.items():
            for name in names:
                is_added = key == "CUDA" and (name in _CHOOSING or name in OWN)
                if is_added or (has_kernel(f"aten::{name}", key) and not kept.match(name)):
                    _library.m.impl(name, key, Operator(name), False)
        for name in names:
            if has_kernel(f"aten::{name}", "QuantizedCUDA"):
                _library.m.impl(name, "QuantizedCUDA", refuse_quantised, False)
        for name in _NESTED.split():
            _library.m.impl(name, "NestedTensorCUDA", Operator(name), False)
