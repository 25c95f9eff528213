"""The caller's memory. A null pointer where a value is needed is an invalid value."""

import ctypes
import os
import struct
from functools import cache
from typing import Any

from softwarp.standins.bridge.refusals import InvalidValue, Unsupported

_MEMORY = memoryview((ctypes.c_char * (1 << 57)).from_address(0))  # faster than a call of ctypes


def _require(condition: object) -> None:
    if not condition:
        raise InvalidValue


def put(address: int, format_: str, *values: Any) -> None:
    """The format is that of `struct`, with C's alignment."""
    put_bytes(address, struct.pack(format_, *values))


def put_if_wanted(address: int, format_: str, *values: Any) -> None:
    if address:
        put(address, format_, *values)


def put_bytes(address: int, data: bytes) -> None:
    _require(address)
    ctypes.memmove(address, data, len(data))


def put_text(address: int, room: int, text: str) -> None:
    _require(room > 0)
    put_bytes(address, text.encode(errors="replace")[: room - 1] + b"\0")


def get(address: int, format_: str) -> tuple[Any, ...]:
    return struct.unpack(format_, get_bytes(address, struct.calcsize(format_)))


def get_bytes(address: int, size: int) -> bytes:
    _require(address or not size)
    return ctypes.string_at(address, size)


def get_host_bytes(address: int, size: int) -> bytes:
    """A pointer to the device's memory crashes here, as it does in NVIDIA's libraries."""
    _require(address)
    return _MEMORY[address : address + size].tobytes()


def get_text(address: int) -> str:
    _require(address)
    return os.fsdecode(ctypes.string_at(address))


@cache
def _kept(text: str) -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(text.encode())


def lasting_text(text: str) -> int:
    """The address of a C string that is never freed."""
    return ctypes.addressof(_kept(text))


def say(message: str) -> None:
    """To the process's standard error, whatever the program has made of `sys.stderr`."""
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
    os.write(2, f"softwarp: {shown}\n".encode())


say_once = cache(say)


def unsupported(what: str) -> Unsupported:
    say_once(f"{what} is not supported")
    return Unsupported(what)
