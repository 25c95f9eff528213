"""Launches whose block and arguments are first stored in the function, as PyCUDA's are."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from softwarp.abi.kernels import MAX_ARGUMENT_SIZE
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, UInt, entry
from softwarp.standins.cuda.families import launch_class
from softwarp.standins.cuda.libraries import Function
from softwarp.standins.cuda.status import require
from softwarp.standins.cuda.streams import Stream


@dataclass
class _Prepared:
    block: tuple[int, int, int] = (0, 0, 0)
    shared: int = 0
    arguments: bytearray = field(default_factory=lambda: bytearray(MAX_ARGUMENT_SIZE))


_prepared = WeakKeyDictionary[Function, _Prepared]()


def _of(function: Function) -> _Prepared:
    return _prepared.get(function) or _prepared.setdefault(function, _Prepared())


@entry("cuFuncSetBlockShape")
def set_block(function: Function, x: Int, y: Int, z: Int) -> None:
    _of(function).block = x, y, z


@entry("cuFuncSetSharedSize")
def set_shared(function: Function, size: UInt) -> None:
    _of(function).shared = size


@entry("cuParamSetSize")
def set_size(function: Function, size: UInt) -> None:
    require(size <= MAX_ARGUMENT_SIZE)


@entry("cuParamSetv")
def set_bytes(function: Function, offset: UInt, address: int, size: UInt) -> None:
    require(offset + size <= MAX_ARGUMENT_SIZE)
    _of(function).arguments[offset : offset + size] = raw.get_bytes(address, size)


@entry("cuLaunchGridAsync")
def launch_in_stream(function: Function, width: Int, height: Int, stream: Stream) -> None:
    prepared = _of(function)
    arguments = bytes(prepared.arguments[: function.manifest["argument_size"]])
    stream.enqueue(
        launch_class(function)(
            function, ((width, height, 1), prepared.block, prepared.shared), arguments
        )
    )


@entry("cuLaunchGrid")
def launch(function: Function, width: Int, height: Int) -> None:
    launch_in_stream(function, width, height, Stream.find(0))
