"""How Clang generates code for any GPU."""

from collections.abc import Sequence

from softwarp.building import clang
from softwarp.building.options import FUSING, Options
from softwarp.building.remembering import Product, remembered
from softwarp.toolchain import headers


def _math_library(target: Sequence[str]) -> bytes:
    words = [*target, "-std=gnu++20", "-O2", "-c", "-emit-llvm", "-fno-builtin", FUSING[False]]
    source = clang.Source(str(headers.MATH_LIBRARY))
    return remembered(words, lambda _: Product(clang.run(words, source).content, {})).content


def flags(
    options: Options, for_math: Sequence[str], libraries: Sequence[str] = ()
) -> list[str | bytes]:
    # With errno, calls of math functions stay calls, and so reach the library.
    found: list[str | bytes] = ["-O3", "-Xclang", "-fmath-errno", "-fno-strict-aliasing"]
    found += ["-fno-builtin-modf", "-fno-builtin-modff", FUSING[True]]
    linked: list[str | bytes] = [_math_library(for_math), *libraries]
    for library in linked:
        found += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", library]
    if options.fast_math:
        found += ["-Xclang", "-fdenormal-fp-math-f32=preserve-sign,preserve-sign"]
    return [*found, *options.for_device]
