"""Source to PTX."""

import re
import struct
from collections.abc import Sequence

from softwarp.building import clang, generation, plain_c
from softwarp.building.clang import Source, nvidia_headers
from softwarp.building.diagnostics import EXTRA
from softwarp.building.options import Options
from softwarp.building.remembering import Product
from softwarp.errors import CompileError
from softwarp.runtime import settings
from softwarp.toolchain import headers

_PTX_VERSION = "+ptx80"  # the oldest that has sm_89
_DECLARED = re.compile(
    rb"^\.extern \.(?:func(?: +\([^)]*\))?|global[^;]*?|const[^;]*?) +([\w$]+)(?:\[\d*\])?\s*[(;]",
    re.M,
)
_OF_THE_RUNTIME = {b"vprintf", b"malloc", b"free", b"__assertfail"}
_ONLY_IN_LIBDEVICE = re.compile(r"([jy][01n]|cyl_bessel_i[01]|r?norm)f?")


def _code_generation(options: Options) -> list[str | bytes]:
    nvidia = nvidia_headers()
    libdevice = [str(nvidia.libdevice)] if nvidia and nvidia.libdevice else []
    math = ["--target=nvptx64-nvidia-cuda", "-march=sm_70"]
    math += ["-DFAST_MATH"] * options.fast_math + ["-DLIBDEVICE"] * bool(libdevice)
    flags = generation.flags(options, math, libdevice)
    if options.fast_math:
        flags += ["-mllvm", "-nvptx-prec-divf32=0", "-mllvm", "-nvptx-prec-sqrtf32=0"]
    flags += ["-gline-directives-only", f"--cuda-feature={_PTX_VERSION}"]
    return [*flags, "--cuda-path=/nonexistent", "-S"]


def compile_cuda(source: Source, options: Options, system: headers.System | None = None) -> Product:
    return compile_with(headers.for_cuda(nvidia_headers(), system), source, options)


def compile_with(header_flags: Sequence[str], source: Source, options: Options) -> Product:
    architecture = options.architecture(settings.architecture())
    flags = [
        *header_flags, *options.after_wrapper, *options.everywhere, *options.for_cxx,
        "-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib",
        f"--cuda-gpu-arch=sm_{architecture}", f"-D__CUDA_ARCH_LIST__={architecture}0",
        "-Xclang", "-target-sdk-version=12.9",
    ]  # fmt: skip
    return clang.run([*flags, *_code_generation(options)], source)


def compile_c(source: Source, options: Options) -> Product:
    target = [
        "--target=nvptx64-nvidia-cuda",
        f"-march=sm_{options.architecture(settings.architecture())}",
    ]
    return plain_c.compile_(source, options, [*target, *_code_generation(options)], b"nvptx_kernel")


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
