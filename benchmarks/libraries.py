"""Times the stand-ins for cuBLAS and cuFFT against NumPy, and a tiny call from C."""

import argparse
import ctypes
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

TINY = r"""
#include <chrono>
#include <cstdio>
#include <cublas_v2.h>
template <class F> void report(const char *name, F call) {
    double best = 1e9;
    for (int round = 0; round < 20; round++) {
        auto began = std::chrono::steady_clock::now();
        for (int i = 0; i < 1000; i++) call();
        cudaDeviceSynchronize();
        std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - began;
        best = std::min(best, taken.count());
    }
    printf("%-32s %8.1f us\n", name, best);
}
int main() {
    cublasHandle_t h;
    float *x, one = 1, dot;
    cublasCreate(&h), cudaMalloc(&x, 4096), cudaMemset(x, 0, 4096);
    auto N = CUBLAS_OP_N;
    report("SGEMM of 4", [&] { cublasSgemm(h, N, N, 4, 4, 4, &one, x, 4, x, 4, &one, x + 16, 4); });
    auto R = CUDA_R_32F;
    report("GemmEx of 4", [&] {
        cublasGemmEx(h, N, N, 4, 4, 4, &one, x, R, 4, x, R, 4, &one, x + 16, R, 4,
                     CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    });
    report("SAXPY of 4", [&] { cublasSaxpy(h, 4, &one, x, 1, x + 16, 1); });
    report("SDOT of 4, to the host", [&] { cublasSdot(h, 4, x, 1, x, 1, &dot); });
}
"""
SIDE, POINTS, ROUNDS = 2048, (2**20, 10**6), 9
TRANSFORMS = {"C2C": (0x29, "c8"), "Z2Z": (0x69, "c16"), "R2C": (0x2A, "f4"), "D2Z": (0x6A, "f8")}


def call(library: str, name: str, *args: object) -> None:
    words = (ctypes.c_void_p(a.ctypes.data) if isinstance(a, np.ndarray) else a for a in args)
    if status := ctypes.CDLL(f"lib{library}.so")[name](*words):
        raise RuntimeError(f"{name} gave {status}")


def on_device(array: np.ndarray) -> ctypes.c_void_p:
    address, size = ctypes.c_void_p(), ctypes.c_size_t(array.nbytes)
    call("cudart", "cudaMalloc", ctypes.byref(address), size)
    call("cudart", "cudaMemcpy", address, array, size, 1)
    return address


def compare(name: str, ours: Callable[[], object], numpys: Callable[[], object]) -> None:
    """They take turns, with a pause in which the other's threads stop spinning."""
    best = [np.inf, np.inf]
    for _ in range(ROUNDS):
        for i, run in enumerate((ours, numpys)):
            time.sleep(0.15)
            began = time.perf_counter()
            run()
            call("cudart", "cudaDeviceSynchronize")
            best[i] = min(best[i], 1000 * (time.perf_counter() - began))
    print(f"{name:32} {best[0]:8.1f} ms, NumPy {best[1]:6.1f} ms: {best[0] / best[1]:.2f}x")


def time_product(letter: str, dtype: str) -> None:
    handle, a = ctypes.c_void_p(), np.random.default_rng(0).random((SIDE, SIDE), "f4")
    call("cublas", "cublasCreate_v2", ctypes.byref(handle))
    x, y, z = (on_device(a.astype(dtype)) for _ in range(3))
    one, zero, other, out = np.ones(1, dtype), np.zeros(1, dtype), a.copy(), a.copy()
    name = {"S": "cublasSgemm_v2", "H": "cublasHgemm"}[letter]
    args = handle, 0, 0, SIDE, SIDE, SIDE, one, x, SIDE, y, SIDE, zero, z, SIDE
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    compare(
        f"{letter}GEMM of {SIDE}",
        lambda: call("cublas", name, *args),
        lambda: np.matmul(a, other, out=out),
    )
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    print(f"{'':32} peak memory grew by {grown / 1024:.0f} MiB")


def time_transform(kind: str, points: int) -> None:
    (code, dtype), plan = TRANSFORMS[kind], ctypes.c_int()
    x = np.random.default_rng(0).random(points).astype(dtype)
    source, target = on_device(x), on_device(np.zeros(points, "c16"))
    call("cufft", "cufftPlan1d", ctypes.byref(plan), points, code, 1)
    compare(
        f"{kind} of {points:,}",
        lambda: call("cufft", f"cufftExec{kind}", plan, source, target, -1),
        lambda: np.fft.fft(x) if x.dtype.kind == "c" else np.fft.rfft(x),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    if parser.parse_args().inside:
        time_product("S", "f4")
        time_product("H", "f2")
        for kind in TRANSFORMS:
            for points in POINTS:
                time_transform(kind, points)
        return
    run = [sys.executable, "-m", "softwarp", "run"]
    subprocess.run([*run, "--", sys.executable, __file__, "--inside"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "tiny.cu")).write_text(TINY)
        subprocess.run([*run, "-lcublas", source], check=True)


if __name__ == "__main__":
    main()
