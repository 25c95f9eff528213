"""What PyTorch's dispatcher runs in place of an operator's own kernel."""

from typing import Any

import torch

from softwarp.clients.pytorch import capture, memory
from softwarp.clients.pytorch.calls import Call
from softwarp.clients.pytorch.running import Arguments, run
from softwarp.clients.pytorch.signatures import Signature


def run_operator(signature: Signature, *args: Any, **kwargs: Any) -> Any:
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
