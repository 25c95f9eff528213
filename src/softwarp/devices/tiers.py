"""A kernel's code in memory: bytecode for the interpreter, or a shared object."""

import ctypes
import math
import struct
import weakref
from functools import cache

from softwarp.abi.kernels import ENTRY_SYMBOL, MAX_LANES, Launch, align_up
from softwarp.abi.protocol import CodeManifest
from softwarp.abi.requests import ENGINES, INTERPRETER, Compile, Encode
from softwarp.devices.backend import Triple
from softwarp.host import libc
from softwarp.host.word_functions import WordFunctions
from softwarp.loading.binary import own_library

_VECTOR_ALIGN = 64
_CODE_WORDS = struct.Struct(f"<{Launch.STATIC_SHARED}Q")


@cache
def _interpreter() -> int:
    return WordFunctions(own_library(INTERPRETER)).address_of("interpret")


@cache
def engines() -> int:
    """The address of their `struct engines`."""
    return WordFunctions(own_library(ENGINES)).address_of("engines")


class Loaded:
    def __init__(self, build: Compile | Encode, manifest: CodeManifest, content: bytes) -> None:
        self.build, self.manifest, self._size = build, manifest, len(content)
        if isinstance(build, Encode):
            start = align_up(libc.lasting_zeros(self, len(content) + _VECTOR_ALIGN), _VECTOR_ALIGN)
            self.entry, self._program = (
                _interpreter(),
                ctypes.memmove(start, content, len(content)),
            )
        else:
            library = libc.load_library(content)
            weakref.finalize(self, libc.unload_library, library).atexit = False
            self.entry = ctypes.cast(library[ENTRY_SYMBOL], ctypes.c_void_p).value or 0
            self._program = 0

    def words(self, block: Triple, contest: int = 0) -> bytes:
        """Those of `Launch` that belong to the code."""
        manifest, lanes = self.manifest, self.manifest["lanes"]
        warps = manifest["warps"] or -(-math.prod(block) // lanes)
        stacks = (MAX_LANES if contest else lanes) * (warps if manifest["has_own_stacks"] else 1)
        words = {
            Launch.ENTRY: self.entry,
            Launch.PROGRAM: self._program,
            Launch.SCHEDULING: manifest["scheduling"],
            Launch.WARPS: warps,
            Launch.LANES: lanes,
            Launch.FULL_MASK: manifest["full_mask"],
            Launch.STACK_SIZE: manifest["stack_size"],
            Launch.SCRATCH_SIZE: manifest["stack_size"] * stacks,
            Launch.FRAME_SIZE: manifest["frame_size"],
            Launch.CONTEST: contest,
        }
        return _CODE_WORDS.pack(*(words[word] for word in sorted(words)))

    def distances(self, trace: list[int]) -> list[int]:
        """From the start, of those addresses that are in this code."""
        if self._program:
            return [a - self._program for a in trace if 0 <= a - self._program < self._size]
        return [a - self.entry for a in trace if abs(a - self.entry) < self._size]
