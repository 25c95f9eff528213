"""Fused attention, from its definition. Tensors have the shape (batch, heads, tokens, features)."""

import math
from typing import Any

import torch
from torch import Tensor

from softwarp.clients.pytorch.randomness import seeded
from softwarp.clients.pytorch.rules import own

PADDED_TOKENS = 32  # the efficient kind keeps its sums in multiples of so many


class Attention:
    def __init__(
        self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, dropout: float,
        is_causal: bool, scale: float | None, seed: int, aligns_ends: bool = False,
    ) -> None:  # fmt: skip
        self.group = query.size(1) // key.size(1)
        self.scale = query.size(-1) ** -0.5 if scale is None else scale
        self.query = query.float()
        self.key, self.value = (
            each.float().repeat_interleave(self.group, 1) for each in (key, value)
        )
        scores = (self.query * self.scale) @ self.key.mT
        if bias is not None:
            scores += bias
        if is_causal:
            lead = key.size(2) - query.size(2) if aligns_ends else 0
            later = scores.new_ones(scores.shape[-2:], dtype=torch.bool).triu(1 + lead)
            scores.masked_fill_(later, -math.inf)
        # A row that is wholly hidden gives zeros.
        self.sums = scores.logsumexp(-1).nan_to_num_(math.nan, math.inf, 0)
        self.weights = scores.sub_(self.sums.unsqueeze(-1)).exp_()
        self.kept: Tensor | None = None
        if dropout:
            self.kept = torch.empty_like(scores).bernoulli_(1 - dropout, generator=seeded(seed))
            self.kept /= 1 - dropout or 1

    def dropped(self, weights: Tensor) -> Tensor:
        return weights if self.kept is None else weights * self.kept

    def output(self) -> Tensor:
        return self.dropped(self.weights) @ self.value

    def gradients(self, of_output: Tensor) -> list[Tensor]:
        """Of the query, the key, the value and the scores."""
        of_weights = self.dropped(of_output.float() @ self.value.mT)
        mean = (of_weights * self.weights).sum(-1, keepdim=True)
        of_scores = of_weights.sub_(mean).mul_(self.weights)
        shared = (
            of_scores.mT @ self.query * self.scale,
            self.dropped(self.weights).mT @ of_output.float(),
        )
        summed = (each.unflatten(1, (-1, self.group)).sum(2) for each in shared)
        return [of_scores @ self.key * self.scale, *summed, of_scores]


def _by_tokens(values: Tensor, dtype: torch.dtype) -> Tensor:
    """With the heads of each token side by side in memory."""
    return values.transpose(1, 2).to(dtype).contiguous().transpose(1, 2)


def number(value: int) -> Tensor:
    return torch.scalar_tensor(value, dtype=torch.int64, device="cpu")


@own("_scaled_dot_product_flash_attention")
def flash(
    query: Tensor, key: Tensor, value: Tensor, dropout: float = 0, is_causal: bool = False,
    debug: bool = False, *, scale: float | None = None, generator: torch.Generator,
) -> tuple[Any, ...]:  # fmt: skip
    seed = generator.initial_seed()
    found = Attention(query, key, value, None, dropout, is_causal, scale, seed, aligns_ends=True)
    output = torch.empty_like(query).copy_(found.output())
    state = number(seed).repeat(2).to(torch.uint64)
    lengths = None, None, query.size(2), key.size(2)
    return output, found.sums, *lengths, state, state[0], query.new_empty(0)


@own("_scaled_dot_product_flash_attention_backward")
def flash_backward(
    gradient: Tensor, query: Tensor, key: Tensor, value: Tensor, *rest: Any,
    scale: float | None = None,
) -> tuple[Tensor, ...]:  # fmt: skip
    *_, dropout, is_causal, state, _ = rest
    seed = state.tolist()[0]
    found = Attention(query, key, value, None, dropout, is_causal, scale, seed, aligns_ends=True)
    pairs = zip((query, key, value), found.gradients(gradient), strict=False)
    return tuple(torch.empty_like(like).copy_(each) for like, each in pairs)


@own("_scaled_dot_product_efficient_attention")
def efficient(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, keeps_sums: bool,
    dropout: float = 0, is_causal: bool = False, *, scale: float | None = None,
    generator: torch.Generator,
) -> tuple[Tensor, ...]:  # fmt: skip
    seed = generator.initial_seed()
    found = Attention(query, key, value, bias, dropout, is_causal, scale, seed)
    sums = torch.nn.functional.pad(found.sums, (0, -query.size(2) % PADDED_TOKENS), value=math.inf)
    return (
        _by_tokens(found.output(), query.dtype),
        sums if keeps_sums else sums[..., :0],
        number(seed),
        number(0),
    )


@own("_scaled_dot_product_efficient_attention_backward")
def efficient_backward(
    gradient: Tensor, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None,
    output: Tensor, sums: Tensor, seed: Tensor, offset: Tensor, dropout: float, wanted: list[bool],
    is_causal: bool = False, *, scale: float | None = None,
) -> tuple[Tensor | None, ...]:  # fmt: skip
    found = Attention(query, key, value, bias, dropout, is_causal, scale, int(seed))
    *inputs, of_scores = found.gradients(gradient)
    of_bias = of_scores.to(query.dtype) if wanted[3] else None
    return *(_by_tokens(each, query.dtype) for each in inputs), of_bias
