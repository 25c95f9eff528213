"""nvcc's flags."""

import difflib
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from softwarp import settings
from softwarp.errors import CompileError
from softwarp.targets.compatibility import Versions
from softwarp.targets.flags import Builds, number_of

# With plain "fast", the back end would fuse in the math library too, which breaks its exact sums.
FUSING = {True: "-ffp-contract=fast-honor-pragmas", False: "-ffp-contract=off"}
_LONG_NAMES = {
    "output-file": "o", "compile": "c", "include-path": "I", "system-include": "isystem",
    "pre-include": "include", "define-macro": "D", "undefine-macro": "U", "library-path": "L",
    "library": "l", "optimize": "O", "debug": "g", "device-debug": "G", "gpu-architecture": "arch",
    "generate-code": "gencode", "gpu-code": "code", "relocatable-device-code": "rdc",
    "device-c": "dc", "device-link": "dlink", "generate-line-info": "lineinfo",
    "compiler-options": "Xcompiler", "linker-options": "Xlinker", "disable-warnings": "w",
    "machine": "m", "threads": "t",
}  # fmt: skip
_WITH_VALUE = {
    "o", "I", "isystem", "include", "D", "U", "L", "l", "O", "std", "arch", "gencode", "code",
    "rdc", "Xcompiler", "Xlinker", "fmad", "x", "m", "t", "cudart",
}  # fmt: skip
# These ask for what is always so.
_IMPLIED = {"lineinfo", "Wno-deprecated-gpu-targets"}
_SWITCHES = {
    "c", "dc", "dlink", "ptx", "fatbin", "shared", "g", "G", "w", "use_fast_math",
    "extended-lambda", "expt-extended-lambda", "expt-relaxed-constexpr",
}  # fmt: skip
_LIST_ITEM = re.compile(r'(?:\\.|"(?:\\.|[^"\\])*"|[^,])+', re.S)


@dataclass
class Options:
    inputs: list[str] = field(default_factory=list)  # files, and flags for the linker, in order
    output: str | None = None
    product: str = "program"  # or the flag that asks for something else
    language: str | None = None
    everywhere: list[str] = field(default_factory=list)  # Clang's flags, by where they apply
    for_cxx: list[str] = field(default_factory=list)
    after_wrapper: list[str | bytes] = field(default_factory=list)
    for_host: list[str] = field(default_factory=list)
    for_linker: list[str] = field(default_factory=list)
    architecture_flags: list[tuple[str, str]] = field(default_factory=list)
    only_architecture: int | None = None  # of those, the one that is being compiled
    relocatable: bool = False
    fast_math: bool = False
    fuses: bool = True  # a multiplication with an addition
    device_debug: bool = False
    extended_lambda: bool = False  # Clang always has these two, but sources test their macros
    relaxed_constexpr: bool = False

    def with_headers_in(self, folder: Path) -> "Options":
        """They are taken only if no other folder has them."""
        return replace(self, everywhere=[*self.everywhere, "-idirafter", str(folder)])

    @property
    def builds(self) -> Builds:
        """Without a flag, the code is for the virtual GPU."""
        flags = self.architecture_flags or [("arch", "native")]
        return Builds.of(flags, settings.target().architecture)

    @property
    def versions(self) -> Versions:
        return self.builds.asked

    @property
    def architectures(self) -> list[int]:
        return sorted({self.architecture, *map(number_of, self.builds.compiled)})

    @property
    def architecture(self) -> int:
        """Where only one is compiled, it is the one that the virtual GPU would take."""
        return self.only_architecture or self.builds.taken_by(settings.asked_target())

    @property
    def gpu(self) -> str:
        """That one's name, with the suffix that gives it the most features."""
        names = [name for name in self.builds.compiled if number_of(name) == self.architecture]
        return f"sm_{min(names, key=lambda name: (-len(name), name), default=self.architecture)}"


def _flags(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each flag's short name with its value. A file has no name."""
    remaining, known = iter(words), _WITH_VALUE | _IMPLIED | _SWITCHES
    for word in remaining:
        name, has_value, value = word.lstrip("-").partition("=")
        name = _LONG_NAMES.get(name, name)
        if not word.startswith("-"):
            yield "", word
        elif name in _WITH_VALUE:
            given = value if has_value else next(remaining, None)
            if given is None:
                raise CompileError(f"the flag {word} needs a value")
            yield name, given
        elif name in known and not has_value:
            yield name, ""
        elif re.match(r"-[IDULl].|-O\d$|-[mt]\d+$", word) and not word.startswith("-link"):
            yield word[1], word[2:]
        else:
            near = difflib.get_close_matches(name, [*known, *_LONG_NAMES], 1, 0.8)
            hint = f"; the nearest is -{near[0]}" if near else ""
            raise CompileError(f"the flag {word} is not supported{hint}")


def _choice(name: str, value: str, *choices: str) -> str:
    if value not in choices:
        raise CompileError(f"-{name} is {value!r}, which is none of: {', '.join(choices)}")
    return value


def _items(value: str) -> list[str]:
    """nvcc splits a value at each comma that is neither escaped nor in double quotes."""
    return [re.sub(r'\\([,"])', r"\1", item) for item in _LIST_ITEM.findall(value)]


def _split(name: str, value: str) -> list[str]:
    try:
        return [word for part in _LIST_ITEM.findall(value) for word in shlex.split(part)]
    except ValueError as error:
        raise CompileError(f"-{name} is {value!r}: {error}") from None


def parse(words: Sequence[str]) -> Options:
    options = Options()
    for name, value in _flags(words):
        match name:
            case "":
                options.inputs.append(value)
            case "l":
                options.inputs += [f"-l{library}" for library in _items(value)]
            case "o":
                options.output = value
            case "c" | "dc" | "dlink" | "ptx" | "fatbin" | "shared":
                options.product = "c" if name == "dc" else name
                options.relocatable |= name == "dc"
            case "I" | "isystem" | "include" | "D" | "U":
                options.everywhere += [w for item in _items(value) for w in (f"-{name}", item)]
            case "w":
                options.everywhere.append("-w")
            case "std":
                options.for_cxx.append(f"-std={value.replace('c++', 'gnu++')}")
            case "O" | "g":
                options.for_host.append(f"-{name}{value}")
            case "G":
                options.device_debug = True
            case "extended-lambda" | "expt-extended-lambda":
                options.extended_lambda = True
            case "expt-relaxed-constexpr":
                options.relaxed_constexpr = True
            case "Xcompiler":
                for flag in _split(name, value):
                    is_shared = flag.startswith(("-D", "-U", "-I"))
                    (options.everywhere if is_shared else options.for_host).append(flag)
            case "L":
                options.for_linker += [f"-L{folder}" for folder in _items(value)]
            case "Xlinker":
                options.for_linker.append(",".join(["-Wl", *_split(name, value)]))
            case "arch" | "gencode" | "code":
                if not re.search(r"\b(?:sm|compute|lto)_\d{2,3}[af]?\b", value):
                    _choice(name, value, "sm_NN", "compute_NN", "native", "all", "all-major")
                options.architecture_flags.append((name, value))
            case "rdc":
                options.relocatable = _choice(name, value, "true", "false") == "true"
            case "fmad":
                options.fuses = _choice(name, value, "true", "false") == "true"
            case "use_fast_math":
                options.fast_math = True
            case "x":
                options.language = _choice(name, value, "c", "c++", "cu")
            case "m":
                _choice(name, value, "64")
            case "cudart":
                _choice(name, value, "shared", "static")  # either way, it is softwarp's
    return options
