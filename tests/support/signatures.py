"""The global functions that a CUDA source sees, with our headers and with nvcc's."""

import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from softwarp.toolchain import headers, zig
from support import oracles

_PARSING = [
    "-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent",
    "--cuda-gpu-arch=sm_89", "--cuda-feature=+ptx80", "-std=gnu++17", "-fsyntax-only", "-ferror-limit=0",
    "-Xclang", "-ast-dump",
]  # fmt: skip
_FUNCTION = re.compile(r"FunctionDecl .*?(?<!implicit)(?<!implicit used) (\w+) '([^']*)'")
_SPELLINGS = {
    r"\s*(noexcept(\(true\))?|throw\(\)|__attribute__\(\(\w+\)\))|__restrict|\b(enum|struct) ": "",
    r"\b(std::)?size_t\b": "unsigned long", r"\buint32_t\b": "unsigned int",
    r"\b__softwarp_ll\b": "long long", r"\b__softwarp_ull\b": "unsigned long long",
    r"\(void\)": "()", r"\bconst ([\w ]+)(?=[,)])": r"\1", r"\*const(?=[,)])": "*",
    r"CUstream_st \*": "cudaStream_t",
}  # fmt: skip


def _declared(flags, source):
    """Each name's types. nvcc's own function bodies do not compile, which does not matter here."""
    tree = subprocess.run(
        [zig.home() / "zig", "clang", *flags, *_PARSING, "-"], input=source, capture_output=True
    ).stdout.decode()
    found, in_c = defaultdict(set), False
    for line in tree.splitlines():
        if line[1:2] == "-":
            in_c = line.startswith("LinkageSpecDecl", 2)
        if function := _FUNCTION.match(line, 4 if in_c else 2):
            type_ = function[2]
            for pattern, plain in _SPELLINGS.items():
                type_ = re.sub(pattern, plain, type_)
            found[function[1]].add(type_)
    return dict(found)


def ours(nvidia):
    return _declared(headers.for_cuda(nvidia, headers.find_system()), b"")


def nvccs():
    oracles.program("g++")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "empty.cu").touch()
        command = [oracles.from_cuda_wheel("bin/nvcc"), "-E", "-arch=sm_89", f"{folder}/empty.cu"]
        return _declared([], oracles.run(command))
