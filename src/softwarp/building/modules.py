"""Source to modules, for the Python interface."""

import codecs
import os
from collections.abc import Sequence

from softwarp.building import for_gcn3, for_ptx
from softwarp.building.clang import Source
from softwarp.building.options import parse
from softwarp.errors import CompileError

_COMPILERS = {"cuda": for_ptx.compile_cuda, "c": for_ptx.compile_c}
_TARGETS = ("ptx", "gcn3")


def _require(what: str, given: object, choices: Sequence[str]) -> None:
    if given not in choices:
        raise CompileError(f"the {what} is {given!r}, which is none of: {', '.join(choices)}")


def compile_text(text: str | bytes, target: str, language: str, flags: Sequence[str]) -> bytes:
    _require("target", target, _TARGETS)
    _require("language", language, list(_COMPILERS))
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
    if target == "gcn3":
        return (for_gcn3.compile_c if language == "c" else for_gcn3.compile_cuda)(source, options)
    code = _COMPILERS[language](source, options).content
    for_ptx.require_complete(code, source)
    return code


def compile_file(path: str) -> bytes:
    """It may be linked with others, so it need not define all that it uses."""
    return _COMPILERS["c" if path.endswith(".c") else "cuda"](Source(path), parse([])).content
