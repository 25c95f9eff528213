"""Source and assembly to code objects for AMD's GPUs."""

import re
from collections.abc import Callable, Sequence

from softwarp.building import clang, generation, irreducible, plain_c
from softwarp.building.clang import Source
from softwarp.building.options import Options
from softwarp.building.remembering import Product, remembered
from softwarp.errors import CompileError
from softwarp.runtime.cache import key_of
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
_OF_THE_RUNTIME = ("printf", "puts", "putchar", "malloc", "free")


def _code_generation(options: Options) -> list[str | bytes]:
    flags = generation.flags(options, _TARGET)
    return [*flags, "-D__SOFTWARP_GCN3", "-fno-builtin-printf", "-gline-tables-only", "-S"]


def _linked(product: Product, source: Source) -> Product:
    def link(_: int) -> Product:
        return Product(amdgpu.link(product.content), {})

    try:
        return product._replace(content=remembered(key_of(product.content.hex()), link).content)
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
    return irreducible.functions_at_risk(code.content.decode(errors="replace"))


def _code_object(
    optimised: Callable[[Sequence[str]], Product], source: Source, options: Options
) -> Product:
    """`optimised` gives LLVM's text, under some more flags."""
    level = "-O0" if "-O0" in options.for_device else "-O3"
    code = optimised(["-emit-llvm"])
    if level != "-O0" and (names := _at_risk(code)):
        spared = (f"-force-attribute={n}:{how}" for n in names for how in ("noinline", "optnone"))
        code = optimised(["-emit-llvm", *(word for flag in spared for word in ("-mllvm", flag))])
        if _at_risk(code):  # the loop came from a function that was inlined
            level = "-O0"
            code = optimised(["-emit-llvm", level])
    flags = [*_TARGET, level, "-Xclang", "-disable-llvm-passes", "-c", "-xir"]
    made = clang.run(flags, Source(source.name, code.content))
    return _linked(code._replace(content=made.content), source)


def compile_cuda(source: Source, options: Options) -> Product:
    flags = [*headers.for_cuda(None, None), *options.after_wrapper, *options.everywhere]
    flags += [*options.for_cxx, *_AS_CUDA, *_code_generation(options)]
    return _code_object(lambda more: clang.run([*flags, *more], source), source, options)


def compile_c(source: Source, options: Options) -> Product:
    flags = [*_TARGET, *_code_generation(options)]
    return _code_object(
        lambda more: plain_c.compile_(source, options, flags, b"amdgpu_kernel", more),
        source,
        options,
    )


def assemble(source: Source, chip: str | None) -> bytes:
    """For the chip and version that the text names, unless a chip is given."""
    text = source.text or b""
    named = re.search(rb'^\s*\.amdgcn_target\s+"[^"]*?(gfx[^"]*)"', text, re.MULTILINE)
    chip = chip or (named[1].decode(errors="replace") if named else amdgpu.CHIP)
    flags = [f"--target={amdgpu.TARGET}", f"-mcpu={chip}", "-xassembler", "-c", "-w"]
    marked = Source(source.name, b'# 1 "%s"\n%s' % (source.name.encode(errors="replace"), text))
    return _linked(clang.run(flags, marked), source).content
