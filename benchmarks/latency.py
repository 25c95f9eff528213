"""What a native program pays for running under `softwarp run`."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from scaling import best_time

RUN = [sys.executable, "-m", "softwarp", "run", "--"]


def main(program: Path) -> None:
    source = Path(__file__).with_suffix(".cu")
    subprocess.run([*RUN, "nvcc", "-O2", source, "-o", program], check=True)
    ours, numpy = (
        best_time(partial(subprocess.run, command, check=True))
        for command in ([*RUN, program], [sys.executable, "-c", "import numpy"])
    )
    print(f"a small program: {ours:.3f} s, {ours / numpy:.1f}x `import numpy`", flush=True)
    subprocess.run([*RUN, program, "calls"], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "latency"))
