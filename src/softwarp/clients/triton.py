"""For Triton: a `ptxas` whose "cubin" is the PTX itself."""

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
    sources = [word for word in words if word.endswith(".ptx")]
    if len(sources) != 1 or "-o" not in words[:-1]:
        sys.exit("softwarp: this stand-in for ptxas takes one .ptx file and -o")
    content = Path(sources[0]).read_bytes() + PtxasOptions.among(words).comment
    Path(words[words.index("-o") + 1]).write_bytes(content)
