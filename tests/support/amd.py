"""Code objects from the system's LLVM, and its view of GCN3 machine code."""

import re
import tempfile
from functools import cache
from pathlib import Path

from support import oracles


def disassembled(pairs):
    """The first instruction of each two words, with its size; or None if it is none."""
    source = "".join(
        f'.section .text.{i // 500},"ax"\nat{i}: .long {a}, {b}, 0\n'
        for i, (a, b) in enumerate(pairs)
    )
    with tempfile.TemporaryDirectory() as folder:
        made = Path(folder, "words.o")
        target = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx803", "-filetype=obj", "-o", made]
        oracles.run([oracles.program("llvm-mc-19"), *target], source.encode())
        listing = oracles.run([oracles.program("llvm-objdump-19"), "-d", "-z", made]).decode()
    lines = re.findall(r"<at\d+>:\n\t(.*?)\s*// \w+:((?: [0-9A-F]{8})+)", listing)
    assert len(lines) == len(pairs)
    return [
        None if text.startswith(".long") else (text, 4 * len(words.split()))
        for text, words in lines
    ]


def _made_by(command, source):
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "source"), Path(folder, "made")
        given.write_text(source)
        oracles.run([*command, "-w", given, "-o", made])
        return made.read_bytes()


@cache
def from_opencl(source, version):
    """Debian's device libraries are for Clang 15, which is also the last to write version 2."""
    libraries = [*Path("/usr/lib").glob("*/amdgcn/bitcode")] or oracles.missing("rocm-device-libs")
    oracles.program("ld.lld-15")
    target = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx803", f"-mcode-object-version={version}"]
    language = ["-xcl", "-cl-std=CL2.0", "-O2", f"--rocm-device-lib-path={libraries[0]}"]
    return _made_by([oracles.program("clang-15"), *target, *language], source)


@cache
def from_hip(source, *flags):
    oracles.program("clang-offload-bundler-19")
    oracles.program("ld.lld-19")
    language = ["-xhip", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-O2"]
    return _made_by([oracles.program("clang-19"), *language, *flags], source)
