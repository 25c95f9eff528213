"""How nvcc's flags are spelt."""

import difflib
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from softwarp.errors import CompileError

_LONG_NAMES = {
    "output-file": "o", "output-directory": "odir", "compile": "c", "preprocess": "E",
    "include-path": "I", "system-include": "isystem", "pre-include": "include",
    "define-macro": "D", "undefine-macro": "U", "library-path": "L", "library": "l",
    "optimize": "O", "debug": "g", "device-debug": "G", "gpu-architecture": "arch",
    "generate-code": "gencode", "gpu-code": "code", "relocatable-device-code": "rdc",
    "device-c": "dc", "device-w": "dw", "device-link": "dlink", "generate-line-info": "lineinfo",
    "compiler-options": "Xcompiler", "linker-options": "Xlinker", "ptxas-options": "Xptxas",
    "nvlink-options": "Xnvlink", "archive-options": "Xarchive", "disable-warnings": "w",
    "machine": "m", "threads": "t", "compiler-bindir": "ccbin", "verbose": "v",
    "generate-dependencies": "M", "generate-nonsystem-dependencies": "MM",
    "generate-dependencies-with-compile": "MD",
    "generate-nonsystem-dependencies-with-compile": "MMD", "dependency-output": "MF",
    "dependency-target-name": "MT", "generate-dependency-targets": "MP",
    "expt-extended-lambda": "extended-lambda", "options-file": "optf", "no-exceptions": "noeh",
    "resource-usage": "res-usage", "source-in-ptx": "src-in-ptx", "dlink-time-opt": "dlto",
    "Ofast-compile": "Ofc", "brief-diagnostics": "brief-diag", "no-device-link": "nodlink",
    "display-error-number": "err-no", "no-display-error-number": "no-err-no",
    "objdir-as-tempdir": "objtemp", "optimization-info": "opt-info",
    "forward-unknown-opts": "forward-unknown-to-host-compiler",
}  # fmt: skip
_WITH_VALUE = {
    "o", "odir", "I", "isystem", "include", "D", "U", "L", "l", "O", "std", "arch", "gencode",
    "code", "rdc", "Xcompiler", "Xlinker", "Xptxas", "fmad", "ftz", "prec-div", "prec-sqrt", "x",
    "m", "cudart", "default-stream", "maxrregcount", "MF", "MT", "optf", "run-args",
    "ftemplate-depth",
}  # fmt: skip
_SWITCHES = {
    "c", "dc", "dw", "dlink", "ptx", "cubin", "fatbin", "shared", "lib", "run", "E", "M", "MM",
    "MD", "MMD", "MP", "g", "G", "w", "noeh", "use_fast_math", "extended-lambda",
    "expt-relaxed-constexpr",
}  # fmt: skip
# These concern only nvcc's own messages, tools and speed, or ask for what is always so.
_IDLE_WITH_VALUE = {
    "t", "ccbin", "cudadevrt", "Xnvlink", "Xarchive", "Xfatbin", "Xcudafe", "Werror", "dopt", "Ofc",
    "diag-suppress", "diag-warn", "diag-error", "brief-diag", "opt-info", "keep-dir",
    "compress-mode", "split-compile", "ftemplate-backtrace-limit", "frandom-seed",
    "static-global-template-stub", "device-entity-has-hidden-visibility",
}  # fmt: skip
_IDLE = {
    "lineinfo", "link", "v", "res-usage", "src-in-ptx", "keep", "save-temps", "objtemp", "dlto",
    "lto", "nodlink", "restrict", "no-compress", "extra-device-vectorization", "err-no",
    "no-err-no", "allow-unsupported-compiler", "use-local-env", "keep-device-functions",
    "forward-unknown-to-host-compiler", "forward-unknown-to-host-linker", "jobserver", "Wreorder",
    "Wno-deprecated-gpu-targets", "Wno-deprecated-declarations", "Wdefault-stream-launch",
    "Wmissing-launch-bounds", "Wext-lambda-captures-this",
}  # fmt: skip
_KNOWN = _WITH_VALUE | _SWITCHES | _IDLE_WITH_VALUE | _IDLE
_JOINED = re.compile(r"-[IDULl].|-O\d$|-[mt]\d+$")
_FORWARDING = re.compile(r"--?forward-unknown-(opts|to-host-compiler)")
_LIST_ITEM = re.compile(r'(?:\\.|"(?:\\.|[^"\\])*"|[^,])+', re.S)


def read(words: Sequence[str], files: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Each flag's short name with its value. A file has no name.

    `files` are the files of options that these words came from.
    """
    remaining = iter(words)
    for word in remaining:
        name, has_value, value = word.lstrip("-").partition("=")
        name = _LONG_NAMES.get(name, name)
        if not word.startswith("-"):
            yield "", word
        elif name in _WITH_VALUE or name in _IDLE_WITH_VALUE:
            given = value if has_value else next(remaining, None)
            if given is None:
                raise CompileError(f"the flag {word} needs a value")
            if name == "optf":
                for path in items(given):
                    yield from read(_words_in(path, files), (*files, path))
            else:
                yield name, given
        elif name in _KNOWN and not has_value:
            yield name, ""
        elif _JOINED.match(word):
            yield word[1], word[2:]
        elif any(map(_FORWARDING.fullmatch, words)):
            yield "Xcompiler", shlex.quote(word).replace(",", r"'\,'")
        else:
            raise CompileError(f"the flag {word} is not supported{_hint(name)}")


def _hint(name: str) -> str:
    if near := difflib.get_close_matches(name, [*_KNOWN, *_LONG_NAMES], 1, 0.8):
        return f"; the nearest is -{near[0]}"
    is_for_host = re.match(r"W|f(PIC|openmp|no-|sanitize)|pthread|march", name)
    return "; one for the host's compiler goes after -Xcompiler" if is_for_host else ""


def _words_in(path: str, enclosing: tuple[str, ...]) -> list[str]:
    if path in enclosing:
        raise CompileError(f"{path}: this file of options names itself")
    try:
        return shlex.split(Path(path).read_text("utf-8-sig", "surrogateescape"))
    except (OSError, ValueError) as error:
        raise CompileError(f"{path}: {getattr(error, 'strerror', error)}") from None


def choice(name: str, value: str, *choices: str) -> str:
    if value not in choices:
        raise CompileError(f"-{name} is {value!r}, which is none of: {', '.join(choices)}")
    return value


def truth(name: str, value: str) -> bool:
    return choice(name, value, "true", "false", "1", "0") in ("true", "1")


def items(value: str) -> list[str]:
    """nvcc splits a value at each comma that is neither escaped nor in double quotes."""
    return [re.sub(r'\\([,"])', r"\1", item) for item in _LIST_ITEM.findall(value)]


def words_of(name: str, value: str) -> list[str]:
    """Those that a flag hands on to another tool."""
    try:
        return [word for part in _LIST_ITEM.findall(value) for word in shlex.split(part)]
    except ValueError as error:
        raise CompileError(f"-{name} is {value!r}: {error}") from None
