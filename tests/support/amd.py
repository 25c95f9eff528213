"""LLVM's own view of GCN3 machine code."""

import re
import tempfile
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
