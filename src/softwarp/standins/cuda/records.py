"""What the driver's C and its Python share, beyond the core's records."""

from enum import IntEnum

from softwarp.abi.records import Record, record

LEGACY, PER_THREAD = 1, 2  # the handles of the default streams
LAST_ATTRIBUTE = 161  # of CUdevice_attribute
# The details that each exported function gives to the gate. Above them is its native's number.
OF_RUNTIME, OWN_STREAM, NATIVE_AT = 1, 2, 2
# The sides of a transfer that the call declares to be the device's.
TO_DEVICE, FROM_DEVICE = 1, 2
IN_PYTHON = 2**64 - 1  # the status with which the C hands a call back
BLOCKING = 2**64 - 1  # in place of a stream, for the transfers that have none
ANY_DEVICE = 2**32 - 1


class Turn(IntEnum):
    NOW, AFTER_WAITING, CAPTURING = range(3)


@record
class Driver(Record):
    """Python sets the last three."""

    is_forked: int  # as with CUDA, a child cannot use what its parent has initialised
    device_count: int  # 0 until it is initialised
    timeout: int  # of each launch and each wait for a value, in nanoseconds; 0 for none
    captures: int  # while there are any, the rules of capture are asked for
    watched: int  # the instrumented launches whose findings are yet to be collected


@record
class Gpu(Record):
    primary: int  # the address of its domain
    retained: int
    pool: int  # the handle of the one for `cuMemAllocAsync`


@record
class Caller(Record):
    """A thread of the host."""

    context: int  # the address of the domain on top of its stack, or 0
    last_error: int
    capture_mode: int
    null_stream: int  # the handle that 0 stands for in this call


@record
class Prepared(Record):
    """How far launches of a kernel with one shape of block can go without Python.

    Each parameter's offset and size follow, and then the words of `Launch` that never differ.
    """

    most_grid_x: int
    most_blocks: int
    most_shared: int
    cooperative_blocks: int
    cooperative_shared: int  # for which so many blocks are resident
    parameters: int
