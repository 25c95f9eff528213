"""Turns Python values into the bytes of a kernel's arguments."""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from softwarp.abi.hsa import SMALL_GROUP_WINDOW
from softwarp.abi.protocol import KernelManifest, Parameter
from softwarp.api.declared_types import wanted_instead
from softwarp.api.staging import Staged
from softwarp.arrays.array import DeviceArray
from softwarp.arrays.dtypes import is_native
from softwarp.arrays.handles import Handled
from softwarp.devices.backend import Backend
from softwarp.devices.cpu import CpuBackend
from softwarp.errors import LaunchError

_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
_POINTER_SIZE = 8


class _Unfit(Exception):
    """Why one argument cannot be passed."""


class LocalMemory(NamedTuple):
    """The argument for an address in shared memory: so many more bytes of it in each block."""

    nbytes: int


class Arguments:
    """NumPy arrays are copied to the device here, and back by `copy_back`."""

    def __init__(
        self, backend: Backend, kernel: KernelManifest, values: Sequence[object], shared: int
    ) -> None:
        """`shared` is the dynamic shared memory, which grows by what local pointers ask for."""
        self._backend, self._name, parameters = backend, kernel["name"], kernel["parameters"]
        self._static_shared, self.shared = kernel["shared_size"], shared
        if "undeclared_size" in kernel:
            parameters = _parameters_for(values, kernel)
        if len(values) != len(parameters):
            types = ", ".join(map(_type_of, parameters))
            raise LaunchError(
                f"`{self._name}` takes {len(parameters)} arguments ({types}), not {len(values)}"
            )
        self._staged: list[Staged] = []
        self._values = values
        packed = bytearray(kernel["argument_size"])
        for position, (parameter, value) in enumerate(zip(parameters, values, strict=True), 1):
            try:
                data = self._pack(parameter, value)
            except _Unfit as problem:
                place = f"argument {position} of `{self._name}` is {_type_of(parameter)}"
                raise LaunchError(f"{place}, {problem}") from None
            packed[parameter["offset"] : parameter["offset"] + len(data)] = data
        self.packed = bytes(packed)

    def _pack(self, parameter: Parameter, value: object) -> bytes:
        size, kind = parameter["size"], parameter["kind"]
        if not isinstance(value, DeviceArray) and hasattr(value, "__cuda_array_interface__"):
            from softwarp.arrays.borrowing import from_cuda_interface

            value = from_cuda_interface(self._backend, value)
        if isinstance(value, LocalMemory) or kind == "local":
            value = self._local_address(parameter, value)
        is_object = kind == "handle" and not isinstance(value, int | np.integer)
        if is_object and parameter["type"] not in getattr(value, "_types", ()):
            raise _Unfit(f"which cannot take this {type(value).__name__}")
        if "declared" in parameter and isinstance(value, DeviceArray | np.ndarray | np.generic):
            _require_declared_type(parameter["declared"], value)
        if isinstance(value, DeviceArray | Handled | np.ndarray):
            if parameter.get("may_be_small_address"):
                return self._small_address(value).to_bytes(size, "little")
            if size != _POINTER_SIZE or kind == "float":
                raise _Unfit("which cannot hold the address of an array")
            return self._address(value).to_bytes(size, "little")
        if isinstance(value, np.generic | bytes):
            if isinstance(value, np.generic) and value.dtype.hasobject:
                raise _Unfit("and a record of Python objects cannot be passed")
            if isinstance(value, np.void) and not is_native(value.dtype):
                raise _Unfit("and this record has the other byte order")
            data = value if isinstance(value, bytes) else value.tobytes()
            if len(data) != size:
                raise _Unfit(f"of {size} bytes, and this {type(value).__name__} has {len(data)}")
            return data
        if not isinstance(value, int | float):
            raise _Unfit(
                f"and takes an array, a NumPy scalar or a number, not {type(value).__name__}"
            )
        if kind == "bits" and "declared" in parameter:
            kind = "float" if parameter["declared"] in ("float", "double") else "integer"
        return _pack_number(value, kind, size)

    def _local_address(self, parameter: Parameter, value: object) -> int:
        """A number is the address itself."""
        end = self._static_shared + self.shared
        if isinstance(value, LocalMemory):
            if not parameter.get("may_be_local", parameter["kind"] == "local") or not (
                isinstance(value.nbytes, int | np.integer) and value.nbytes >= 0
            ):
                raise _Unfit(f"which cannot take {value}")
            start = end + -end % parameter["pointee_align"]
            self.shared = start + int(value.nbytes) - self._static_shared
            return start
        if not (isinstance(value, int | np.integer) and 0 <= value < end):
            raise _Unfit(
                f"and takes `LocalMemory(nbytes)`, or an address in the block's {end:,} bytes"
            )
        return int(value)

    def _address(self, array: DeviceArray | Handled | NDArray[Any]) -> int:
        if isinstance(array, DeviceArray | Handled):
            if array._backend is not self._backend:
                raise _Unfit(f"and this array is on the device {array._backend.name!r}")
            if isinstance(array, DeviceArray) and not array.is_contiguous:
                raise _Unfit("and this array is not contiguous in C order; pass its `copy()`")
            return array.handle if isinstance(array, Handled) else array.ptr
        if array.dtype.hasobject or not is_native(array.dtype):
            raise _Unfit(f"and the device cannot use an array of dtype {array.dtype}")
        for staged in self._staged:
            if any(array is other for other in staged.arrays):
                return staged.address_of(array)
        others = [value for value in self._values if isinstance(value, np.ndarray)]
        self._staged.append(Staged(self._backend, _overlapping(array, others)))
        return self._staged[-1].address_of(array)

    def _small_address(self, array: DeviceArray | Handled | NDArray[Any]) -> int:
        assert isinstance(self._backend, CpuBackend)
        address = self._address(array) - self._backend.arena.base
        if address + getattr(array, "nbytes", 0) > SMALL_GROUP_WINDOW:
            raise _Unfit(
                "and the array is beyond the 3.75 GiB that the small machine model reaches"
            )
        return address

    def copy_back(self) -> None:
        lost = [staged for staged in self._staged if not staged.copy_back()]
        if lost:
            raise LaunchError(f"`{self._name}` wrote to a NumPy array that is read-only")


