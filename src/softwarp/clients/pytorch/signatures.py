"""What the adapter needs to know of an operator, from its schema."""

import inspect
from collections.abc import Callable
from typing import Any

import torch

from softwarp.clients.pytorch import rules

_ON_THE_HOST = (
    "CPU",
    "CompositeExplicitAutograd",
    "CompositeImplicitAutograd",
    "NestedTensorCPU",
    "SparseCPU",
    "SparseCsrCPU",
)
Place = int | str  # of an argument: its position, or its name if it must have one


def _lacking(name: str) -> Callable[..., Any]:
    def refuse(*args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(
            f"softwarp cannot run aten::{name}, which has no kernel for the CPU"
        )

    return refuse


def refuse_quantised(*args: Any, **kwargs: Any) -> None:
    raise NotImplementedError("softwarp does not serve quantised tensors on the GPU")


class Signature:
    def __init__(self, name: str) -> None:
        packet, _, overload = name.partition(".")
        self.name, self.op = name, getattr(getattr(torch.ops.aten, packet), overload or "default")
        base, schema = packet.removesuffix("_"), self.op._schema
        has_twin = any(
            torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{name}", key)
            for key in _ON_THE_HOST
        )
        self.function = rules.OWN.get(name) or (self.op._op if has_twin else _lacking(name))
        self.refused, self.narrowed = rules.REFUSED.get(base), rules.WIDENED.get(base, 0)
        self.mixes = base in rules.MIXING or base.startswith(("_foreach_", "_fused_", "_amp_"))
        self.can_widen, self.takes_mixed_types = base != "copy", "_norm" in base

        arguments = {a.name if a.kwarg_only else i: a for i, a in enumerate(schema.arguments)}
        sets = {
            place: a.alias_info.before_set
            for place, a in arguments.items()
            if a.alias_info and a.alias_info.is_write
        }
        self.written: list[Place] = [*sets]
        # For each result, the argument that it is, if it is one.
        self.returned: list[Place | None] = [
            next(
                (p for p, own in sets.items() if r.alias_info and own == r.alias_info.before_set),
                None,
            )
            for r in schema.returns
        ]
        takes_numbers = torch._C._should_allow_numbers_as_tensors(packet)
        self.tensors = [
            p for p, a in arguments.items() if str(a.type) == "Tensor" and not takes_numbers
        ]
        self.generator: Place | None = next(
            (p for p, a in arguments.items() if a.name == "generator"), None
        )
        if name in rules.OWN and "generator" in inspect.signature(self.function).parameters:
            self.generator = "generator"
        self.tags = self.op.tags
