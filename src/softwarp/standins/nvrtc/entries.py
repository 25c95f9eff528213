"""An NVRTC, for cuda.core and others, that answers a request for a cubin with PTX."""

import ctypes
import re

from softwarp import settings
from softwarp.standins import real
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, entry
from softwarp.standins.cuda import status

_Word = ctypes.c_uint64
_WITH_LINES = {b"-G", b"--device-debug", b"-lineinfo", b"--generate-line-info"}


def _forward(name: str, *words: int | ctypes.Array[ctypes.c_char_p]) -> int:
    function = real.library("nvrtc")[name]
    function.restype = _Word if name == "nvrtcGetErrorString" else ctypes.c_uint
    return int(function(*(_Word(word) if isinstance(word, int) else word for word in words)))


def _pass_through(name: str, real_name: str) -> None:
    @entry(name)
    def forward(a: int, b: int, c: int, d: int, e: int, f: int) -> int:
        return _forward(real_name, a, b, c, d, e, f)


for _name in status.listed("nvrtc").split():
    _pass_through(_name, _name.replace("GetCUBIN", "GetPTX"))


@entry("nvrtcCompileProgram")
def compile_program(program: int, count: Int, options: int) -> int:
    given = (raw.get_text(option) for option in raw.get(options, f"{max(count, 0)}P"))
    virtual = [
        re.sub(r"^(-arch[= ]|--gpu-architecture[= ]|)sm_", r"\1compute_", option).encode()
        for option in given
    ]
    if settings.journal() and _WITH_LINES.isdisjoint(virtual):
        virtual.append(b"-lineinfo")
    return _forward(
        "nvrtcCompileProgram", program, len(virtual), (ctypes.c_char_p * len(virtual))(*virtual)
    )
