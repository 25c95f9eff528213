"""What can be asked of a function, and set for it."""

import ctypes
import math

from softwarp.abi.kernels import align_up
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, UInt, entry
from softwarp.standins.cuda import clusters
from softwarp.standins.cuda.core import native
from softwarp.standins.cuda.entries.launches import Attributes, runtime_function
from softwarp.standins.cuda.launch import launch_bound, resident_blocks
from softwarp.standins.cuda.libraries import Function
from softwarp.standins.cuda.machine import Context, current, gpu, primary
from softwarp.standins.cuda.status import Status, require
from softwarp.targets import occupancy

_UNKNOWN_REGISTERS = 32  # as many as let a multiprocessor be full
_REGISTERS = 4  # of CUfunction_attribute


def most_threads(function: Function) -> int:
    registers = function.library.binary.registers(function.name) or _UNKNOWN_REGISTERS
    return min(launch_bound(function), occupancy.most_threads(registers))


def _say_if_unknown(function: Function) -> None:
    """Libraries ask about a kernel without parameters only to learn the version of the PTX."""
    if function.layout and not function.library.binary.register_use(function.name):
        raw.say_once(
            f"a kernel's count of registers is unknown, so {_UNKNOWN_REGISTERS} is reported."
            " Counting needs a ptxas for this GPU: pip install nvidia-cuda-nvcc"
        )


def _attributes(function: Function, context: Context) -> list[int]:
    """In the order of CUfunction_attribute."""
    manifest, architecture = function.manifest, context.gpu.architecture
    constants = 0
    for variable in function.library.binary.variables.values():
        if variable["space"] == "const":
            constants = align_up(constants, variable["align"]) + variable["size"]
    use = function.library.binary.register_use(function.name)
    sizes = [manifest["shared_size"], constants, use["stack"] if use else manifest["local_size"]]
    settable = [
        function.max_dynamic_shared(context),
        function.attribute(Function.CARVEOUT, -1, context),
    ]
    return [
        most_threads(function),
        *sizes,
        use["registers"] if use else _UNKNOWN_REGISTERS,
        manifest.get("architecture", 0),
        architecture,
        0,
        *settable,
        manifest.get("needs_cluster", False),
        *clusters.required(function, context),
        function.attribute(Function.LARGE_CLUSTERS, 0, context),
        function.attribute(Function.CLUSTER_POLICY, 0, context),
        *[0] * 2,
    ]


def _context_on(device: int) -> Context:
    return current() if current().gpu.ordinal == device else primary(device)


@entry("cuKernelGetAttribute")
def get_attribute_on(out: int, number: UInt, function: Function, device: Int) -> None:
    # Clients ask as part of loading, where a GPU's errors also leave the context usable.
    require(function.description)
    values = _attributes(function, _context_on(device))
    require(number < len(values))
    if number == _REGISTERS:
        _say_if_unknown(function)
    raw.put(out, "i", values[number])


@entry("cuFuncGetAttribute")
def get_attribute(out: int, number: UInt, function: Function) -> None:
    get_attribute_on(out, number, function, current().gpu.ordinal)


@entry("cudaFuncGetAttributes")
def get_attributes(out: int, stub: int) -> None:
    threads, shared, constants, local, *rest = _attributes(runtime_function(stub), current())
    rest[10:12] = rest[11], rest[10]  # the struct has the clusters' policy first
    raw.put(out, "3N15i", shared, constants, local, threads, *rest)
    _say_if_unknown(runtime_function(stub))


@entry("cudaKernelSetAttributeForDevice")
def set_attribute_on(function: Function, number: Int, value: Int, device: Int) -> None:
    most_shared = gpu(device).target.max_shared
    limits = {
        Function.MAX_DYNAMIC_SHARED: (0, most_shared - function.manifest["shared_size"]),
        Function.CARVEOUT: (-1, 100),
    }
    if largest := gpu(device).target.largest_cluster:
        limits |= {Function.CLUSTER_SIDES + axis: (0, largest) for axis in range(3)}
        limits |= {Function.LARGE_CLUSTERS: (0, 1), Function.CLUSTER_POLICY: (0, 2)}
    require(number in limits and limits[number][0] <= value <= limits[number][1])
    attributes = function.library.instance(_context_on(device)).attributes
    if attributes.get((function.name, number)) != value:  # programs set it before each launch
        attributes[function.name, number] = value
        native().forget()


