"""Times the debugger: reaching the last of a million threads, a step, and a kernel left alone."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = """#include <time.h>
__global__ void add(const float *a, const float *b, float *c) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    c[i] = a[i] + b[i];
}
__global__ void loop(float *c) {
    for (int i = 0; i < 1000; i++)
        c[threadIdx.x] += i;
}
int main(int count, char **) {
    float *x;
    cudaMalloc(&x, 12 << 20), cudaMemset(x, 0, 12 << 20);
    add<<<4096, 256>>>(x, x + (1 << 20), x + (2 << 20));
    loop<<<1, 256>>>(x);
    timespec began, ended;
    for (int i = 0; i < 3000 * (count > 1); i++) {
        if (i == 2000)
            clock_gettime(CLOCK_MONOTONIC, &began);
        add<<<4096, 256>>>(x, x + (1 << 20), x + (2 << 20)), cudaDeviceSynchronize();
    }
    clock_gettime(CLOCK_MONOTONIC, &ended);
    printf("%f ms\\n", ended.tv_sec - began.tv_sec + 1e-9 * (ended.tv_nsec - began.tv_nsec));
}
"""
STEPS, REPEATS = 200, 3


def softwarp(*words: str) -> str:
    command = [sys.executable, "-m", "softwarp", *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def best(source: str, *commands: str) -> float:
    """The seconds of the whole command, with a warm cache."""
    times = []
    for _ in range(1 + REPEATS):
        began = time.perf_counter()
        softwarp("debug", "--batch", *(word for each in commands for word in ("-ex", each)), source)
        times.append(time.perf_counter() - began)
    return min(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = f"{folder}/add.cu"
        Path(source).write_text(SOURCE)
        print(f"the last thread: {best(source, f'break 4 if i == {2**20 - 1}', 'run'):.2f} s")
        start = ("break 8", "run", "delete")
        more = best(source, *start, *["next"] * STEPS) - best(source, *start)
        print(f"a step: {1e3 * more / STEPS:.1f} ms")
        for words in (["run"], ["run", "-G"], ["debug", "--batch", "-ex", "run"]):
            (launch,) = re.findall(r"([\d.]+) ms", softwarp(*words, source, "--", "long"))
            print(
                f"a launch with no breakpoint, under {' '.join(words[:2])}: {float(launch):.2f} ms"
            )


if __name__ == "__main__":
    main()
