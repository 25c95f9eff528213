"""Source to PTX."""

import re
import struct
from collections.abc import Sequence

from softwarp import settings
from softwarp.building import clang, generation, like_nvcc, macros, plain_c
from softwarp.building.clang import Source, nvidia_headers
from softwarp.building.diagnostics import EXTRA
from softwarp.building.options import FUSING, Options
from softwarp.building.remembering import Product
from softwarp.errors import CompileError
from softwarp.toolchain import headers

_TARGET = "--target=nvptx64-nvidia-cuda"
# That version of PTX is the oldest that has sm_89.
_FOR_EACH_STAGE = ["--cuda-feature=+ptx80", "--cuda-path=/nonexistent", "-gline-directives-only"]
_DECLARED = re.compile(
    rb"^\.extern \.(?:func(?: +\([^)]*\))?|global[^;]*?|const[^;]*?) +([\w$]+)(?:\[\d*\])?\s*[(;]",
    re.M,
)
_OF_THE_RUNTIME = {b"vprintf", b"malloc", b"free", b"__assertfail"}
_ONLY_IN_LIBDEVICE = re.compile(r"([jy][01n]|cyl_bessel_i[01]|r?norm)f?")


def _front_end(options: Options) -> list[str | bytes]:
    nvidia = nvidia_headers()
    libdevice = [str(nvidia.libdevice)] if nvidia and nvidia.libdevice else []
    math = [_TARGET, "-march=sm_70"]
    math += ["-DFAST_MATH"] * options.fast_math + ["-DLIBDEVICE"] * bool(libdevice)
    return [*generation.flags(options, math, libdevice), *_FOR_EACH_STAGE]


def _target(options: Options) -> list[str]:
    return [_TARGET, f"-march=sm_{options.architecture(settings.architecture())}"]


def _back_end(code: Product, source: Source, options: Options) -> Product:
    flags = [*_target(options), *_FOR_EACH_STAGE, generation.level(options), FUSING[options.fuses]]
    if options.fast_math:
        flags += ["-mllvm", "-nvptx-prec-divf32=0", "-mllvm", "-nvptx-prec-sqrtf32=0"]
    code = generation.prepared(code, like_nvcc.PTX)
    return clang.transform([*flags, "-w", "-S", "-xir"], source.name, code)


def compile_cuda(source: Source, options: Options, system: headers.System | None = None) -> Product:
    return compile_with(headers.for_cuda(nvidia_headers(), system), source, options)


def compile_with(header_flags: Sequence[str], source: Source, options: Options) -> Product:
    architecture = options.architecture(settings.architecture())
    flags = [
        *header_flags, *macros.for_cuda(options, nvidia_headers(), architecture),
        "-DCUDA_DOUBLE_MATH_FUNCTIONS",
        *options.after_wrapper, *options.everywhere, *options.for_cxx,
        "-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib",
        f"--cuda-gpu-arch=sm_{architecture}", "-Xclang", "-target-sdk-version=12.9",
        *_front_end(options), *generation.UNOPTIMISED,
    ]  # fmt: skip
    return clang.cached(flags, source, lambda: _back_end(clang.run(flags, source), source, options))


def compile_c(source: Source, options: Options) -> Product:
    flags = [*_target(options), *_front_end(options)]

    def make() -> Product:
        return _back_end(plain_c.compile_(source, options, flags, b"nvptx_kernel"), source, options)

    return clang.cached([*flags, repr(options)], source, make)


def undefined(ptx: bytes) -> list[str]:
    return [name.decode() for name in _DECLARED.findall(ptx) if name not in _OF_THE_RUNTIME]


def require_complete(ptx: bytes, source: Source) -> None:
    if names := undefined(ptx):
        of_math = any(map(_ONLY_IN_LIBDEVICE.fullmatch, names))
        advice = (
            f"It is in NVIDIA's library: {EXTRA}"
            if of_math
            else "To link it with another source, use -rdc=true"
        )
        raise CompileError(
            f"{source.name}: device code uses `{names[0]}`, which is not defined. {advice}"
        )


def fatbin(ptx: bytes, architecture: int) -> bytes:
    """With one entry, which is not compressed."""
    text = ptx + bytes(8 - len(ptx) % 8)
    entry = struct.pack(
        "<HHIQIIHHI8xQ16xQ8x", 1, 0x101, 80, len(text), 0, 64, 0, 8, architecture, 0x11, 72
    )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry) + len(text)) + entry + text
