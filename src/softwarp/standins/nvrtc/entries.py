"""An NVRTC, for cuda.core and others, that answers a request for a cubin with PTX."""

import ctypes
import re

from softwarp import settings
from softwarp.abi.ptxas_options import PtxasOptions
from softwarp.host import nvidia
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, entry
from softwarp.standins.cuda import status

_Word = ctypes.c_uint64
_WITH_LINES = {b"-G", b"--device-debug", b"-lineinfo", b"--generate-line-info"}
_comments: dict[int, bytes] = {}  # that follow each program's PTX when it poses as a cubin


def _forward(name: str, *words: int | ctypes.Array[ctypes.c_char_p]) -> int:
    function = nvidia.library("nvrtc")[name]
    function.restype = _Word if name == "nvrtcGetErrorString" else ctypes.c_uint
    return int(function(*(_Word(word) if isinstance(word, int) else word for word in words)))


def _pass_through(name: str) -> None:
    @entry(name)
    def forward(a: int, b: int, c: int, d: int, e: int, f: int) -> int:
        return _forward(name, a, b, c, d, e, f)


for _name in status.listed("nvrtc").split():
    _pass_through(_name)


@entry("nvrtcGetCUBINSize")
def get_cubin_size(program: int, out: int) -> int:
    if not (failure := _forward("nvrtcGetPTXSize", program, out)):
        raw.put(out, "N", raw.get(out, "N")[0] + len(_comments.get(program, b"")))
    return failure


@entry("nvrtcGetCUBIN")
def get_cubin(program: int, out: int) -> int:
    if not (failure := _forward("nvrtcGetPTX", program, out)) and _comments.get(program):
        raw.put_bytes(out + len(ctypes.string_at(out)), _comments[program] + b"\0")
    return failure


@entry("nvrtcCompileProgram")
def compile_program(program: int, count: Int, options: int) -> int:
    given = (raw.get_text(option) for option in raw.get(options, f"{max(count, 0)}P"))
    virtual = [
        re.sub(r"^(-arch[= ]|--gpu-architecture[= ]|)sm_", r"\1compute_", option).encode()
        for option in given
    ]
    _comments[program] = PtxasOptions.among(map(bytes.decode, virtual)).comment
    if settings.journal() and _WITH_LINES.isdisjoint(virtual):
        virtual.append(b"-lineinfo")
    return _forward(
        "nvrtcCompileProgram", program, len(virtual), (ctypes.c_char_p * len(virtual))(*virtual)
    )
