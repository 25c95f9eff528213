"""Source and assembly to code objects for AMD's GPUs."""

import re

from softwarp.building import clang, generation, plain_c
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


def compile_cuda(source: Source, options: Options) -> Product:
    flags = [
        *headers.for_cuda(None, None),
        *options.after_wrapper,
        *options.everywhere,
        *options.for_cxx,
        *_AS_CUDA,
    ]
    return _linked(
        clang.run([*flags, *_code_generation(options), "-Xclang", "-emit-obj"], source), source
    )


def compile_c(source: Source, options: Options) -> Product:
    flags = [*_TARGET, *_code_generation(options)]
    return _linked(plain_c.compile_(source, options, flags, b"amdgpu_kernel", "-c"), source)


def assemble(source: Source, chip: str | None) -> bytes:
    """For the chip and version that the text names, unless a chip is given."""
    text = source.text or b""
    named = re.search(rb'^\s*\.amdgcn_target\s+"[^"]*?(gfx[^"]*)"', text, re.MULTILINE)
    chip = chip or (named[1].decode(errors="replace") if named else amdgpu.CHIP)
    flags = [f"--target={amdgpu.TARGET}", f"-mcpu={chip}", "-xassembler", "-c", "-w"]
    marked = Source(source.name, b'# 1 "%s"\n%s' % (source.name.encode(errors="replace"), text))
    return _linked(clang.run(flags, marked), source).content