@entry("cuFuncSetAttribute cudaFuncSetAttribute")
def set_attribute(function: Function, number: Int, value: Int) -> None:
    set_attribute_on(function, number, value, current().gpu.ordinal)


@entry("cuKernelSetAttribute")
def set_kernel_attribute(number: Int, value: Int, function: Function, device: Int) -> None:
    set_attribute_on(function, number, value, device)


@entry("cuFuncGetName cuKernelGetName cudaFuncGetName")
def get_name(out: int, function: Function) -> None:
    raw.put(out, "P", raw.lasting_text(function.name))


@entry("cuFuncGetParamInfo cuKernelGetParamInfo cudaFuncGetParamInfo")
def get_parameter(function: Function, index: int, offset: int, size: int) -> None:
    parameters = function.manifest["parameters"]
    require(index < len(parameters))
    raw.put(offset, "N", parameters[index]["offset"])
    raw.put_if_wanted(size, "N", parameters[index]["size"])


@entry("cuOccupancyMaxActiveBlocksPerMultiprocessor cudaOccupancyMaxActiveBlocksPerMultiprocessor")
def get_resident_blocks(out: int, function: Function, threads: Int, shared: int) -> None:
    raw.put(out, "i", resident_blocks(function, threads, shared))


@entry(
    "cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"
    " cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"
)
def get_resident_blocks_with_flags(
    out: int, function: Function, threads: Int, shared: int, flags: UInt
) -> None:
    require(flags <= 1)
    get_resident_blocks(out, function, threads, shared)


@entry("cuOccupancyMaxPotentialBlockSize cuOccupancyMaxPotentialBlockSizeWithFlags")
def suggest_block(
    grid: int, block: int, function: Function, shared_for: int, shared: int, limit: Int
) -> None:
    largest = min(limit or most_threads(function), most_threads(function))
    callback = shared_for and ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_int)(shared_for)
    sizes = [largest, *range((largest - 1) // 32 * 32, 0, -32)]
    blocks = {n: resident_blocks(function, n, callback(n) if callback else shared) for n in sizes}
    best = max(blocks, key=lambda n: n * blocks[n])
    raw.put(grid, "i", blocks[best] * current().gpu.target.multiprocessors)
    raw.put(block, "i", best if blocks[best] else 0)


@entry("cuOccupancyAvailableDynamicSMemPerBlock cudaOccupancyAvailableDynamicSMemPerBlock")
def get_available_shared(out: int, function: Function, blocks: Int, threads: Int) -> None:
    require(0 < blocks <= resident_blocks(function, threads, 0))
    share = occupancy.shared_for_each(current().gpu.target, blocks)
    raw.put(out, "N", min(share - function.manifest["shared_size"], function.max_dynamic_shared()))


def _blocks_at_once(function: Function, configuration: int) -> int:
    """The records of both interfaces begin alike."""
    *block, shared = raw.get(configuration, "12x4I")
    return current().gpu.target.multiprocessors * resident_blocks(
        function, math.prod(block), shared
    )


@entry("cuOccupancyMaxActiveClusters cudaOccupancyMaxActiveClusters")
def get_resident_clusters(out: int, function: Function, configuration: int) -> None:
    """As if a cluster could span any multiprocessors. A GPU holds a few less."""
    asked = Attributes.at(*raw.get(configuration, "40xPI")).cluster
    cluster = clusters.of_launch(function, (0, 0, 0), asked)
    require(cluster, Status.INVALID_CLUSTER_SIZE)
    raw.put(out, "i", _blocks_at_once(function, configuration) // math.prod(cluster or ()))


@entry("cuOccupancyMaxPotentialClusterSize cudaOccupancyMaxPotentialClusterSize")
def get_largest_cluster(out: int, function: Function, configuration: int) -> None:
    largest = clusters.largest(function)
    most = math.prod(clusters.required(function)) or function.manifest.get(
        "largest_cluster", largest
    )
    raw.put(out, "i", min(most, largest, _blocks_at_once(function, configuration)))


@entry("cuFuncGetParamCount cuKernelGetParamCount cudaFuncGetParamCount")
def count_parameters(function: Function, out: int) -> None:
    raw.put(out, "N", len(function.layout))


@entry("cuFuncLoad")
def load(function: Function) -> None:
    function.loaded()


@entry("cuFuncIsLoaded")
def is_loaded(out: int, function: Function) -> None:
    raw.put(out, "i", function.name in function.library.instance().kernels)
