"""An operator in a stream that is being captured becomes a node that calls the host."""

import ctypes
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from softwarp.abi import core as records
from softwarp.abi.core import Task
from softwarp.abi.kernels import Fault
from softwarp.clients.pytorch import memory
from softwarp.clients.pytorch.calls import Call, wait_for_stream
from softwarp.clients.pytorch.running import mapped, run
from softwarp.standins.bridge import raw
from softwarp.standins.cuda.machine import machine
from softwarp.standins.cuda.streams import Stream
from softwarp.standins.cuda.work import KERNEL, Work


class _Replay(Work):
    node_type = KERNEL

    def __init__(self, name: str, stream: Stream, perform: Callable[[], None]) -> None:
        domain = stream.context.domain

        def guarded(_: object) -> None:
            try:
                perform()
            except Exception as error:
                raw.say(f"aten::{name} failed in a graph: {error}")
                machine().backend.core.fail_domain(domain.address, Fault.ASSERTION, 0)

        self._function = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(guarded)

    def step(self) -> records.Work:
        return records.Work(Task.CALL, function=ctypes.cast(self._function, ctypes.c_void_p).value)


def _needs_the_data(call: Call) -> bool:
    """To know its result's shape, or to give the host a value."""
    if call.signature.name.startswith("index."):
        return any(
            each is not None and each.dtype in (torch.bool, torch.uint8) for each in call.given[1]
        )
    is_dynamic = (
        torch.Tag.dynamic_output_shape in call.signature.tags and "output_size" not in call.given
    )
    return is_dynamic or torch.Tag.data_dependent_output in call.signature.tags


def _rehearse(call: Call) -> tuple[dict[Any, Any], Any]:
    """The data does not exist yet, so the results' shapes come from made-up data."""

    def made_up(view: Tensor) -> Tensor:
        is_real = view.is_floating_point() or view.is_complex()
        return torch.ones_like(view) if is_real else torch.zeros_like(view)

    arguments = {place: mapped(made_up, value) for place, value in call.viewed.items()}
    return arguments, run(call.signature, arguments, call.device, draws=False)


def record(call: Call) -> Any:
    signature, device = call.signature, call.device
    if _needs_the_data(call):
        wait_for_stream(device.index)  # which fails, and ends the capture, as on a GPU
    arguments, results = _rehearse(call)
    for place in signature.written:
        target = call.given.get(place)
        if isinstance(target, Tensor) and target.shape != arguments[place].shape:
            call.viewed[place] = memory.on_host(target.resize_(arguments[place].shape))
    made: list[Tensor] = []

    def allocate(like: Tensor) -> Tensor:
        tensor = torch.empty_like(like, device=device)
        # The tensor itself is not kept, so that the graph may reuse its memory.
        made.append(memory.on_host(tensor))
        memory.note_written(tensor)
        return tensor

    published, viewed = call.publish(results, allocate), call.viewed

    def perform() -> None:
        found, targets = run(signature, viewed, device), iter(made)
        for own, each in zip(
            signature.returned, found if len(signature.returned) > 1 else [found], strict=False
        ):
            if own is None:
                mapped(lambda result: next(targets).copy_(result), each)

    stream = Stream.find(torch._C._cuda_getCurrentRawStream(device.index))
    stream.enqueue(_Replay(signature.name, stream, perform))
    return published
