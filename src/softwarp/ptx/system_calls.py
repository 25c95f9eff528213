"""The functions that a module may call without defining them."""

from typing import NamedTuple

from softwarp.abi.kernels import Service
from softwarp.ir import I64, Builder, Op, Query, Value


class SystemCall(NamedTuple):
    service: Service
    parameters: int
    # What the runtime needs besides, to find the thread's stack and to name the thread.
    queries: tuple[Query, ...] = ()

    def emit(self, b: Builder, args: list[Value]) -> Value:
        operands = [b.resize(x, I64) for x in (*args, *map(b.query, self.queries))]
        return b.result(Op.SERVICE, I64, operands, self.service)


_THREAD = (Query.THREAD_X, Query.THREAD_Y, Query.THREAD_Z)
SYSTEM_CALLS = {
    "vprintf": SystemCall(Service.PRINT, 2, (Query.WARP,)),
    "__assertfail": SystemCall(Service.ASSERT, 5, (Query.WARP, *_THREAD)),
    "malloc": SystemCall(Service.ALLOCATE, 1),
    "__nv_aligned_device_malloc": SystemCall(Service.ALLOCATE_ALIGNED, 2),
    "free": SystemCall(Service.FREE, 1),
}


def why_missing(name: str) -> str:
    if name.startswith(("cuda", "__cudaCDP", "__cuda_syscall")):
        return "is one of CUDA's for kernels that is not supported"
    return "is declared but never defined"
