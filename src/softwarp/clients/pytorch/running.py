"""Runs an operator's twin on tensors of the host, so that it takes and gives what CUDA's does."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from softwarp.clients.pytorch import randomness, rules
from softwarp.clients.pytorch.signatures import Place, Signature

Arguments = dict[Place, Any]
_WIDER = {
    torch.float16: torch.float32,
    torch.bfloat16: torch.float32,
    torch.complex32: torch.complex64,
}
_NUMBERS = (bool, int, float, complex)


def mapped(function: Callable[..., Any], value: Any, *others: Any) -> Any:
    """Applies it to each tensor in the value, and to what the others have in that place."""
    if isinstance(value, Tensor):
        return function(value, *others)
    if isinstance(value, list | tuple):
        return [mapped(function, *each) for each in zip(value, *others, strict=True)]
    return value


def _invoke(signature: Signature, arguments: Arguments) -> Any:
    if type(next(reversed(arguments))) is int:
        return signature.function(*arguments.values())
    named = {place: value for place, value in arguments.items() if isinstance(place, str)}
    return signature.function(*(v for p, v in arguments.items() if p not in named), **named)


def _widened(signature: Signature, arguments: Arguments, half: torch.dtype) -> Any:
    def widen(tensor: Tensor) -> Tensor:
        return tensor.to(_WIDER.get(tensor.dtype, tensor.dtype))

    def narrow(tensor: Tensor) -> Tensor:
        narrower = {torch.float32: half, torch.complex64: torch.complex32}
        return tensor.to(narrower.get(tensor.dtype, tensor.dtype))

    def take_back(tensor: Tensor, wide: Tensor) -> None:
        if wide is not tensor:
            (tensor if tensor.shape == wide.shape else tensor.resize_(wide.shape)).copy_(wide)

    wide = {place: mapped(widen, value) for place, value in arguments.items()}
    results, count = _invoke(signature, wide), signature.narrowed or rules.ALL
    for place in signature.written:
        mapped(take_back, arguments.get(place), wide.get(place))
    if isinstance(results, tuple):
        return (*mapped(narrow, results[:count]), *results[count:])
    return mapped(narrow, results)


def _half_to_widen(signature: Signature, arguments: Arguments) -> torch.dtype | None:
    """Halves of mixed types are left for the operator to refuse."""
    types = [value.dtype for value in arguments.values() if isinstance(value, Tensor)]
    if torch.complex32 in types and signature.can_widen:
        return torch.float16
    if not (signature.narrowed and types and types[0] in rules.HALVES):
        return None
    is_uniform = all(each is types[0] or not each.is_floating_point for each in types)
    return types[0] if is_uniform or signature.takes_mixed_types else None


def run(
    signature: Signature, arguments: Arguments, device: torch.device, draws: bool = True
) -> Any:
    """If it `draws`, the generator moves on."""
    for place in signature.tensors:  # the dispatcher unwraps a tensor that was made from a number
        if isinstance(number := arguments.get(place), _NUMBERS):
            partner = next(each for each in arguments.values() if isinstance(each, Tensor))
            dtype = torch.result_type(partner, number)
            arguments = arguments | {place: torch.scalar_tensor(number, dtype=dtype, device="cpu")}
    if (at := signature.generator) is not None:
        generator = randomness.generator_for(arguments.get(at), device)
        own = randomness.seeded(randomness.next_seed(generator) if draws else 0)
        arguments = arguments | {at if at in arguments else "generator": own}
    if half := _half_to_widen(signature, arguments):
        return _widened(signature, arguments, half)
    return _invoke(signature, arguments)
