"""Source and assembly to code objects for AMD's GPUs."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from softwarp.building import (
    clang,
    exact_division,
    generation,
    irreducible,
    joins,
    like_nvcc,
    macros,
    plain_c,
)
from softwarp.building.clang import Source
from softwarp.building.options import Options
from softwarp.building.remembering import UNREPEATABLE, Product
from softwarp.errors import CompileError
from softwarp.toolchain import amdgpu, headers

# With later versions, LLVM makes a callee read the apertures through a null pointer.
_VERSION = "-mcode-object-version=4"
_TARGET = [f"--target={amdgpu.TARGET}", f"-mcpu={amdgpu.CHIP}", "-nogpulib", _VERSION]
_TARGET += ["-Xclang", "-fdenormal-fp-math-f32=ieee,ieee"]  # as in CUDA
_AS_CUDA = [
    "-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib",
    f"--offload-arch={amdgpu.CHIP}", "--rocm-path=/nonexistent", "-D__CUDA__",
    "-D__CUDA_ARCH__=700", "-fno-gpu-flush-denormals-to-zero", _VERSION,
]  # fmt: skip
# M0 bounds LDS accesses, and also indexes registers. LLVM would drop its reset after such a use.
_RESETTING_M0 = ["-mllvm", "-amdgpu-enable-merge-m0=false"]
_OF_THE_RUNTIME = ("printf", "puts", "putchar", "malloc", "free")


def _front_end(options: Options) -> list[str | bytes]:
    flags = generation.flags(options, _TARGET)
    return [*flags, "-D__SOFTWARP_GCN3", "-fno-builtin-printf", "-gline-tables-only"]


def _linked(product: Product, source: Source) -> Product:
    try:
        return product._replace(content=amdgpu.link(product.content))
    except CompileError as error:
        missing = re.search(r"undefined (?:\w+ )?symbol: (.*)", str(error))
        if not missing:
            raise
        state = (
            "is only for the target 'ptx'" if missing[1] in _OF_THE_RUNTIME else "is not defined"
        )
        raise CompileError(
            f"{source.name}: device code uses `{missing[1]}`, which {state}"
        ) from None


def _at_risk(code: Product) -> list[str]:
    return irreducible.functions_at_risk(generation.text_of(code))


def _code_object(
    front_end: Callable[[Sequence[str]], Product], source: Source, options: Options
) -> Product:
    """`front_end` gives LLVM's text, under some more flags."""

    def translated(level: str) -> Product:
        return generation.prepared(front_end([level]), like_nvcc.GCN3)

    def optimised(code: Product, *flags: str) -> Product:
        words = [*_TARGET, *flags, "-w", "-S", "-emit-llvm", "-xir"]
        return clang.transform(words, source.name, code)

    level = generation.level(options)
    plain = translated(level)
    code = optimised(plain, level)
    if level != "-O0" and (names := _at_risk(code)):
        spared = (f"-force-attribute={n}:{how}" for n in names for how in ("noinline", "optnone"))
        code = optimised(plain, level, *(word for flag in spared for word in ("-mllvm", flag)))
        if _at_risk(code):  # the loop came from a function that was inlined
            level = "-O0"
            code = optimised(translated(level), level)
    code = generation.edited(code, lambda text: joins.rewrite(exact_division.rewrite(text)))
    flags = [*_TARGET, level, "-Xclang", "-disable-llvm-passes", "-c", "-xir", *_RESETTING_M0]
    return _linked(clang.transform(flags, source.name, code), source)


def compile_cuda(source: Source, options: Options) -> Product:
    flags = [
        *headers.for_cuda(None, None), *macros.for_cuda(options, None, ()),
        *options.after_wrapper, *options.everywhere, *options.for_cxx,
        *_AS_CUDA, *_front_end(options), *generation.UNOPTIMISED,
    ]  # fmt: skip

    def front_end(more: Sequence[str]) -> Product:
        return clang.run([*flags, *more], source)

    return clang.cached(flags, source, partial(_code_object, front_end, source, options))


def compile_c(source: Source, options: Options) -> Product:
    flags = [*_TARGET, *_front_end(options)]

    def front_end(more: Sequence[str]) -> Product:
        return plain_c.compile_(source, options, [*flags, *more], b"amdgpu_kernel")

    make = partial(_code_object, front_end, source, options)
    return clang.cached([*flags, repr(options)], source, make)


def assemble(source: Source, chip: str | None) -> bytes:
    """For the chip and version that the text names, unless a chip is given."""
    text = source.text or b""
    named = re.search(rb'^\s*\.amdgcn_target\s+"[^"]*?(gfx[^"]*)"', text, re.MULTILINE)
    chip = chip or (named[1].decode(errors="replace") if named else amdgpu.CHIP)
    flags = [f"--target={amdgpu.TARGET}", f"-mcpu={chip}", "-xassembler", "-c", "-w"]
    marked = b'# 1 "%s"\n%s' % (source.name.encode(errors="replace"), text)
    given = Product(marked, UNREPEATABLE if re.search(rb"\.inc(lude|bin)\b", text) else {})

    def make() -> Product:
        return _linked(clang.transform(flags, source.name, given), source)

    return clang.cached(flags, source, make).content
