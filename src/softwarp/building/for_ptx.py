"""Source to PTX."""

import re
from collections.abc import Sequence
from dataclasses import replace

from softwarp.abi.fatbin import fatbin_of
from softwarp.building import clang, generation, like_nvcc, macros, plain_c
from softwarp.building.clang import Source, nvidia_headers
from softwarp.building.diagnostics import EXTRA
from softwarp.building.options import FUSING, Options
from softwarp.building.remembering import Product
from softwarp.errors import CompileError, LoadError
from softwarp.loading.binary import Binary
from softwarp.targets.flags import number_of
from softwarp.toolchain import headers

_TARGET = "--target=nvptx64-nvidia-cuda"
# Sources for nvcc may use all that its PTX has.
_FOR_EACH_STAGE = ["--cuda-feature=+ptx88", "--cuda-path=/nonexistent"]
_DECLARED = re.compile(
    rb"^\.extern \.(?:func(?: +\([^)]*\))?|global[^;]*?|const[^;]*?) +([\w$]+)(?:\[\d*\])?\s*[(;]",
    re.M,
)
_OF_THE_RUNTIME = {b"vprintf", b"malloc", b"free", b"__assertfail"}
_ONLY_IN_LIBDEVICE = re.compile(r"([jy][01n]|cyl_bessel_i[01]|r?norm)f?")


def _each_stage(options: Options) -> list[str]:
    return [*_FOR_EACH_STAGE, "-g" if options.device_debug else "-gline-directives-only"]


def _front_end(options: Options) -> list[str | bytes]:
    nvidia = nvidia_headers()
    libdevice = [str(nvidia.libdevice)] if nvidia and nvidia.libdevice else []
    math = [_TARGET, "-march=sm_70"]
    math += ["-DFAST_MATH"] * options.fast_math + ["-DLIBDEVICE"] * bool(libdevice)
    return [*generation.flags(options, math, libdevice), *_each_stage(options)]


def _target(options: Options) -> list[str]:
    return [_TARGET, f"-march={options.gpu}"]


def _back_end(code: Product, source: Source, options: Options) -> Product:
    flags = [
        *_target(options),
        *_each_stage(options),
        generation.level(options),
        FUSING[options.fuses],
    ]
    if not options.divides_exactly:  # 1 keeps the full range, and 0 is faster still
        flags += ["-mllvm", f"-nvptx-prec-divf32={int(not options.fast_math)}"]
    if not options.roots_exactly:
        flags += ["-mllvm", "-nvptx-prec-sqrtf32=0"]
    code = generation.prepared(code, like_nvcc.PTX)
    product = clang.transform([*flags, "-w", "-S", "-xir"], source.name, code)
    _require_valid(product.content, source)
    return product._replace(content=product.content + options.for_ptxas.comment)


def _require_valid(ptx: bytes, source: Source) -> None:
    """As ptxas would, after nvcc."""
    try:
        Binary([(f"the PTX of {source.name}", ptx)])
    except LoadError as error:
        raise CompileError(f"{source.name} does not compile for a GPU:\n{error}") from None


def for_each_architecture(options: Options) -> list[Options]:
    """If only one is asked for, or the product holds only one, that is all."""
    numbers = dict.fromkeys(map(number_of, options.builds.compiled))
    if options.only_architecture or options.product in ("ptx", "cubin") or not numbers:
        return [options]
    return [replace(options, only_architecture=number) for number in numbers]


def compile_cuda(source: Source, options: Options, system: headers.System | None = None) -> Product:
    return compile_with(headers.for_cuda(nvidia_headers(), system), source, options)


def flags_for(header_flags: Sequence[str], options: Options) -> list[str | bytes]:
    """Those of the front end, for CUDA."""
    return [
        *header_flags, *macros.for_cuda(options, nvidia_headers(), options.architectures),
        *macros.for_device(options),
        *options.after_wrapper, *options.everywhere, *options.for_cxx,
        "-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib",
        f"--cuda-gpu-arch={options.gpu}", "-Xclang", "-target-sdk-version=12.9",
        *_front_end(options), *generation.UNOPTIMISED,
    ]  # fmt: skip


def compile_with(header_flags: Sequence[str], source: Source, options: Options) -> Product:
    flags = flags_for(header_flags, options)
    for_back_end = options.divides_exactly, options.roots_exactly, options.for_ptxas

    def make() -> Product:
        return _back_end(clang.run(flags, source), source, options)

    return clang.cached([*flags, repr(for_back_end)], source, make)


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


def fatbin(products: Sequence[Product], options: Options) -> bytes:
    """Of what was compiled `for_each_architecture`."""
    numbers = (each.architecture for each in for_each_architecture(options))
    texts = (product.content for product in products)
    return fatbin_of(dict(zip(numbers, texts, strict=True)), options.versions)
