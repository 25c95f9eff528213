"""Contexts, and the runtime's current device."""

from softwarp.abi.kernels import KIB, MAX_STATIC_STACK
from softwarp.devices.cpu import DEFAULT_HEAP_SIZE
from softwarp.standins.cuda import machine, raw
from softwarp.standins.cuda.api import Int, UInt, entry
from softwarp.standins.cuda.machine import Context, current, current_even_if_failed, gpu, thread
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import finish_all, synchronise_context

_STACK_LIMIT, _HEAP_LIMIT = 0, 2
_DEFAULT_LIMITS = (1 * KIB, 1024 * KIB, DEFAULT_HEAP_SIZE, 2, 2048, 64, 0)
_MAP_HOST = 8


def _context_or_current(handle: int) -> Context:
    return Context.find(handle) if handle else current_even_if_failed()


def _deactivate(context: Context) -> None:
    finish_all(context)
    context.reset()
    context.active = False


@entry("cuCtxCreate_v2")
def create(out: int, flags: UInt, device: Int) -> None:
    require(out)
    thread.stack.append(Context(gpu(device), flags))
    raw.put(out, "P", thread.stack[-1].handle)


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
    require(context is not context.gpu.primary, Status.INVALID_CONTEXT)
    _deactivate(context)
    context.destroy()
    if thread.stack[-1:] == [context]:
        thread.stack.pop()


@entry("cuDevicePrimaryCtxRetain")
def retain_primary(out: int, device: Int) -> None:
    chosen = gpu(device)
    raw.put(out, "P", chosen.primary.handle)
    chosen.primary.active = True
    chosen.retained += 1


@entry("cuDevicePrimaryCtxRelease cuDevicePrimaryCtxRelease_v2")
def release_primary(device: Int) -> None:
    chosen = gpu(device)
    require(chosen.retained, Status.INVALID_CONTEXT)
    chosen.retained -= 1
    if not chosen.retained:
        _deactivate(chosen.primary)


@entry("cuDevicePrimaryCtxReset cuDevicePrimaryCtxReset_v2")
def reset_primary(device: Int) -> None:
    _deactivate(gpu(device).primary)


@entry("cudaDeviceReset cudaThreadExit")
def reset_device() -> None:
    _deactivate(current_even_if_failed().gpu.primary)
    thread.last_error = 0


@entry("cuDevicePrimaryCtxGetState")
def get_primary_state(device: Int, flags: int, active: int) -> None:
    raw.put(flags, "I", gpu(device).primary.flags)
    raw.put(active, "i", gpu(device).primary.active)


@entry("cuDevicePrimaryCtxSetFlags cuDevicePrimaryCtxSetFlags_v2")
def set_primary_flags(device: Int, flags: UInt) -> None:
    gpu(device).primary.flags = flags


@entry("cuCtxSetFlags cudaSetDeviceFlags")
def set_flags(flags: UInt) -> None:
    current().flags = flags


@entry("cuCtxGetFlags cudaGetDeviceFlags")
def get_flags(flags: int) -> None:
    raw.put(flags, "I", current().flags | _MAP_HOST)


@entry("cuCtxPushCurrent cuCtxPushCurrent_v2")
def push(context: Context) -> None:
    thread.stack.append(context)


@entry("cuCtxPopCurrent cuCtxPopCurrent_v2")
def pop(out: int) -> None:
    machine.machine()
    require(thread.stack, Status.INVALID_CONTEXT)
    raw.put_if_wanted(out, "P", thread.stack.pop().handle)


@entry("cuCtxSetCurrent")
def set_current(handle: int) -> None:
    machine.machine()
    thread.stack[-1:] = [Context.find(handle)] if handle else []


@entry("cuCtxGetCurrent")
def get_current(out: int) -> None:
    machine.machine()
    raw.put(out, "P", thread.stack[-1].handle if thread.stack else 0)


@entry("cudaSetDevice")
def set_device(device: Int) -> None:
    machine.choose_gpu(gpu(device))


@entry("cudaInitDevice")
def initialise_device(device: Int, device_flags: UInt, flags: UInt) -> None:
    gpu(device).primary.active = True


@entry("cuCtxGetDevice cudaGetDevice")
def get_device(device: int) -> None:
    get_device_of(device, 0)


@entry("cuCtxGetDevice_v2")
def get_device_of(device: int, handle: int) -> None:
    raw.put(device, "i", _context_or_current(handle).gpu.ordinal)


@entry("cuCtxGetId")
def get_id(handle: int, out: int) -> None:
    raw.put(out, "Q", _context_or_current(handle).handle)


@entry("cuCtxGetApiVersion")
def get_api_version(handle: int, version: int) -> None:
    _context_or_current(handle)
    raw.put(version, "I", 3020)


@entry("cuCtxSynchronize cudaDeviceSynchronize cudaThreadSynchronize")
def synchronise() -> None:
    synchronise_context(current_even_if_failed())


@entry("cuCtxSynchronize_v2")
def synchronise_named(handle: int) -> None:
    synchronise_context(_context_or_current(handle))


@entry("cuCtxGetLimit cudaDeviceGetLimit cudaThreadGetLimit")
def get_limit(value: int, limit: UInt) -> None:
    require(limit < len(_DEFAULT_LIMITS), Status.UNSUPPORTED_LIMIT)
    raw.put(value, "N", current().limits.get(limit, _DEFAULT_LIMITS[limit]))


@entry("cuCtxSetLimit cudaDeviceSetLimit cudaThreadSetLimit")
def set_limit(limit: UInt, value: int) -> None:
    """Each kernel gets the stack that it needs, and printing has no limit."""
    require(limit < len(_DEFAULT_LIMITS), Status.UNSUPPORTED_LIMIT)
    require(limit != _STACK_LIMIT or value <= MAX_STATIC_STACK)
    if limit == _HEAP_LIMIT:
        backend = machine.machine().backend
        require(backend.heap.made is None or value <= backend.heap_size)
        backend.heap_size = max(backend.heap_size, value)
    current().limits[limit] = value


@entry("cuCtxEnablePeerAccess")
def enable_peer(peer: Context, flags: UInt) -> None:
    require(flags == 0)
    require(peer.gpu is not current().gpu, Status.INVALID_DEVICE)
    require(peer not in current().peers, Status.PEER_ACCESS_ALREADY_ENABLED)
    current().peers.add(peer)


@entry("cuCtxDisablePeerAccess")
def disable_peer(peer: Context) -> None:
    require(peer in current().peers, Status.PEER_ACCESS_NOT_ENABLED)
    current().peers.remove(peer)


@entry("cudaDeviceEnablePeerAccess")
def enable_peer_device(device: Int, flags: UInt) -> None:
    enable_peer(gpu(device).primary, flags)


@entry("cudaDeviceDisablePeerAccess")
def disable_peer_device(device: Int) -> None:
    disable_peer(gpu(device).primary)
