"""Making and ending contexts, and their limits. Choosing the current one is native."""

from softwarp.abi.kernels import KIB, MAX_STATIC_STACK
from softwarp.devices.domains import DEFAULT_HEAP_SIZE, DEFAULT_STACK_LIMIT
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, UInt, entry
from softwarp.standins.cuda.core import call, caller, native
from softwarp.standins.cuda.machine import (
    Context,
    current,
    current_even_if_failed,
    gpu,
    machine,
    primary,
)
from softwarp.standins.cuda.status import Status, require

_STACK_LIMIT, _HEAP_LIMIT, _FETCH_LIMIT = 0, 2, 5
_LARGEST_FETCH = 128
_DEFAULT_LIMITS = (DEFAULT_STACK_LIMIT, 1024 * KIB, DEFAULT_HEAP_SIZE, 2, 2048, 64, 0)
_SCHEDULING, _MAP_HOST, _ALL_FLAGS = 7, 8, 0xFF


def _valid(flags: int) -> int:
    require(flags <= _ALL_FLAGS and (flags & _SCHEDULING).bit_count() <= 1)
    return flags


def _context_or_current(handle: int) -> Context:
    return Context.find(handle) if handle else current_even_if_failed()


@entry("cuCtxCreate_v2")
def create(out: int, flags: UInt, device: Int) -> None:
    require(out)
    _valid(flags)
    context = Context(machine().backend, gpu(device))
    context.record.flags = flags
    native().activate(context.domain.address)
    call("cuCtxPushCurrent_v2", context.handle)
    raw.put(out, "P", context.handle)


@entry("cuCtxCreate_v3")
def create_with_affinity(out: int, affinity: int, count: Int, flags: UInt, device: Int) -> None:
    require(not count, Status.NOT_SUPPORTED)
    create(out, flags, device)


@entry("cuCtxCreate_v4")
def create_with_parameters(out: int, parameters: int, flags: UInt, device: Int) -> None:
    require(not (parameters and any(raw.get(parameters, "PiP"))), Status.NOT_SUPPORTED)
    create(out, flags, device)


@entry("cuCtxDestroy cuCtxDestroy_v2 cuCtxDetach")
def destroy(context: Context) -> None:
    require(context is not primary(context.gpu.ordinal), Status.INVALID_CONTEXT)
    context.reset()
    context.destroy()
    native().drop_handle(context.handle)
    if caller().context == context.domain.address:
        call("cuCtxPopCurrent_v2", 0)


@entry("cuDevicePrimaryCtxRelease cuDevicePrimaryCtxRelease_v2")
def release_primary(device: Int) -> None:
    state = machine().states[gpu(device).ordinal]
    require(state.retained, Status.INVALID_CONTEXT)
    state.retained -= 1
    if not state.retained:
        primary(device).reset()


@entry("cuDevicePrimaryCtxReset cuDevicePrimaryCtxReset_v2")
def reset_primary(device: Int) -> None:
    primary(device).reset()


@entry("cudaDeviceReset cudaThreadExit")
def reset_device() -> None:
    reset_primary(current_even_if_failed().gpu.ordinal)
    caller().last_error = 0


@entry("cuDevicePrimaryCtxSetFlags cuDevicePrimaryCtxSetFlags_v2")
def set_primary_flags(device: Int, flags: UInt) -> None:
    primary(device).record.flags = _valid(flags)


@entry("cuCtxSetFlags cudaSetDeviceFlags")
def set_flags(flags: UInt) -> None:
    current().record.flags = _valid(flags)


@entry("cuCtxGetFlags cudaGetDeviceFlags")
def get_flags(flags: int) -> None:
    raw.put(flags, "I", current().record.flags | _MAP_HOST)


@entry("cudaInitDevice")
def initialise_device(device: Int, device_flags: UInt, flags: UInt) -> None:
    require(flags <= 1)
    if flags:
        set_primary_flags(device, device_flags)
    native().activate(primary(device).domain.address)


@entry("cuCtxGetId")
def get_id(handle: int, out: int) -> None:
    raw.put(out, "Q", _context_or_current(handle).handle)


@entry("cuCtxGetApiVersion")
def get_api_version(handle: int, version: int) -> None:
    _context_or_current(handle)
    raw.put(version, "I", 3020)


@entry("cuCtxGetLimit cudaDeviceGetLimit cudaThreadGetLimit")
def get_limit(value: int, limit: UInt) -> None:
    require(limit < len(_DEFAULT_LIMITS), Status.UNSUPPORTED_LIMIT)
    raw.put(value, "N", current().limits.get(limit, _DEFAULT_LIMITS[limit]))


@entry("cuCtxSetLimit cudaDeviceSetLimit cudaThreadSetLimit")
def set_limit(limit: UInt, value: int) -> None:
    """Printing has no limit. A heap cannot change once a kernel has used it."""
    require(limit < len(_DEFAULT_LIMITS), Status.UNSUPPORTED_LIMIT)
    require(limit != _STACK_LIMIT or value <= MAX_STATIC_STACK)
    require(limit != _FETCH_LIMIT or value <= _LARGEST_FETCH)
    domain = current().domain
    if limit == _HEAP_LIMIT:
        require(domain.heap.made is None or value == domain.heap_size)
        require(value <= current().gpu.capacity, Status.OUT_OF_MEMORY)
        domain.heap_size = value
    elif limit == _STACK_LIMIT:
        domain.stack_limit = value
        native().forget()
    current().limits[limit] = value


@entry("cuCtxEnablePeerAccess")
def enable_peer(peer: Context, flags: UInt) -> None:
    require(flags == 0)
    require(peer.gpu is not current().gpu, Status.INVALID_DEVICE)
    require(peer not in current().peers, Status.PEER_ACCESS_ALREADY_ENABLED)
    current().set_peers(current().peers | {peer})


@entry("cuCtxDisablePeerAccess")
def disable_peer(peer: Context) -> None:
    require(peer in current().peers, Status.PEER_ACCESS_NOT_ENABLED)
    current().set_peers(current().peers - {peer})


@entry("cudaDeviceEnablePeerAccess")
def enable_peer_device(device: Int, flags: UInt) -> None:
    enable_peer(primary(device), flags)


@entry("cudaDeviceDisablePeerAccess")
def disable_peer_device(device: Int) -> None:
    disable_peer(primary(device))
