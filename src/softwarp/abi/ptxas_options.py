"""The options of ptxas that change what a kernel does. They travel in a comment after the PTX."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_MARK = "\n// softwarp: ptxas "


class PtxasOptions(NamedTuple):
    max_registers: int | None = None
    fuses: bool = True  # a multiplication with an addition

    @staticmethod
    def among(words: Iterable[str]) -> "PtxasOptions":
        """The flags of ptxas, nvcc, NVRTC and nvJitLink spell them alike."""
        flags = " ".join(words)
        limits = re.findall(r"-maxrregcount[= ]+(\d{1,4})\b", flags)
        fusing = re.findall(r"-fmad[= ]+(\w+)", flags)
        return PtxasOptions(int(limits[-1]) if limits else None, fusing[-1:] != ["false"])

    @staticmethod
    def after(ptx: str) -> "PtxasOptions":
        return PtxasOptions.among(ptx.partition(_MARK)[2:])

    @property
    def flags(self) -> list[str]:
        limit = [f"--maxrregcount={self.max_registers}"] if self.max_registers else []
        return limit if self.fuses else [*limit, "--fmad=false"]

    @property
    def comment(self) -> bytes:
        return f"{_MARK}{' '.join(self.flags)}\n".encode() if self.flags else b""
