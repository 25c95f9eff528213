"""Our headers and symbols against NVIDIA's, whose large wheels `make clients` installs."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import oracles

from softwarp import settings
from softwarp.clients.installation import installed
from softwarp.standins.libraries import COMPUTING

pytestmark = pytest.mark.heavy
HEADERS = {
    "cublas": "cublas_v2.h cublasXt.h", "cublasLt": "cublasLt.h", "cufft": "cufftXt.h", "curand": "curand.h",
    "cusolver": "cusolverDn.h", "nccl": "nccl.h", "cusparse": "cusparse.h", "cudnn": "cudnn.h",
}  # fmt: skip
# Whether our function takes all that theirs does, and passes it in the same way.
COMPARISON = """
#include <type_traits>
template <class T> struct plain { using type = T; };
template <class T> struct plain<T *> { using type = typename plain<std::remove_const_t<T>>::type *; };
template <class Theirs, class Ours> constexpr bool takes =
    std::is_convertible_v<Theirs, Ours> && std::is_same_v<typename plain<Theirs>::type, typename plain<Ours>::type>;
template <class R, class... Theirs, class... Ours> constexpr bool alike(R (*)(Theirs...), R (*)(Ours...)) {
    if constexpr (sizeof...(Theirs) == sizeof...(Ours)) return (takes<Theirs, Ours> && ...);
    else return false;
}
template <class R, class... Ours> constexpr bool alike_one_of(R (*theirs)(Ours...), R (*)(Ours...)) { return true; }
"""


def compile_with_nvidias(library, text, *flags):
    wheels = sorted(Path(sys.prefix).glob("clients/headers/lib/*/site-packages/nvidia/*/include"))
    folders = [*(wheels or oracles.missing("NVIDIA's libraries")), oracles.from_cuda_wheel("include/cuda.h").parent]  # fmt: skip
    included = "".join(f"#include <{name}>\n" for name in HEADERS[library.name].split())
    command = [oracles.program("g++"), "-std=c++17", "-w", *(f"-I{each}" for each in folders), *flags, "-xc++", "-"]  # fmt: skip
    done = subprocess.run(command, input=included + text, capture_output=True, text=True)
    assert not done.returncode, "\n".join(re.findall("error.*", done.stderr))
    return done.stdout


@pytest.mark.parametrize("library", COMPUTING[:6], ids=lambda library: library.name)
def test_each_declaration_and_number_is_nvidias(library):
    with installed() as folder:
        ours = "".join(path.read_text() for path in (folder / settings.STAND_IN_HEADERS).iterdir())
    functions = [f for f in re.findall(r"^(\w[\w *]+) (\w+)(\(.*\));$", ours, re.MULTILINE) if library.owns(f[1])]  # fmt: skip
    enumerations = [e for e in re.findall(r"typedef enum \{(.*?)\} (\w+);", ours, re.DOTALL) if library.owns(e[1])]  # fmt: skip
    numbers = [
        pair for members, _ in enumerations for pair in re.findall(r"(\w+) = (-?\d+)", members)
    ]
    theirs = compile_with_nvidias(library, "", "-E")
    assert len(functions) > 20 and {name for name, _ in numbers if name not in theirs} <= {
        "CUFFT_INCOMPLETE_PARAMETER_LIST", "CUFFT_PARSE_ERROR", "CUFFT_LICENSE_ERROR",  # of CUDA 12
    }  # fmt: skip
    text = COMPARISON + "".join(f'static_assert({name} == {value}, "{name}");' for name, value in numbers if name in theirs)  # fmt: skip
    for result, name, parameters in functions:
        is_overloaded = re.search(rf"inline[^;]* {name}\(", theirs)
        text += f'{result} our_{name}{parameters}; static_assert(alike{"_one_of" * bool(is_overloaded)}({name}, our_{name}), "{name}");\n'  # fmt: skip
    compile_with_nvidias(library, text, "-fsyntax-only")


@pytest.mark.parametrize("library", COMPUTING, ids=lambda library: library.name)
def test_every_function_of_nvidias_is_exported(library):
    declared = re.findall(
        r"\b(\w+)\s*\([^;{}()]*\)\s*;", compile_with_nvidias(library, "", "-E", "-P")
    )
    theirs = {name for name in declared if library.owns(name) and "Migrate" not in name}
    assert theirs and theirs <= {export.symbol for export in library.exports(library.majors[0])}
