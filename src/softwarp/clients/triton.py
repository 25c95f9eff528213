"""For Triton: a `ptxas` whose "cubin" is the PTX itself, and the package of its plug-in."""

import sys
from pathlib import Path

from softwarp.abi.ptxas_options import PtxasOptions
from softwarp.standins.cuda.gpus import CUDA_RELEASE


def plugin_files(bootstrap: str) -> dict[str, str]:
    """Triton finds back ends by their entry points."""
    metadata = "softwarp_triton-1.dist-info"
    return {
        f"{metadata}/METADATA": "Metadata-Version: 2.1\nName: softwarp-triton\nVersion: 1\n",
        f"{metadata}/entry_points.txt": "[triton.backends]\nsoftwarp = softwarp_triton\n",
        "softwarp_triton/__init__.py": bootstrap,
        "softwarp_triton/compiler.py": "from softwarp.clients.triton_plugin import Compiler\n",
        "softwarp_triton/driver.py": "from softwarp.clients.triton_plugin import Driver\n",
    }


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
