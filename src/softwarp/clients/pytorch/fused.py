"""Operators that only CUDA has, or that take more there, from their definitions."""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor

from softwarp.clients.pytorch.rules import own

aten = torch.ops.aten
Maybe: TypeAlias = Tensor | None


def _wide(tensor: Tensor) -> Tensor:
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def _biased(gates: Tensor, bias: Maybe) -> Tensor:
    return _wide(gates) if bias is None else _wide(gates) + bias


@own("native_dropout")
def dropout(
    x: Tensor, share: float, is_training: bool | None, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    if is_training is False:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    kept = torch.empty_like(x, dtype=torch.bool).bernoulli_(1 - share, generator=generator)
    return (x * kept).mul_(1 / (1 - share) if share < 1 else 0), kept


def _declare_softmax(name: str) -> None:
    """CUDA's forms can go from halves to floats, and back."""

    @own(name)
    def forward(x: Tensor, axis: int, gives_floats: bool) -> Tensor:
        return getattr(aten, name)(x.float() if gives_floats else x, axis, False)

    @own(f"{name}_backward_data")
    def backward(gradient: Tensor, output: Tensor, axis: int, dtype: torch.dtype) -> Tensor:
        function = getattr(aten, f"{name}_backward_data")
        return function(gradient, output, axis, gradient.dtype).to(dtype)

    @own(f"{name}_backward_data.out")
    def backward_into(*args: Any, **outputs: Tensor) -> Tensor:
        result, (out,) = backward(*args), outputs.values()
        return out.resize_(result.shape).copy_(result)


def _declare_widening(name: str, factors: int) -> None:
    @own(f"{name}.dtype")
    def product(*args: Any, **scalars: Any) -> Tensor:
        return getattr(aten, name)(*map(_wide, args[:factors]), **scalars).to(args[factors])

    @own(f"{name}.dtype_out")
    def product_into(*args: Any, out: Tensor, **scalars: Any) -> Tensor:
        result = product(*args, **scalars)
        return out.resize_(result.shape).copy_(result)


def _declare_counting(
    name: str, takes: Callable[[Tensor], bool], as_type: torch.dtype,
    result: torch.dtype | None = None,
) -> None:  # fmt: skip
    @own(name)
    def converted(x: Tensor, *args: Any) -> Tensor:
        function = getattr(aten, name)
        return (
            function(x.to(as_type), *args).to(result or x.dtype) if takes(x) else function(x, *args)
        )


for _name in ("_softmax", "_log_softmax"):
    _declare_softmax(_name)
for _name, _factors in {"mm": 2, "bmm": 2, "addmm": 3, "baddbmm": 3}.items():
    _declare_widening(_name, _factors)
_declare_counting("histc", lambda x: not x.is_floating_point(), torch.float64)
_declare_counting("trace", lambda x: x.dtype is torch.bool, torch.int64, torch.int64)


@own("_thnn_fused_lstm_cell")
def lstm_cell(
    given: Tensor, hidden: Tensor, cell: Tensor, bias: Maybe = None, hidden_bias: Maybe = None
) -> tuple[Tensor, ...]:
    take, forget, new, give = (_biased(given, bias) + _biased(hidden, hidden_bias)).chunk(4, 1)
    take, forget, new, give = gates = take.sigmoid(), forget.sigmoid(), new.tanh(), give.sigmoid()
    next_cell = forget * cell + take * new
    return tuple(
        each.to(cell.dtype) for each in (give * next_cell.tanh(), next_cell, torch.cat(gates, 1))
    )


@own("_thnn_fused_lstm_cell_backward_impl")
def lstm_cell_backward(
    of_hidden: Maybe, of_cell: Maybe, cell: Tensor, next_cell: Tensor, gates: Tensor,
    has_bias: bool,
) -> tuple[Maybe, ...]:  # fmt: skip
    (take, forget, new, give), squashed = _wide(gates).chunk(4, 1), _wide(next_cell).tanh()
    outer = torch.zeros_like(squashed) if of_hidden is None else of_hidden
    inner = _biased(outer * give * (1 - squashed**2), of_cell)
    parts = (
        inner * new * take * (1 - take),
        inner * cell * forget * (1 - forget),
        inner * take * (1 - new**2),
        outer * squashed * give * (1 - give),
    )
    of_gates = torch.cat(parts, 1).to(cell.dtype)
    return of_gates, (inner * forget).to(cell.dtype), of_gates.sum(0) if has_bias else None


@own("_thnn_fused_gru_cell")
def gru_cell(
    given: Tensor, hidden: Tensor, state: Tensor, bias: Maybe = None, hidden_bias: Maybe = None
) -> tuple[Tensor, ...]:
    first, second = _biased(given, bias).chunk(3, 1), _biased(hidden, hidden_bias).chunk(3, 1)
    reset, keep = ((first[i] + second[i]).sigmoid() for i in range(2))
    new = (first[2] + reset * second[2]).tanh()
    saved = torch.cat([reset, keep, new, state, second[2]], 1)
    return (new + keep * (state - new)).to(state.dtype), saved.to(state.dtype)


@own("_thnn_fused_gru_cell_backward")
def gru_cell_backward(gradient: Tensor, saved: Tensor, has_bias: bool) -> tuple[Maybe, ...]:
    reset, keep, new, state, recalled = _wide(saved).chunk(5, 1)
    of_new = gradient * (1 - keep) * (1 - new**2)
    gates = of_new * recalled * reset * (1 - reset), gradient * (state - new) * keep * (1 - keep)
    both = [torch.cat([*gates, last], 1).to(saved.dtype) for last in (of_new, of_new * reset)]
    return (
        *both,
        (gradient * keep).to(saved.dtype),
        *(each.sum(0) if has_bias else None for each in both),
    )


@own("_fused_rms_norm")
def rms_norm(
    x: Tensor, shape: list[int], weight: Maybe, epsilon: float | None
) -> tuple[Tensor, Tensor]:
    wide, axes = _wide(x), [*range(-len(shape), 0)]
    epsilon = torch.finfo(wide.dtype).eps if epsilon is None else epsilon
    factor = (wide.square().mean(axes, keepdim=True) + epsilon).rsqrt()
    return (wide * factor * (1 if weight is None else weight)).to(x.dtype).contiguous(), factor


@own("_fused_rms_norm_backward")
def rms_norm_backward(
    gradient: Tensor, x: Tensor, shape: list[int], factor: Tensor, weight: Maybe,
    wanted: list[bool],
) -> tuple[Maybe, Maybe]:  # fmt: skip
    unit, weighted = x * factor, _wide(gradient) * (1 if weight is None else weight)
    along = (weighted * unit).mean([*range(-len(shape), 0)], keepdim=True)
    of_x, of_weight = (
        (weighted - unit * along) * factor,
        (gradient * unit).reshape(-1, *shape).sum(0),
    )
    return of_x.to(x.dtype).contiguous() if wanted[0] else None, of_weight.to(
        weight.dtype
    ) if weight is not None and wanted[1] else None


def _for_channels(values: Tensor, like: Tensor) -> Tensor:
    return values.reshape(-1, *[1] * (like.dim() - 2))


def _other_axes(x: Tensor) -> list[int]:
    return [0, *range(2, x.dim())]


@own("batch_norm_stats")
def batch_statistics(x: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    variance, mean = torch.var_mean(_wide(x), _other_axes(x), correction=0)
    return mean, (variance + epsilon).rsqrt()


@own("batch_norm_gather_stats_with_counts")
def gather_statistics(
    x: Tensor, means: Tensor, factors: Tensor, running_mean: Maybe, running_variance: Maybe,
    momentum: float, epsilon: float, counts: Tensor,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    total = counts.to(means.dtype).sum()
    shares = counts.to(means.dtype).unsqueeze(1) / total
    mean = (means * shares).sum(0)
    variance = ((factors**-2 - epsilon + (means - mean) ** 2) * shares).sum(0)
    for running, new in ((running_mean, mean), (running_variance, variance * total / (total - 1))):
        if running is not None:
            running.lerp_(new.to(running.dtype), momentum)
    return mean, (variance + epsilon).rsqrt()


@own("batch_norm_elemt")
def normalise(
    x: Tensor, weight: Maybe, bias: Maybe, mean: Tensor, factor: Tensor, epsilon: float
) -> Tensor:
    scaled = (x - _for_channels(mean, x)) * _for_channels(
        factor if weight is None else factor * weight, x
    )
    return (scaled if bias is None else scaled + _for_channels(bias, x)).to(x.dtype)


@own("batch_norm_backward_reduce")
def sum_gradients(
    gradient: Tensor, x: Tensor, mean: Tensor, factor: Tensor, weight: Maybe, *wanted: bool
) -> tuple[Maybe, ...]:
    plain = _wide(gradient).sum(_other_axes(x))
    centred = (gradient * (x - _for_channels(mean, x))).sum(_other_axes(x))
    dtype = plain.dtype if weight is None else weight.dtype
    results = plain, centred, (centred * factor).to(dtype), plain.to(dtype)
    return tuple(
        each if is_wanted else None
        for each, is_wanted in zip(results, (wanted[0], *wanted), strict=True)
    )


@own("batch_norm_backward_elemt")
def spread_gradients(
    gradient: Tensor, x: Tensor, mean: Tensor, factor: Tensor, weight: Maybe, plain: Tensor,
    centred: Tensor, counts: Tensor,
) -> Tensor:  # fmt: skip
    total, scale = counts.sum(), factor if weight is None else factor * weight
    along = (x - _for_channels(mean, x)) * _for_channels(centred / total * factor**2, x)
    return ((gradient - _for_channels(plain / total, x) - along) * _for_channels(scale, x)).to(
        x.dtype
    )


@own("linalg_lu_factor_ex")
def factor_lu(a: Tensor, *, pivot: bool = True, check_errors: bool = False) -> tuple[Tensor, ...]:
    if pivot:
        return tuple(torch.linalg.lu_factor_ex(a, check_errors=check_errors))
    lu, steps = a.mT.clone(memory_format=torch.contiguous_format).mT, min(a.shape[-2:])
    for k in range(steps):
        diagonal = lu[..., k : k + 1, k]
        lu[..., k + 1 :, k] /= diagonal.where(diagonal != 0, 1)
        lu[..., k + 1 :, k + 1 :] -= lu[..., k + 1 :, k : k + 1] * lu[..., k : k + 1, k + 1 :]
    is_zero = lu.diagonal(0, -2, -1) == 0
    first_zero = ((is_zero.cumsum(-1) == 0).sum(-1) + 1) * is_zero.any(-1)
    if check_errors and first_zero.any():
        raise torch.linalg.LinAlgError("torch.linalg.lu_factor_ex: a pivot is zero")
    return lu, torch.ones_like(is_zero).cumsum(-1, dtype=torch.int32), first_zero.int()


@own("linalg_lu")
def lu(a: Tensor, *, pivot: bool = True) -> tuple[Tensor, ...]:
    factors, pivots, _ = factor_lu(a, pivot=pivot)
    return tuple(torch.lu_unpack(factors, pivots, unpack_pivots=pivot))


@own("batch_norm_gather_stats")
def gather_equal_statistics(x: Tensor, means: Tensor, *rest: Any) -> tuple[Tensor, Tensor]:
    return gather_statistics(x, means, *rest[:-1], means.new_full((len(means),), rest[-1]))  # type: ignore[call-arg]
