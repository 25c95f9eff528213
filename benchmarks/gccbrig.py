"""Runs HSAIL through GCC's BRIG front end, on one thread."""

import ctypes
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np

COMPILER = "gccbrig-11"
_GROUP_BYTES = 1 << 16
_LAUNCH_WORDS = 14  # the dispatch packet's address comes first, and the arguments' last


def build(text):
    with tempfile.TemporaryDirectory() as folder:
        source, brig, library = (Path(folder, name) for name in ("k.hsail", "k.brig", "k.so"))
        source.write_text(text)
        subprocess.run(["HSAILasm", source, "-o", brig], check=True)
        flags = ["-O3", "-fPIC", "-shared", brig, "-lhsail-rt", "-lm", "-o", library]
        subprocess.run([COMPILER, *flags], check=True)
        return ctypes.CDLL(str(library))


def launch(kernel, grid, block, *args):
    """Arrays must come before integers."""
    grid, block = ((*sizes, 1, 1)[:3] for sizes in (grid, block))
    values = b"".join(
        struct.pack("<Q", x.ctypes.data) if isinstance(x, np.ndarray) else struct.pack("<i", x)
        for x in args
    )
    arguments, group = ctypes.create_string_buffer(values, 256), np.zeros(_GROUP_BYTES, np.uint8)
    sizes = (*block, *np.multiply(grid, block), 0, _GROUP_BYTES, 0, ctypes.addressof(arguments))
    packet = ctypes.create_string_buffer(struct.pack("<HH3H2x5I2Q16x", 0, 3, *sizes))
    words = (ctypes.c_uint64 * _LAUNCH_WORDS)(ctypes.addressof(packet))
    words[-1] = ctypes.addressof(arguments)
    kernel(words, ctypes.c_void_p(group.ctypes.data), 0)
