"""Compiles CUDA C++, with nvcc's everyday flags. What it builds runs under `softwarp run`.

-o FILE  -c  -dc  -dlink  -shared  -ptx  -fatbin  -rdc=true|false  -x c|c++|cu
-I DIR  -isystem DIR  -include FILE  -D NAME[=VALUE]  -U NAME  -std=c++NN  -w
-O N  -g  -G  -lineinfo  --use_fast_math  -fmad=true|false  -arch=sm_NN  -gencode ...
-L DIR  -l NAME  -Xcompiler FLAGS  -Xlinker FLAGS
"""

from pathlib import Path

from softwarp import settings
from softwarp._version import __version__
from softwarp.building import for_ptx, programs
from softwarp.building.clang import Source
from softwarp.building.options import Options, parse
from softwarp.cli.output import say, write_file
from softwarp.clients.installation import installed
from softwarp.errors import CompileError
from softwarp.toolchain import headers, zig


def main(words: list[str]) -> int:
    if {"-h", "--help", "-V", "--version"} & {*words}:
        print(f"usage: softwarp cc [FLAGS] FILE...\n\n{__doc__}\nsoftwarp cc {__version__}")
        return 0
    options = parse(words)
    if not options.inputs:
        raise CompileError("give the files to compile; `softwarp cc --help` lists the flags")
    with installed() as stand_ins:
        _make(options.with_headers_in(stand_ins / settings.STAND_IN_HEADERS), stand_ins / "lib")
    return 0


def _make(options: Options, libraries: Path) -> None:
    if options.product in ("program", "shared"):
        built = programs.build(options, libraries, say).content
        write_file(options.output or "a.out", built, options.inputs, executable=True)
    elif options.product == "dlink":  # device code is linked when it is loaded
        empty = zig.run("clang", [headers.HOST_TARGET, "-xc", b"", "-c", "-o", "-"])
        write_file(options.output or "a_dlink.o", empty, options.inputs)
    else:
        sources = [word for word in options.inputs if not word.startswith("-l")]
        if options.output and len(sources) > 1:
            raise CompileError(
                f"-o names one file, but -{options.product} makes one for each source"
            )
        suffix = ".o" if options.product == "c" else f".{options.product}"
        for path, content in zip(sources, _each(sources, options), strict=True):
            write_file(
                options.output or Path(path).with_suffix(suffix).name, content, options.inputs
            )


def _each(paths: list[str], options: Options) -> list[bytes]:
    for path in paths:
        language = programs.language_of(path, options)
        if language is None or (options.product != "c" and language != "cu"):
            raise CompileError(f"{path}: -{options.product} cannot be made from this kind of file")
    if options.product == "c":
        return [
            programs.object_file(u, options) for u in programs.compile_units(paths, options, say)
        ]
    each, system = for_ptx.for_each_architecture(options), headers.find_system()
    compiled = [[for_ptx.compile_cuda(Source(path), one, system) for one in each] for path in paths]
    for warnings in dict.fromkeys(p.warnings for products in compiled for p in products):
        if warnings:
            say(warnings)
    if options.product == "ptx":
        return [products[0].content for products in compiled]
    return [for_ptx.fatbin(products, options) for products in compiled]
