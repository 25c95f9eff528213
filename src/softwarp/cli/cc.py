"""Compiles CUDA C++, with nvcc's flags. What it builds runs under `softwarp run`.

-o FILE  -odir DIR  -c  -dc  -dlink  -shared  -lib  -ptx  -cubin  -fatbin  -E  -run
-I DIR  -isystem DIR  -include FILE  -D NAME[=VALUE]  -U NAME  -std=c++NN  -x c|c++|cu  -w
-O N  -g  -G  -lineinfo  -arch=sm_NN  -gencode ...  -rdc=true|false  -maxrregcount N
--use_fast_math  -fmad=, -ftz=, -prec-div=, -prec-sqrt=true|false  --default-stream KIND
-M  -MM  -MD  -MMD  -MF FILE  -MT TARGET  -MP  --options-file FILE
-L DIR  -l NAME  -Xcompiler FLAGS  -Xlinker FLAGS  -Xptxas FLAGS
"""

import os
import sys
from pathlib import Path

from softwarp import settings
from softwarp._version import __version__
from softwarp.building import clang, dialect, for_ptx, linking, make_rules, programs
from softwarp.building.clang import Source
from softwarp.building.options import Options, parse
from softwarp.cli import run
from softwarp.cli.output import say, write_file
from softwarp.clients.installation import installed
from softwarp.errors import CompileError, RefusedSource
from softwarp.toolchain import headers, zig

_LINKED = {"program": "a.out", "shared": "a.out", "lib": "a.a", "dlink": "a_dlink.o"}
_NO_MIXING = "Objects from `-dc` cannot be mixed, so build all with nvcc: softwarp run -- make"


def main(words: list[str]) -> int:
    if {"-h", "--help", "-V", "--version"} & {*words}:
        print(f"usage: softwarp cc [FLAGS] FILE...\n\n{__doc__}\nsoftwarp cc {__version__}")
        return 0
    options = parse(words)
    if not options.inputs:
        raise CompileError("give the files to compile; `softwarp cc --help` lists the flags")
    with installed() as stand_ins:
        options = options.with_headers_in(stand_ins / settings.STAND_IN_HEADERS)
        try:
            _make(options, stand_ins / "lib")
        except RefusedSource as refusal:
            if options.relocatable and options.product == "c" and dialect.may_pass(refusal):
                raise CompileError(f"{refusal}\nnvcc may accept this. {_NO_MIXING}") from None
            to_build = [word for word in words if word not in ("-run", "--run")]
            dialect.hand_over(refusal, stand_ins, to_build, say)
    if options.run_with is None or options.product != "program":
        return 0
    return run.main(["--", os.path.abspath(_output(options)), *options.run_with])


def _output(options: Options, source: str = "") -> str:
    suffix = ".o" if options.product in ("c", "M") else f".{options.product}"
    usual = _LINKED.get(options.product) or Path(source).with_suffix(suffix).name
    return options.output or os.path.join(options.output_folder, usual)


def _make(options: Options, libraries: Path) -> None:
    sources = [word for word in options.inputs if programs.language_of(word, options)]
    if options.product in _LINKED:
        content = _linked(sources, options, libraries)
        is_executable = options.product in ("program", "shared")
        write_file(_output(options), content, options.inputs, executable=is_executable)
    elif options.product == "M":
        rules = (make_rules.rule_for(s, Path(s).with_suffix(".o").name, options) for s in sources)
        _print(os.fsencode("".join(rules)), options.rules.file or options.output, options)
    elif options.product == "E":
        _print(b"".join(_preprocessed(each, options) for each in sources), options.output, options)
    else:
        files = [word for word in options.inputs if not word.startswith("-l")]
        for path, content in zip(files, _each(files, options), strict=True):
            write_file(_output(options, path), content, options.inputs)
    if options.rules.are_wanted and options.product not in ("M", "E"):
        _write_rules(sources, options)


def _write_rules(sources: list[str], options: Options) -> None:
    files: dict[str, str] = {}
    for source in sources:
        target = _output(options, source)
        name = options.rules.file or f"{os.path.splitext(target)[0]}.d"
        files[name] = files.get(name, "") + make_rules.rule_for(source, target, options)
    for name, rules in files.items():
        write_file(name, os.fsencode(rules), options.inputs)


def _print(content: bytes, file: str | None, options: Options) -> None:
    if file:
        write_file(file, content, options.inputs)
    else:
        sys.stdout.buffer.write(content)


def _preprocessed(path: str, options: Options) -> bytes:
    """As with nvcc, it is the device's side."""
    language = programs.language_of(path, options) or ""
    own = headers.for_cuda(clang.nvidia_headers(), headers.find_system())
    is_cuda = language == "cu"
    flags = for_ptx.flags_for(own, options) if is_cuda else programs.host_flags(language, options)
    return clang.run([*flags, "-E", "-w"], Source(path)).content


def _linked(sources: list[str], options: Options, libraries: Path) -> bytes:
    if options.product == "dlink":  # device code is linked when it is loaded
        return zig.run("clang", [headers.HOST_TARGET, "-xc", b"", "-c", "-o", "-"])
    if options.product != "lib":
        return programs.build(options, libraries, say).content
    units = programs.compile_units(sources, options, say)
    members = {f"{unit.source.name}.o": programs.object_file(unit, options) for unit in units}
    given = (word for word in options.inputs if word.endswith(".o"))
    return linking.archive(members | {name: Path(name).read_bytes() for name in given})


def _each(paths: list[str], options: Options) -> list[bytes]:
    if options.output and len(paths) > 1:
        raise CompileError(f"-o names one file, but -{options.product} makes one for each source")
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
    if options.product == "fatbin":
        return [for_ptx.fatbin(products, options) for products in compiled]
    return [products[0].content for products in compiled]  # the driver takes PTX for a cubin
