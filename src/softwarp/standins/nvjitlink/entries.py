"""An nvJitLink, for numba-cuda and cuda.core, whose "cubin" is PTX.

NVIDIA's own turns LTO-IR into PTX. Inputs that are PTX already go on to softwarp's linker.
"""

import ctypes
from pathlib import Path
from typing import Any

from softwarp.abi.ptxas_options import PtxasOptions
from softwarp.devices import observation
from softwarp.errors import CompileError, LoadError, NoPortableCode
from softwarp.host import nvidia
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, UInt, entry
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda.gpus import CUDA_RELEASE
from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.libraries import binary_of, linked

_INVALID_INPUT, _PTX_COMPILE = 3, 4
_LTO_IR, _LTO_MAGIC = 3, b"\xed\x43\x4e\x7f"


def _lacks_ptx(data: bytes) -> bool:
    try:
        binary_of([data])
    except LoadError as error:
        return isinstance(error, NoPortableCode)
    return False


class Link(Handled):
    def __init__(self, options: list[str]) -> None:
        super().__init__()
        self.options, self.log, self.result = options, b"", b""
        self.portable: list[bytes] = []
        self.for_nvidia: list[tuple[int, bytes, bytes]] = []  # each with its kind and name

    def add(self, kind: int, data: bytes, name: bytes) -> None:
        if kind == _LTO_IR or data.startswith(_LTO_MAGIC) or (self._optimises and _lacks_ptx(data)):
            self.for_nvidia.append((kind, data, name))
        else:
            self.portable.append(data)

    @property
    def _optimises(self) -> bool:
        return "-lto" in self.options

    def complete(self) -> None:
        units = [self._through_nvidia()] if self.for_nvidia else []
        try:
            self.result = linked([*units, *self.portable], PtxasOptions.among(self.options))
        except LoadError as error:
            self.log += str(error).encode()
            raise Refusal(_PTX_COMPILE) from None

    def _through_nvidia(self) -> bytes:
        library, handle = nvidia.library("nvJitLink"), ctypes.c_void_p()
        lines = ["-lineinfo"] * bool(observation.current and "-g" not in self.options)
        words = [o.encode() for o in dict.fromkeys([*self.options, "-lto", "-ptx", *lines])]

        def fetch(what: str) -> bytes:
            size = ctypes.c_size_t()
            library[f"nvJitLinkGet{what}Size"](handle, ctypes.byref(size))
            buffer = ctypes.create_string_buffer(size.value + 1)
            library[f"nvJitLinkGet{what}"](handle, buffer)
            return buffer.value

        def call(name: str, *args: Any) -> None:
            if status := library[f"nvJitLink{name}"](*args):
                self.log += fetch("ErrorLog") if handle else b""
                raise Refusal(status)

        try:
            call("Create", ctypes.byref(handle), len(words), (ctypes.c_char_p * len(words))(*words))
            for kind, data, name in self.for_nvidia:
                call("AddData", handle, kind, data, ctypes.c_size_t(len(data)), name)
            call("Complete", handle)
            return fetch("LinkedPtx")
        finally:
            library.nvJitLinkDestroy(ctypes.byref(handle))


@entry("nvJitLinkVersion")
def get_version(major: int, minor: int) -> None:
    """PTX can be linked even without NVIDIA's library."""
    try:
        nvidia.library("nvJitLink").nvJitLinkVersion(ctypes.c_void_p(major), ctypes.c_void_p(minor))
    except CompileError:
        for out, number in zip((major, minor), CUDA_RELEASE.split("."), strict=True):
            raw.put(out, "I", int(number))


@entry("nvJitLinkCreate")
def create(out: int, count: UInt, options: int) -> None:
    raw.put(
        out, "P", Link([raw.get_text(option) for option in raw.get(options, f"{count}P")]).handle
    )


@entry("nvJitLinkDestroy")
def destroy(place: int) -> None:
    Link.find(raw.get(place, "P")[0]).destroy()


@entry("nvJitLinkAddData")
def add_data(link: Link, kind: Int, data: int, size: int, name: int) -> None:
    link.add(kind, raw.get_bytes(data, size), raw.get_text(name).encode() if name else b"")


@entry("nvJitLinkAddFile")
def add_file(link: Link, kind: Int, name: int) -> None:
    try:
        link.add(kind, Path(raw.get_text(name)).read_bytes(), raw.get_text(name).encode())
    except OSError as error:
        link.log += str(error).encode()
        raise Refusal(_INVALID_INPUT) from None


@entry("nvJitLinkComplete")
def complete(link: Link) -> None:
    link.complete()


@entry("nvJitLinkGetLinkedCubinSize nvJitLinkGetLinkedPtxSize")
def get_result_size(link: Link, out: int) -> None:
    raw.put(out, "N", len(link.result))


@entry("nvJitLinkGetLinkedCubin nvJitLinkGetLinkedPtx")
def get_result(link: Link, out: int) -> None:
    raw.put_bytes(out, link.result)


@entry("nvJitLinkGetErrorLogSize")
def get_log_size(link: Link, out: int) -> None:
    raw.put(out, "N", len(link.log) + 1)


@entry("nvJitLinkGetErrorLog")
def get_log(link: Link, out: int) -> None:
    raw.put_bytes(out, link.log + b"\0")


@entry("nvJitLinkGetInfoLogSize")
def get_notes_size(link: Link, out: int) -> None:
    raw.put(out, "N", 1)


@entry("nvJitLinkGetInfoLog")
def get_notes(link: Link, out: int) -> None:
    raw.put_bytes(out, b"\0")
