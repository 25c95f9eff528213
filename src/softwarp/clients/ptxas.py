"""For Triton and XLA: a `ptxas` whose "cubin" is the PTX itself."""

import os
import sys
from pathlib import Path

from softwarp.abi.ptxas_options import PtxasOptions
from softwarp.standins.cuda.gpus import CUDA_RELEASE


def main(stand_ins: str) -> None:
    words = sys.argv[1:]
    if "--version" in words or "-V" in words:
        print("ptxas: softwarp's stand-in")
        print(f"Cuda compilation tools, release {CUDA_RELEASE}, V{CUDA_RELEASE}.0")
        return
    output = words[words.index("-o") + 1] if "-o" in words[:-1] else None
    sources = [word for word in words if word != output and os.path.isfile(word)]
    if len(sources) != 1 or not output:
        sys.exit("softwarp: this stand-in for ptxas takes one file of PTX and -o")
    content = Path(sources[0]).read_bytes() + PtxasOptions.among(words).comment
    Path(output).write_bytes(content + b"\0")  # the driver is not told its length
