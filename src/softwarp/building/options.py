"""What nvcc's flags ask for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from softwarp import settings
from softwarp.abi.ptxas_options import PtxasOptions
from softwarp.building import flags
from softwarp.building.flags import choice, items, truth, words_of
from softwarp.errors import CompileError
from softwarp.targets.compatibility import Versions
from softwarp.targets.flags import Builds, number_of

# With plain "fast", the back end would fuse in the math library too, which breaks its exact sums.
FUSING = {True: "-ffp-contract=fast-honor-pragmas", False: "-ffp-contract=off"}
_PER_THREAD_MACRO = "CUDA_API_PER_THREAD_DEFAULT_STREAM"


@dataclass
class Rules:
    """The rules for Make that are to be written."""

    are_wanted: bool = False
    with_system: bool = False  # headers
    has_phonies: bool = False
    file: str | None = None
    target: str | None = None


@dataclass
class Options:
    inputs: list[str] = field(default_factory=list)  # files, and flags for the linker, in order
    output: str | None = None
    output_folder: str = ""
    rules: Rules = field(default_factory=Rules)
    run_with: list[str] | None = None  # the arguments, if the program is to run at once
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
    flushes: bool = False  # subnormal floats
    divides_exactly: bool = True
    roots_exactly: bool = True
    for_ptxas: PtxasOptions = field(default_factory=PtxasOptions)
    fuses: bool = True  # a multiplication with an addition
    device_debug: bool = False
    extended_lambda: bool = False  # Clang always has these two, but sources test their macros
    relaxed_constexpr: bool = False

    def with_headers_in(self, folder: Path) -> "Options":
        """They are taken only if no other folder has them."""
        return replace(self, everywhere=[*self.everywhere, "-idirafter", str(folder)])

    @property
    def uses_openmp(self) -> bool:
        return "-fopenmp" in self.for_host

    @property
    def has_stream_per_thread(self) -> bool:
        return any(word.partition("=")[0].endswith(_PER_THREAD_MACRO) for word in self.everywhere)

    @property
    def builds(self) -> Builds:
        """Without a flag, the code is for the virtual GPU."""
        asked = self.architecture_flags or [("arch", "native")]
        return Builds.of(asked, settings.target().architecture)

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


def parse(words: Sequence[str]) -> Options:
    options, given = Options(), [*flags.read(words)]
    # What `--use_fast_math` implies yields to a flag of its own, wherever that stands.
    for name, value in sorted(given, key=lambda flag: flag[0] != "use_fast_math"):
        for take in (_take_files, _take_language, _take_host, _take_device):
            take(options, name, value)
    for_ptxas = (f"-{name} {value}" for name, value in given if name in ("maxrregcount", "Xptxas"))
    options.for_ptxas = PtxasOptions.among(for_ptxas)
    return options


def _take_files(options: Options, name: str, value: str) -> None:
    match name:
        case "":
            options.inputs.append(value)
        case "l":
            options.inputs += [f"-l{library}" for library in items(value)]
        case "o":
            options.output = value
        case "odir":
            options.output_folder = value
        case "c" | "dc" | "dw":
            options.product = "c"
            options.relocatable |= name == "dc"
        case "dlink" | "ptx" | "cubin" | "fatbin" | "shared" | "lib" | "E":
            is_outranked = name == "shared" and options.product != "program"
            options.product = options.product if is_outranked else name
        case "M" | "MM" | "MD" | "MMD":
            options.rules.are_wanted, options.rules.with_system = True, name in ("M", "MD")
            options.product = options.product if name.endswith("D") else "M"
        case "MF":
            options.rules.file = value
        case "MT":
            options.rules.target = value
        case "MP":
            options.rules.has_phonies = True
        case "run" | "run-args":
            options.run_with = [*(options.run_with or []), *items(value)]


def _take_language(options: Options, name: str, value: str) -> None:
    match name:
        case "I" | "isystem" | "include" | "D" | "U":
            options.everywhere += [w for item in items(value) for w in (f"-{name}", item)]
        case "w":
            options.everywhere.append("-w")
        case "std":
            options.for_cxx.append(f"-std={value.replace('c++', 'gnu++')}")
        case "ftemplate-depth":
            options.for_cxx.append(f"-{name}={value}")
        case "extended-lambda":
            options.extended_lambda = True
        case "expt-relaxed-constexpr":
            options.relaxed_constexpr = True
        case "x":
            options.language = choice(name, value, "c", "c++", "cu")
        case "default-stream":
            if choice(name, value, "legacy", "null", "per-thread") == "per-thread":
                options.everywhere += ["-D", f"{_PER_THREAD_MACRO}=1"]


def _take_host(options: Options, name: str, value: str) -> None:
    match name:
        case "O" | "g":
            options.for_host.append(f"-{name}{value}")
        case "noeh":
            options.for_host.append("-fno-exceptions")
        case "Xcompiler":
            for flag in words_of(name, value):
                is_shared = flag.startswith(("-D", "-U", "-I"))
                (options.everywhere if is_shared else options.for_host).append(flag)
        case "L":
            options.for_linker += [f"-L{folder}" for folder in items(value)]
        case "Xlinker":
            options.for_linker.append(",".join(["-Wl", *words_of(name, value)]))
        case "m":
            choice(name, value, "64")
        case "cudart":
            choice(name, value, "shared", "static")  # either way, it is softwarp's


def _take_device(options: Options, name: str, value: str) -> None:
    match name:
        case "G":
            options.device_debug = True
        case "arch" | "gencode" | "code":
            if not re.search(r"\b(?:sm|compute|lto)_\d{2,3}[af]?\b", value):
                choice(name, value, "sm_NN", "compute_NN", "native", "all", "all-major")
            options.architecture_flags.append((name, value))
        case "rdc":
            options.relocatable = truth(name, value)
        case "fmad":
            options.fuses = truth(name, value)
        case "ftz":
            options.flushes = truth(name, value)
        case "prec-div":
            options.divides_exactly = truth(name, value)
        case "prec-sqrt":
            options.roots_exactly = truth(name, value)
        case "use_fast_math":
            options.fast_math = options.flushes = True
            options.divides_exactly = options.roots_exactly = False
        case "maxrregcount" if not re.fullmatch("[0-9]{1,4}", value):
            raise CompileError(f"-{name} is {value!r}, which is no number of registers")
