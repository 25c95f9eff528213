"""What a native program pays for running under `softwarp run`."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from scaling import best_time

RUN = [sys.executable, "-m", "softwarp", "run", "--"]
LAUNCHES = 1000


def empty_launches_of_peers() -> None:
    import pyopencl as cl

    try:
        platforms = cl.get_platforms()
    except cl.Error:
        return
    for platform in platforms:
        context = cl.Context(platform.get_devices())
        queue, times = cl.CommandQueue(context), []
        kernel = cl.Kernel(cl.Program(context, "kernel void nothing() {}").build(), "nothing")
        for _ in range(20):
            start = time.perf_counter()
            for _ in range(LAUNCHES):
                cl.enqueue_nd_range_kernel(queue, kernel, (1,), (1,))
                queue.finish()
            times.append(time.perf_counter() - start)
        print(f"an empty launch on {platform.name}: {min(times) / LAUNCHES * 1e6:.1f} us")


def main(program: Path) -> None:
    source = Path(__file__).with_suffix(".cu")
    subprocess.run([*RUN, "nvcc", "-O2", source, "-o", program], check=True)
    ours, numpy = (
        best_time(partial(subprocess.run, command, check=True))
        for command in ([*RUN, program], [sys.executable, "-c", "import numpy"])
    )
    print(f"a small program: {ours:.3f} s, {ours / numpy:.1f}x `import numpy`", flush=True)
    subprocess.run([*RUN, program, "calls"], check=True)
    empty_launches_of_peers()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "latency"))
