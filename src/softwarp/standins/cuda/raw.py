"""The caller's memory. A null pointer where a value is needed is an invalid value."""

import ctypes
import os
import struct
from functools import cache
from typing import Any

from softwarp.standins.cuda.status import Refusal, Status, require

_libc = ctypes.CDLL(None)


def put(address: int, format_: str, *values: Any) -> None:
    """The format is that of `struct`, with C's alignment."""
    put_bytes(address, struct.pack(format_, *values))


def put_if_wanted(address: int, format_: str, *values: Any) -> None:
    if address:
        put(address, format_, *values)


def put_bytes(address: int, data: bytes) -> None:
    require(address)
    ctypes.memmove(address, data, len(data))


def put_text(address: int, room: int, text: str) -> None:
    require(room > 0)
    put_bytes(address, text.encode(errors="replace")[: room - 1] + b"\0")


def get(address: int, format_: str) -> tuple[Any, ...]:
    return struct.unpack(format_, get_bytes(address, struct.calcsize(format_)))


def get_bytes(address: int, size: int) -> bytes:
    require(address or not size)
    return ctypes.string_at(address, size)


def get_text(address: int) -> str:
    require(address)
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


def unsupported(what: str) -> Refusal:
    say_once(f"{what} is not supported")
    return Refusal(Status.NOT_SUPPORTED)


def print_as_c_does(text: str) -> None:
    """So that a kernel's lines keep their place among those of the host's printf."""
    stdout, data = ctypes.c_void_p.in_dll(_libc, "stdout"), text.encode()
    _libc.fwrite(data, ctypes.c_size_t(1), ctypes.c_size_t(len(data)), stdout)
    _libc.fflush(stdout)
