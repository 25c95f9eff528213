"""The kernel that PyTorch's dispatcher calls in place of an operator's own."""

from functools import cached_property
from typing import Any

import torch

from softwarp.clients.pytorch import capture, memory
from softwarp.clients.pytorch.calls import Call
from softwarp.clients.pytorch.running import Arguments, run
from softwarp.clients.pytorch.signatures import Signature


class Operator:
    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def signature(self) -> Signature:
        return Signature(self._name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        signature = self.signature
        given: Arguments = dict(enumerate(args))
        given.update(kwargs.items())
        with torch._C.DisableTorchFunction():
            call = Call(signature, given)
            call.require_what_cuda_does()
            if call.await_turn():
                return capture.record(call)
            if signature.written:
                call.prepare_outputs()
            results = run(signature, call.viewed, call.device)
            return call.publish(results, lambda result: memory.to_device(result, call.device))
