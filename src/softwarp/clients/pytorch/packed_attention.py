"""The operators below fused attention, which also take sequences that are packed end to end.

Tensors have the shape (batch, tokens, heads, features). Each sequence is attended to by itself.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import torch
from torch import Tensor

from softwarp.clients.pytorch.attention import PADDED_TOKENS, Attention, number
from softwarp.clients.pytorch.rules import own

Maybe: TypeAlias = Tensor | None
_CAUSAL_FROM_THE_START = 1  # of the efficient kind's masks; 0 is none, and 2 is from the end


@dataclass
class _Problem:
    inputs: tuple[Tensor, ...]
    starts: tuple[Maybe, Maybe]  # of each sequence's queries and keys
    dropout: float
    scale: float | None
    seed: int
    before: float  # how many keys a query sees on each side of its own
    after: float
    aligns_ends: bool = True  # the last query's own key is the last, not the first's the first
    used_keys: Maybe = None
    bias: Maybe = None

    def _spans(self) -> Iterator[tuple[slice, slice]]:
        queries, keys = self.starts
        if queries is None or keys is None:
            yield slice(None), slice(None)
            return
        counts = (keys.diff() if self.used_keys is None else self.used_keys).tolist()
        for span, start, count in zip(
            pairwise(queries.tolist()), keys.tolist(), counts, strict=False
        ):
            yield slice(*span), slice(start, start + count)

    def _mask(self, queries: int, keys: int) -> Tensor:
        distance = torch.arange(keys, device="cpu") - torch.arange(queries, device="cpu")[:, None]
        distance -= keys - queries if self.aligns_ends else 0
        mask = torch.where((distance < -self.before) | (distance > self.after), -math.inf, 0)
        return mask if self.bias is None else mask + self.bias

    def _parts(self) -> Iterator[tuple[Attention, tuple[slice, ...]]]:
        for index, (queries, keys) in enumerate(self._spans()):
            spans = queries, keys, keys
            q, k, v = (t[:, s].transpose(1, 2) for t, s in zip(self.inputs, spans, strict=True))
            mask = self._mask(q.size(2), k.size(2))
            yield (
                Attention(q, k, v, mask, self.dropout, False, self.scale, self.seed + index),
                spans,
            )

    def forward(self) -> tuple[Tensor, list[Tensor]]:
        query, _, value = self.inputs
        output, sums = query.new_zeros(*query.shape[:-1], value.size(-1)), []
        for part, spans in self._parts():
            output[:, spans[0]] = part.output().transpose(1, 2)
            sums.append(part.sums)
        return output, sums

    def backward(self, of_output: Tensor) -> list[Tensor]:
        """The last is that of the last sequence's scores."""
        gradients = [each.new_zeros(each.shape) for each in self.inputs]
        for part, spans in self._parts():
            *found, of_scores = part.gradients(of_output[:, spans[0]].transpose(1, 2))
            for whole, span, each in zip(gradients, spans, found, strict=True):
                whole[:, span] = each.transpose(1, 2)
        return [*gradients, of_scores.to(of_output.dtype)]


def _refuse(**options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise NotImplementedError(f"softwarp cannot run fused attention with this `{name}`")


def _flash_problem(
    inputs: tuple[Tensor, ...], starts: tuple[Maybe, Maybe], dropout: float, is_causal: bool,
    seed: int, *, scale: float | None = None, window_size_left: int | None = None,
    window_size_right: int | None = None, seqused_k: Maybe = None, num_splits: int | None = None,
    **others: Any,
) -> _Problem:  # fmt: skip
    _refuse(**others, seqused_k=seqused_k if starts[0] is None else None)
    if inputs[0].dtype not in (torch.float16, torch.bfloat16):
        raise RuntimeError("FlashAttention only support fp16 and bf16 data type")
    before, after = (
        math.inf if size is None or size < 0 else size
        for size in (window_size_left, 0 if is_causal else window_size_right)
    )
    batched = inputs if starts[0] is None else tuple(each[None] for each in inputs)
    return _Problem(batched, starts, dropout, scale, seed, before, after, used_keys=seqused_k)


@own("_flash_attention_forward")
def flash(*args: Any, generator: torch.Generator, **options: Any) -> tuple[Tensor, ...]:
    query, *_, dropout, is_causal, _ = args
    seed = generator.initial_seed()
    output, sums = _flash_problem(
        args[:3], args[3:5], dropout, is_causal, seed, **options
    ).forward()
    joined, state = torch.cat(sums, -1), number(seed).repeat(2).to(torch.uint64)
    if query.dim() < output.dim():
        output, joined = output[0], joined[0]
    return output, joined, state, state[0], query.new_empty(0)


@own("_flash_attention_backward")
def flash_backward(gradient: Tensor, *args: Any, **options: Any) -> tuple[Tensor, ...]:
    inputs, (*_, dropout, is_causal, state, _) = args[:3], args
    problem = _flash_problem(inputs, args[5:7], dropout, is_causal, state.tolist()[0], **options)
    found = problem.backward(gradient.reshape(-1, *gradient.shape[-3:]))
    return tuple(each.view_as(like) for each, like in zip(found, inputs, strict=False))


def _efficient_problem(
    inputs: tuple[Any, ...], starts: tuple[Maybe, Maybe], dropout: float, mask: int, seed: int,
    *, scale: float | None = None, seqlen_k: Maybe = None, window_size: int | None = None,
    **tuning: Any,
) -> _Problem:  # fmt: skip
    """The bias is the fourth input."""
    _refuse(**({"seqlen_k": seqlen_k} if starts[0] is None else {"bias": inputs[3]}))
    _refuse(shared_storage_dqdkdv=tuning.get("shared_storage_dqdkdv") or None)
    before, after = (window_size or math.inf) - 1, 0 if mask else math.inf
    aligns_ends = mask != _CAUSAL_FROM_THE_START
    return _Problem(
        inputs[:3], starts, dropout, scale, seed, before, after, aligns_ends, seqlen_k, inputs[3]
    )


@own("_efficient_attention_forward")
def efficient(*args: Any, generator: torch.Generator, **options: Any) -> tuple[Any, ...]:
    seed, (dropout, mask, *keeps_sums) = generator.initial_seed(), args[8:]
    output, sums = _efficient_problem(args[:4], args[4:6], dropout, mask, seed, **options).forward()
    most_queries, most_keys = (args[0].size(1), args[1].size(1)) if args[4] is None else args[6:8]
    width = most_queries + -most_queries % PADDED_TOKENS if any(keeps_sums) else 0
    padded = [torch.nn.functional.pad(s, (0, width - s.size(-1)), value=math.inf) for s in sums]
    return output, torch.cat(padded), number(seed), number(0), most_queries, most_keys or 0


@own("_efficient_attention_backward")
def efficient_backward(gradient: Tensor, *args: Any, **options: Any) -> tuple[Maybe, ...]:
    *_, dropout, seed, _, mask, wants_bias = args
    problem = _efficient_problem(args[:4], args[5:7], dropout, mask, int(seed), **options)
    *inputs, of_bias = problem.backward(gradient)
    return *inputs, of_bias if wants_bias else None
