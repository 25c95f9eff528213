"""Error codes. The driver and the runtime give the same number to the same cause."""

import re
from enum import IntEnum
from functools import cache
from pathlib import Path

from softwarp.abi.kernels import Fault
from softwarp.errors import Error, LoadError, NoPortableCode, TooManyRegisters, WrongArchitecture
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.refusals import Refusal, note_cause


class Status(IntEnum):
    SUCCESS = 0
    INVALID_VALUE = 1
    OUT_OF_MEMORY = 2
    NOT_INITIALIZED = 3
    INVALID_CONFIGURATION = 9
    INVALID_PITCH = 12
    INVALID_SYMBOL = 13
    INVALID_CHANNEL_DESCRIPTOR = 20
    INVALID_DIRECTION = 21
    INVALID_FILTER_SETTING = 26
    INVALID_NORM_SETTING = 27
    INVALID_DEVICE_FUNCTION = 98
    NO_DEVICE = 100
    INVALID_DEVICE = 101
    INVALID_IMAGE = 200
    INVALID_CONTEXT = 201
    NO_BINARY_FOR_GPU = 209
    UNSUPPORTED_LIMIT = 215
    INVALID_PTX = 218
    FILE_NOT_FOUND = 301
    INVALID_HANDLE = 400
    ILLEGAL_STATE = 401
    NOT_FOUND = 500
    NOT_READY = 600
    ILLEGAL_ADDRESS = 700
    LAUNCH_OUT_OF_RESOURCES = 701
    LAUNCH_TIMEOUT = 702
    PEER_ACCESS_ALREADY_ENABLED = 704
    PEER_ACCESS_NOT_ENABLED = 705
    CONTEXT_IS_DESTROYED = 709
    ASSERT = 710
    HOST_MEMORY_ALREADY_REGISTERED = 712
    HOST_MEMORY_NOT_REGISTERED = 713
    ILLEGAL_INSTRUCTION = 715
    MISALIGNED_ADDRESS = 716
    INVALID_ADDRESS_SPACE = 717
    INVALID_PC = 718
    LAUNCH_FAILED = 719
    COOPERATIVE_LAUNCH_TOO_LARGE = 720
    TENSOR_MEMORY_LEAK = 721
    NOT_PERMITTED = 800
    NOT_SUPPORTED = 801
    STREAM_CAPTURE_UNSUPPORTED = 900
    STREAM_CAPTURE_INVALIDATED = 901
    STREAM_CAPTURE_MERGE = 902
    STREAM_CAPTURE_UNMATCHED = 903
    STREAM_CAPTURE_UNJOINED = 904
    STREAM_CAPTURE_ISOLATION = 905
    STREAM_CAPTURE_IMPLICIT = 906
    CAPTURED_EVENT = 907
    STREAM_CAPTURE_WRONG_THREAD = 908
    GRAPH_EXEC_UPDATE_FAILURE = 910
    INVALID_CLUSTER_SIZE = 912
    UNKNOWN = 999


def require(condition: object, status: int = Status.INVALID_VALUE) -> None:
    if not condition:
        raise Refusal(status)


def explained(message: str, status: int = Status.INVALID_VALUE) -> Refusal:
    """For a rule of CUDA's that its status alone would leave the user to guess."""
    raw.say_once(message)
    note_cause(message)
    return Refusal(status)


def status_of_error(error: Error) -> Status:
    if isinstance(error, NoPortableCode | WrongArchitecture):
        return Status.NO_BINARY_FOR_GPU
    if isinstance(error, TooManyRegisters):
        return Status.LAUNCH_OUT_OF_RESOURCES
    return Status.INVALID_PTX if isinstance(error, LoadError) else Status.UNKNOWN


STATUS_OF_FAULT = {
    Fault.STOPPED: Status.LAUNCH_TIMEOUT,
    Fault.ILLEGAL_ADDRESS: Status.ILLEGAL_ADDRESS,
    Fault.ILLEGAL_SHARED_ADDRESS: Status.ILLEGAL_ADDRESS,
    Fault.ILLEGAL_LOCAL_ADDRESS: Status.ILLEGAL_ADDRESS,
    Fault.FOREIGN_ADDRESS: Status.ILLEGAL_ADDRESS,
    Fault.BEYOND_SHARED: Status.ILLEGAL_ADDRESS,
    Fault.LOCAL_ATOMIC: Status.INVALID_ADDRESS_SPACE,
    Fault.STACK_OVERFLOW: Status.ILLEGAL_ADDRESS,
    Fault.BEYOND_SURFACE: Status.ILLEGAL_ADDRESS,
    Fault.ILLEGAL_JUMP: Status.INVALID_PC,
    Fault.ILLEGAL_BARRIER: Status.ILLEGAL_INSTRUCTION,
    Fault.MISALIGNED_ADDRESS: Status.MISALIGNED_ADDRESS,
    Fault.ILLEGAL_INSTRUCTION: Status.ILLEGAL_INSTRUCTION,
    Fault.TENSOR_MEMORY_LEAK: Status.TENSOR_MEMORY_LEAK,
    Fault.ASSERTION: Status.ASSERT,
}  # any other is LAUNCH_FAILED

# Programs compare these words. The others are made from the codes' names.
_DESCRIPTIONS = {
    0: "no error",
    1: "invalid argument",
    9: "invalid configuration argument",
    209: "no kernel image is available for execution on the device",
    600: "device not ready",
    700: "an illegal memory access was encountered",
    701: "too many resources requested for launch",
    710: "device-side assert triggered",
    717: "operation not supported on global/shared address space",
    719: "unspecified launch failure",
    801: "operation not supported",
}


def listed(name: str) -> str:
    return (Path(__file__).with_name("symbols") / f"{name}.txt").read_text()


@cache
def _names(for_runtime: bool) -> dict[int, str]:
    rows = (line.split() for line in listed("errors").splitlines())
    prefix = "cudaError" if for_runtime else "CUDA_ERROR_"
    names = {
        int(row[0]): prefix + row[1 + for_runtime] for row in rows if row[1 + for_runtime] != "-"
    }
    return names | {0: "cudaSuccess" if for_runtime else "CUDA_SUCCESS"}


def name_of(code: int, for_runtime: bool) -> str | None:
    return _names(for_runtime).get(code)


def description_of(code: int) -> str | None:
    name = name_of(code, for_runtime=False) or name_of(code, for_runtime=True)
    if not name:
        return None
    name = name.removeprefix("CUDA_ERROR_").removeprefix("cudaError")
    return _DESCRIPTIONS.get(code) or re.sub("_|(?<=[a-z])(?=[A-Z])", " ", name).lower()
