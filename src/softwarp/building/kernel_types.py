"""Writes the C++ type of each kernel into its code, since an `extern "C"` symbol does not tell it.

LLVM's pointers have no types. But to check indirect calls, Clang notes each function's mangled
type, and it does so even if every file is exempt from the checks themselves.
"""

import re

from softwarp.abi.protocol import KERNEL_TYPE_MARK
from softwarp.toolchain.headers import EVERY_SOURCE

FLAGS = ["-Xclang", "-fsanitize=cfi-icall", "-Xclang", f"-fsanitize-ignorelist={EVERY_SOURCE}"]
_KERNEL = re.compile(r"\ndefine [^@]*_kernel void @(?!_Z)([\w$.]+)\(.*? !type (!\d+)")


def noted(code: str, directive: str) -> str:
    """`directive` makes a line of the target's assembly that keeps a text and does nothing."""
    kernels = _KERNEL.findall(code)
    types = dict(re.findall(r'\n(!\d+) = !\{i64 0, !"(_ZTS\w+)"', code)) if kernels else {}
    notes = (f"{KERNEL_TYPE_MARK} {name} {types[node]}" for name, node in kernels if node in types)
    return code + "".join(f'\nmodule asm "{directive.format(note)}"' for note in notes)
