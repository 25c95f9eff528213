"""Work that finds out only when it runs what it must do."""

import ctypes
from collections.abc import Callable
from itertools import count

from softwarp.abi import core as records
from softwarp.errors import Error
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda.core import call, functions
from softwarp.standins.cuda.machine import Context, refuse
from softwarp.standins.cuda.status import Status

Action = Callable[[int], None]  # it is given a stream of its own
_NON_BLOCKING = 1
_actions: dict[int, tuple[Context, Action, bool]] = {}
_numbers = count()


def finish(stream: int) -> None:
    call("cuStreamSynchronize", stream)


def _run(number: int) -> None:
    context, action, is_repeated = _actions[number]
    if not is_repeated:
        del _actions[number]
    stream = ctypes.c_uint64()
    try:
        call("cuCtxSetCurrent", context.handle)
        call("cuStreamCreate", ctypes.byref(stream), _NON_BLOCKING)
        action(stream.value)
        finish(stream.value)
    except (Refusal, Error) as error:
        if not context.record.error:  # or else a fault has been told already
            raw.say(f"work that a kernel has asked for cannot be done: {error}")
            refuse(Status.LAUNCH_FAILED)
    finally:
        functions("").cuStreamDestroy_v2(stream.value)


_entry = ctypes.CFUNCTYPE(None, ctypes.c_uint64)(_run)


def step_for(context: Context, action: Action, is_repeated: bool) -> records.Work:
    """One that a graph may repeat is kept for good."""
    _actions[number := next(_numbers)] = context, action, is_repeated
    address = ctypes.cast(_entry, ctypes.c_void_p).value
    return records.Work(records.Task.NESTED, function=address, value=number)
