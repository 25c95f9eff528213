"""How Clang generates code for any GPU: source to LLVM's text, which each target takes further."""

from collections.abc import Callable, Sequence

from softwarp.building import clang, kernel_types, like_nvcc
from softwarp.building.options import FUSING, Options
from softwarp.building.remembering import Product, remembered
from softwarp.toolchain import headers

UNOPTIMISED = ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]


def _math_library(target: Sequence[str]) -> bytes:
    words = [*target, "-std=gnu++20", "-O2", "-c", "-emit-llvm", "-fno-builtin", FUSING[False]]
    source = clang.Source(str(headers.MATH_LIBRARY))
    return remembered(words, lambda: Product(clang.run(words, source).content, {})).content


def flags(
    options: Options, for_math: Sequence[str], libraries: Sequence[str] = ()
) -> list[str | bytes]:
    """For the front end."""
    # With errno, calls of math functions stay calls, and so reach the library.
    found: list[str | bytes] = ["-Xclang", "-fmath-errno", *like_nvcc.FOR_DEVICE]
    found += kernel_types.FLAGS
    found += ["-fno-builtin-modf", "-fno-builtin-modff"]
    linked: list[str | bytes] = [_math_library(for_math), *libraries]
    for library in linked:
        found += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", library]
    if options.flushes:
        found += ["-Xclang", "-fdenormal-fp-math-f32=preserve-sign,preserve-sign"]
        found += ["-D__SOFTWARP_FLUSHES"]
    return [*found, level(options), FUSING[options.fuses]]


def level(options: Options) -> str:
    return "-O0" if options.device_debug else "-O3"


def text_of(code: Product) -> str:
    return code.content.decode(errors="surrogateescape")


def edited(code: Product, edit: Callable[[str], str]) -> Product:
    return code._replace(content=edit(text_of(code)).encode(errors="surrogateescape"))


def prepared(code: Product, spelling: like_nvcc.Spelling) -> Product:
    """The front end's output, made ready for the optimisers."""
    return edited(
        code, lambda text: kernel_types.noted(like_nvcc.rewrite(text, spelling), spelling.note)
    )
