"""One call of an operator: its arguments as views on the host, its stream, and its results."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from softwarp.clients.pytorch import memory
from softwarp.clients.pytorch.memory import CPU, on_host
from softwarp.clients.pytorch.running import Arguments, mapped
from softwarp.clients.pytorch.signatures import Signature
from softwarp.standins.cuda.core import functions, native
from softwarp.standins.cuda.records import Turn

_current_stream, _turn = torch._C._cuda_getCurrentRawStream, native().turn


class Call:
    def __init__(self, signature: Signature, given: Arguments) -> None:
        self.signature, self.given = signature, given
        self.devices: list[int] = []
        self.has_host_tensor = False
        self.viewed: Arguments = {place: self._view(value) for place, value in given.items()}
        if isinstance(asked := given.get("device"), torch.device):
            self.viewed["device"] = CPU
            self.devices.append(torch.cuda.current_device() if asked.index is None else asked.index)
        self.device = torch.device("cuda", self.devices[0])

    def _view(self, value: Any) -> Any:
        if not isinstance(value, Tensor):
            return [*map(self._view, value)] if type(value) is list else value
        if not value.is_cuda:
            self.has_host_tensor |= value.dim() > 0
            return value.detach()
        if (device := value.get_device()) not in self.devices:
            self.devices.append(device)
        return on_host(value)

    def require_what_cuda_does(self) -> None:
        signature, given = self.signature, self.given
        writes_host = any(
            isinstance(t := given.get(p), Tensor) and not t.is_cuda for p in signature.written
        )
        if (len(self.devices) > 1 or self.has_host_tensor or writes_host) and not signature.mixes:
            other = f"cuda:{self.devices[1]}" if len(self.devices) > 1 else "cpu"
            raise RuntimeError(
                "Expected all tensors to be on the same device, but found at least two devices,"
                f" {self.device} and {other}! (in aten::{signature.name})"
            )
        if signature.refused and given[0].dtype in signature.refused:
            name = given[0].type().rpartition(".")[2].removesuffix("Tensor")
            raise NotImplementedError(f"\"{signature.name}_cuda\" not implemented for '{name}'")

    def await_turn(self) -> bool:
        """Gives whether the stream is being captured instead."""
        is_captured = False
        for device in self.devices:
            if turn := _turn(device, _current_stream(device)):
                is_captured |= turn == Turn.CAPTURING
                if turn == Turn.AFTER_WAITING:
                    wait_for_stream(device)
        return is_captured

    def prepare_outputs(self) -> None:
        """The operator may resize an `out`, which must not reach its neighbours."""
        for place in self.signature.written:
            target = self.given.get(place)
            if (
                isinstance(place, str)
                and isinstance(target, Tensor)
                and target.layout is torch.strided
            ):
                is_input = any(target is each for p, each in self.given.items() if p != place)
                self.viewed[place] = self.viewed[place] if is_input else self.viewed[place].clone()

    def publish(self, results: Any, place: Callable[[Tensor], Tensor]) -> Any:
        """What the program gets. `place` brings a new tensor to the device."""
        for written in self.signature.written:
            mapped(_take_changes, self.given.get(written), self.viewed.get(written))
        returned = self.signature.returned
        if len(returned) == 1:
            return mapped(place, results) if returned[0] is None else self.given[returned[0]]
        pairs = zip(returned, results or (), strict=False)
        return (
            tuple(mapped(place, each) if own is None else self.given[own] for own, each in pairs)
            or None
        )


def _take_changes(target: Tensor, view: Tensor) -> None:
    if target.is_cuda:
        if view.layout is not torch.strided or not memory.is_view_of(view, target):
            memory.write_back(view, target)
        memory.note_written(target)


def wait_for_stream(device: int) -> None:
    """PyTorch's own call would count as the program's in its mode for finding such waits."""
    with torch.cuda.device(device):
        status = native().prepare_runtime() or functions("").cuStreamSynchronize(
            _current_stream(device)
        )
        torch.cuda.check_error(status)
