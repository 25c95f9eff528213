"""Compiles CUDA C++, with nvcc's everyday flags. What it builds runs under `softwarp run`.

-o FILE  -c  -dc  -dlink  -shared  -ptx  -fatbin  -rdc=true|false  -x c|c++|cu
-I DIR  -isystem DIR  -include FILE  -D NAME[=VALUE]  -U NAME  -std=c++NN  -w
-O N  -g  -G  -lineinfo  --use_fast_math  -fmad=true|false  -arch=sm_NN  -gencode ...
-L DIR  -l NAME  -Xcompiler FLAGS  -Xlinker FLAGS
"""

import os
import tempfile
from pathlib import Path

from softwarp._version import __version__
from softwarp.building import device, programs
from softwarp.building.clang import Source
from softwarp.building.options import Options, parse
from softwarp.cli.output import say
from softwarp.cuda.installation import install
from softwarp.errors import CompileError
from softwarp.runtime import settings
from softwarp.toolchain import headers, zig


def main(words: list[str]) -> int:
    if {"-h", "--help", "-V", "--version"} & {*words}:
        print(f"softwarp cc {__version__}\n{__doc__}")
        return 0
    options = parse(words)
    if not options.inputs:
        raise CompileError("give the files to compile; `softwarp cc --help` lists the flags")
    if options.product in ("program", "shared"):
        built = programs.build(options, install() / "lib", say).content
        _write(options.output or "a.out", built, options, executable=True)
    elif options.product == "dlink":  # device code is linked when it is loaded
        empty = zig.run("clang", [headers.HOST_TARGET, "-xc", b"", "-c", "-o", "-"])
        _write(options.output or "a_dlink.o", empty, options)
    else:
        sources = [word for word in options.inputs if not word.startswith("-l")]
        if options.output and len(sources) > 1:
            raise CompileError(
                f"-o names one file, but -{options.product} makes one for each source"
            )
        suffix = ".o" if options.product == "c" else f".{options.product}"
        for path, content in zip(sources, _each(sources, options), strict=True):
            _write(options.output or Path(path).with_suffix(suffix).name, content, options)
    return 0


def _each(paths: list[str], options: Options) -> list[bytes]:
    for path in paths:
        language = programs.language_of(path, options)
        if language is None or (options.product != "c" and language != "cu"):
            raise CompileError(f"{path}: -{options.product} cannot be made from this kind of file")
    if options.product == "c":
        return [
            programs.object_file(u, options) for u in programs.compile_units(paths, options, say)
        ]
    compiled = [device.compile_cuda(Source(path), options, headers.find_system()) for path in paths]
    for warnings in filter(None, (product.warnings for product in compiled)):
        say(warnings)
    architecture = options.architecture(settings.architecture())
    return [
        p.content if options.product == "ptx" else device.fatbin(p.content, architecture)
        for p in compiled
    ]


def _write(name: str, content: bytes, options: Options, executable: bool = False) -> None:
    """Whole or not at all."""
    path = Path(name).resolve()
    if path in (Path(word).resolve() for word in options.inputs):
        raise CompileError(f"{name} is both an input and the output")
    try:
        if name == "-" or (path.exists() and not path.is_file()):
            with open(1 if name == "-" else name, "wb", closefd=name != "-") as stream:
                stream.write(content)
            return
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(0o777 if executable else 0o666)
            draft.write_bytes(content)
            os.replace(draft, path)
    except OSError as error:
        raise CompileError(f"cannot write {name}: {error.strerror}") from None
