"""Tensors on the CPU that share a device tensor's memory, and results that go back."""

from functools import cache

import torch
from torch import Tensor

from softwarp.standins.cuda.machine import machine
from softwarp.tools import observers

CPU = torch.device("cpu")
_arena = machine().backend.arena
_START, _SIZE, _CLOSED_START = _arena.start, _arena.size, _arena.closed(_arena.start)
_storage_at = torch._C._construct_storage_from_data_pointer
_STRIDED = torch.strided


@cache
def _whole_arena(dtype: torch.dtype) -> Tensor:
    """A view of it is the quickest tensor to make."""
    with torch.inference_mode(False):
        return torch.empty(0, dtype=dtype, device=CPU).set_(_storage_at(_START, CPU, _SIZE))


def _span(tensor: Tensor) -> int:
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return int((last + 1) * tensor.itemsize if tensor.numel() else 0)


def bounded_view(tensor: Tensor) -> Tensor:
    """An operator that tries to make it larger gets an error."""
    view = torch.empty(0, dtype=tensor.dtype, device=CPU)
    if not tensor.numel():
        return view.resize_(tensor.shape)
    storage = _storage_at(_arena.opened(tensor.data_ptr()), CPU, _span(tensor))
    return _with_bits_of(tensor, view.set_(storage, 0, tensor.shape, tensor.stride()))


def _with_bits_of(tensor: Tensor, view: Tensor) -> Tensor:
    view = view.conj() if tensor.is_conj() else view
    return view._neg_view() if tensor.is_neg() else view


def on_host(tensor: Tensor) -> Tensor:
    """A sparse or nested one is copied."""
    if tensor.layout is not _STRIDED or tensor.is_nested:
        return tensor.detach().cpu()
    offset, size = tensor.data_ptr() - _CLOSED_START, tensor.itemsize
    if not 0 <= offset < _SIZE or offset % size:
        return bounded_view(tensor)
    view = _whole_arena(tensor.dtype).as_strided(tensor.shape, tensor.stride(), offset // size)
    return _with_bits_of(tensor, view) if tensor.is_conj() or tensor.is_neg() else view


def is_view_of(view: Tensor, tensor: Tensor) -> bool:
    return bool(view.data_ptr() == _arena.opened(tensor.data_ptr()) and view.shape == tensor.shape)


def note_written(tensor: Tensor) -> None:
    if observers.current.checker and tensor.layout is _STRIDED:
        machine().backend.ledger.written(tensor.data_ptr(), _span(tensor))


def to_device(result: Tensor, device: torch.device) -> Tensor:
    if result.layout is not _STRIDED or result.is_nested or result.is_quantized:
        return result.to(device)
    made = torch.empty_like(result, device=device)
    on_host(made).copy_(result)
    note_written(made)
    return made


def write_back(result: Tensor, target: Tensor) -> None:
    """For an argument that the operator has resized, or that it had as a copy."""
    if target.layout is not _STRIDED:
        moved = result.to(target.device)
        if target.layout is not torch.sparse_coo:
            target.resize_as_sparse_(moved)
        target.copy_(moved)
        return
    if target.shape != result.shape:
        dense = torch.empty_like(result, device="meta")
        target.resize_(result.shape).as_strided_(result.shape, dense.stride())
    on_host(target).copy_(result)