def _type_of(parameter: Parameter) -> str:
    return f"`{parameter['declared']}`" if "declared" in parameter else parameter["type"]


def _require_declared_type(declared: str, value: DeviceArray | NDArray[Any] | np.generic) -> None:
    is_array = not isinstance(value, np.generic)
    if wanted := wanted_instead(declared, value.dtype, is_array):
        raise _Unfit(
            f"and this {'array' if is_array else 'scalar'} is {value.dtype}. Convert it with"
            f" `.astype({wanted!r})`, or pass the same bytes with `.view({wanted!r})`"
        )


def _parameters_for(values: Sequence[object], kernel: KernelManifest) -> list[Parameter]:
    """As C would lay them out. A Python number takes four bytes."""
    parameters, end = [], 0
    for value in values:
        size = len(value) if isinstance(value, bytes) else getattr(value, "itemsize", 4)
        size = _POINTER_SIZE if isinstance(value, DeviceArray | np.ndarray) else size
        end += -end % min(size & -size or 1, _POINTER_SIZE) + size
        parameters.append(
            Parameter(name="", type="undeclared", kind="bits", offset=end - size, size=size)
        )
    if end > kernel["undeclared_size"]:
        raise LaunchError(
            f"`{kernel['name']}` has room for {kernel['undeclared_size']:,} bytes of arguments"
        )
    return parameters


def _pack_number(value: float, kind: str, size: int) -> bytes:
    if kind == "bytes":
        raise _Unfit(f"which takes a NumPy scalar or record of {size} bytes, not a Python number")
    if kind == "float" or isinstance(value, float):
        if kind in ("integer", "handle") or size not in _FLOAT_FORMATS:
            raise _Unfit(f"an integer, and {value!r} is a float")
        try:
            return struct.pack(_FLOAT_FORMATS[size], float(value))
        except OverflowError:
            raise _Unfit("and the number is too large for it") from None
    # nvcc declares signed parameters as unsigned, so both ranges are allowed.
    if not -(1 << 8 * size - 1) <= value < 1 << 8 * size:
        raise _Unfit(f"and the number does not fit in {8 * size} bits")
    return value.to_bytes(size, "little", signed=value < 0)


def _overlapping(array: NDArray[Any], others: list[NDArray[Any]]) -> list[NDArray[Any]]:
    group = [array]
    for member in group:
        group += [
            other
            for other in {id(other): other for other in others}.values()
            if all(other is not known for known in group) and np.shares_memory(member, other)
        ]
    if len(group) > 1 and not all(member.flags.c_contiguous for member in group):
        raise _Unfit("and this array overlaps another argument; both must then be contiguous")
    return group
