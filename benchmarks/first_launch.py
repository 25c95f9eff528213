"""From a module's text to the end of its first launch, on small inputs, beside the OpenCL peers."""

import os
import statistics
import tempfile
import time
import warnings
from pathlib import Path

from compare import opencl_peers
from scaling import best_time
from suite import CASES, WORKLOADS, ptx_of

import softwarp as sw

SCALE, LAUNCHES = 1e-4, 1000
EMPTY = b".version 8.0 .target sm_80 .address_size 64 .entry nothing() { ret; }"
BODY = "mad.lo.u32 %r, %r, %t, {0}; xor.b32 %t, %t, %r; setp.lt.u32 %p, %r, {0}; @%p bra l{0};"


def first_launches(folder: Path) -> None:
    peers, times = opencl_peers(len(os.sched_getaffinity(0))), {}
    for case in CASES:
        launch, ptx = case.make(SCALE), ptx_of(WORKLOADS / f"{case.name}.cu")
        for cache in ("a cold cache", "a warm cache"):
            start = time.perf_counter()
            sw.load(ptx)[case.name].launch(launch.grid, launch.block, *launch.args)
            times.setdefault(f"softwarp, {cache}", []).append(time.perf_counter() - start)
        for name, peer in peers.items():
            # They have caches too, so the source must be new to them.
            source = (WORKLOADS / f"{case.name}.cl").read_text()
            (folder / f"{case.name}.cl").write_text(
                f"{source} constant int _{os.urandom(8).hex()} = 1;"
            )
            start = time.perf_counter()
            peer(folder / case.name, launch).start()
            times.setdefault(name, []).append(time.perf_counter() - start)
    for name, seconds in times.items():
        print(f"the median first launch, {name}: {1e3 * statistics.median(seconds):.1f} ms")


def empty_launches() -> None:
    launch = sw.load(EMPTY)["nothing"][1, 1]
    seconds = best_time(lambda: [launch() for _ in range(LAUNCHES)], 20)
    print(f"an empty launch from Python: {seconds / LAUNCHES * 1e6:.1f} us")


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


def compile_times() -> None:
    """With branches and stores."""
    for count in (500, 5000, 50_000):
        body = "".join(f"{BODY.format(i)} st.global.u32 [%d], %r; l{i}:" for i in range(count // 5))
        text = EMPTY.decode().replace("() { ret; }", "(.param .u64 x) {")
        text += """.reg .u32 %r, %t; .reg .u64 %d; .reg .pred %p; mov.u32 %t, %tid.x; mov.u32 %r, 1;
            ld.param.u64 %d, [x]; mad.wide.u32 %d, %t, 4, %d;"""
        start = time.perf_counter()
        sw.load(f"{text} {body} ret; }}".encode())["nothing"][65, 256](sw.zeros(256))
        print(f"{count:,} instructions: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {
            "SOFTWARP_CACHE": scratch,
            "POCL_CACHE_DIR": scratch,
            "PYOPENCL_NO_CACHE": "1",
        }
        os.environ["SOFTWARP_TIER"] = "auto"
        first_launches(Path(scratch))
        os.environ["SOFTWARP_TIER"] = "compiled"
        empty_launches()
        empty_launches_of_peers()
        compile_times()
