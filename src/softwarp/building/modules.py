"""Source to modules, for the Python interface."""

import codecs
import os
import re
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from softwarp import settings
from softwarp.abi.type_table import REGISTERED
from softwarp.building import cluda, dialect, for_gcn3, for_ptx
from softwarp.building.clang import Source
from softwarp.building.options import Options, parse
from softwarp.building.remembering import Product, remembered
from softwarp.errors import CompileError, RefusedSource
from softwarp.toolchain.headers import INCLUDE

_TARGETS = {"ptx": for_ptx, "gcn3": for_gcn3}


def _require(what: str, given: object, choices: Sequence[str]) -> None:
    if given not in choices:
        raise CompileError(f"the {what} is {given!r}, which is none of: {', '.join(choices)}")


def compile_text(text: str | bytes, target: str, language: str, flags: Sequence[str]) -> bytes:
    _require("target", target, list(_TARGETS))
    _require("language", language, ("cuda", "c"))
    if not isinstance(text, str | bytes):
        raise CompileError(f"source is text, not {type(text).__name__}; `load` takes a path")
    if isinstance(flags, str | bytes) or not all(
        isinstance(flag, str | os.PathLike) for flag in flags
    ):
        raise CompileError(f"`options` is a list of strings, not {flags!r}")
    options = parse([os.fspath(flag) for flag in flags])
    if options.inputs or options.output or options.product != "program":
        raise CompileError("`options` cannot name files, libraries or another kind of output")
    options.product = "ptx"
    content = text.encode(errors="replace") if isinstance(text, str) else text
    source = Source("<source>", b'#line 1 "<source>"\n' + content.removeprefix(codecs.BOM_UTF8))
    code = _by_either(source, target, language, options, [*map(os.fspath, flags)])
    if target == "ptx":
        for_ptx.require_complete(code, source)
    return code


def compile_file(path: str) -> bytes:
    """It may be linked with others, so it need not define all that it uses."""
    return _by_either(Source(path), "ptx", "c" if path.endswith(".c") else "cuda", parse([]), [])


def _by_either(
    source: Source, target: str, language: str, options: Options, words: list[str]
) -> bytes:
    try:
        return _compile(source, target, language, options)
    except RefusedSource as refusal:
        if (target, language) != ("ptx", "cuda"):
            raise
        words = [*words, "-ptx", "-x", "cu", "-I."]
        words += [f"-arch={options.gpu}"] * (not options.architecture_flags)
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(source.text or b"")
            words.append(file.name if source.text else os.path.abspath(source.name))
            return dialect.built_instead(refusal, None, words, _say)


def _say(text: str) -> None:
    print(f"softwarp: {text}", file=sys.stderr)


def _compile(source: Source, target: str, language: str, options: Options) -> bytes:
    if language == "c":
        return bytes(_TARGETS[target].compile_c(source, options).content)

    def attempt(prelude: bytes) -> Product:
        included = replace(options, after_wrapper=["-include", prelude] if prelude else [])
        product: Product = _TARGETS[target].compile_cuda(source, included)
        return product

    text = (source.text or Path(source.name).read_bytes()).decode(errors="replace")
    if cluda.names().isdisjoint(re.findall(r"\w+", text)):
        return cluda.compile_(attempt, text).content
    # Only success is cached, so the attempts that fail on the way are remembered here.
    circumstances = [os.getcwd(), options.architecture, settings.cuda_headers(), REGISTERED]
    key = [source.name, text, target, repr(options), circumstances]
    return remembered(key, lambda: cluda.compile_(attempt, text)).content


def compile_loop(text: str, *, is_built_in: bool) -> bytes:
    """The PTX of a generated kernel, which has all of CLUDA's names."""
    words = set(re.findall(r"\w+", text))
    if not is_built_in:
        source = Source("<generated>", (cluda.prelude(words) + text).encode(errors="replace"))
        code = for_ptx.compile_cuda(source, parse([])).content
        for_ptx.require_complete(code, source)
        return code
    text = f"{cluda.types(words)}#include <softwarp/cluda/operations.h>\n{text}"
    flags = ["-nostdinc", "-isystem", str(INCLUDE), "-std=gnu++17", "-fwrapv", "-w"]
    options = parse(["-fmad=false"])
    return for_ptx.compile_with(flags, Source("<generated>", text.encode()), options).content
