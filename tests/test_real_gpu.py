"""`sw.device("cuda")`, against a stand-in for the driver. The conformance cases test a real one."""

from pathlib import Path

import pytest
from support import oracles, ptx

PRELUDE = """
TEXT = HEADER + ".global .s32 count; .entry echo(.param .u64 out, .param .u32 n) { .reg .pred p; istypep.texref p, 0; }"
def attempt(action):
    try:
        action()
    except sw.Error as error:
        print(type(error).__name__, error)
"""


@pytest.fixture(scope="module")
def with_driver(tmp_path_factory):
    folder, headers = (
        tmp_path_factory.mktemp("driver"),
        oracles.from_cuda_wheel("include/cuda.h").parent,
    )
    source = Path(__file__).parent / "support/fake_driver.cpp"
    oracles.run(
        [
            oracles.program("g++"),
            "-shared",
            "-fPIC",
            f"-I{headers}",
            source,
            "-o",
            folder / "libcuda.so.1",
        ]
    )

    def run(*lines, **settings):
        script = PRELUDE + "\n".join(lines)
        return ptx.python(
            script, LD_LIBRARY_PATH=str(folder), SOFTWARP_DEVICE="cuda", **settings
        ).splitlines()

    return run


def test_the_interface_reaches_the_driver(with_driver):
    assert with_driver(
        "print(sw.device().description, sw.zeros(3, 'u1').get(), sw.to_device([1.5]).get())",
        "module, out = sw.load([HEADER.encode(), TEXT.encode('utf-16')]), np.zeros(8, 'u4')",
        "module['echo'].launch((2, 3), (4, 5, 6), out, 9, shared=70000)",
        "print(*out, module.variable('count').get())",
    ) == ["Fake GPU, driver for CUDA 12.4 [0 0 0] [1.5]", "2 3 1 4 5 6 70000 9 [42]"]


def test_errors_are_typed(with_driver):
    assert with_driver(
        "attempt(lambda: sw.load((TEXT + '// nonsense').encode()))",
        "attempt(lambda: sw.zeros(1 << 40))",
        "echo = sw.load(TEXT.encode())['echo'][1, 1]",
        "attempt(lambda: echo(sw.device('cpu').zeros(8), 0))",
        "attempt(lambda: echo(np.zeros(8), 700))",
        "attempt(lambda: sw.zeros(1))",
    ) == [
        "LoadError <bytes>: cuModuleLoadDataEx gave error 218",
        "ptxas says no",
        "OutOfMemory the GPU's memory is full (cuMemAlloc_v2)",
        "LaunchError argument 1 of `echo` is .u64, and this array is on the device 'cpu'",
        "KernelFault `echo` failed on the GPU: cuStreamQuery gave error 700",
        "DeviceError this process can no longer use the GPU, since `echo` failed",
    ]


def test_timeout(with_driver):
    (line,) = with_driver(
        "attempt(lambda: sw.load(TEXT.encode())['echo'].launch(1, 1, np.zeros(8), 600, timeout=0.01))"
    )
    assert line.startswith("KernelTimeout")


def test_no_gpu_or_no_driver(with_driver, tmp_path):
    assert with_driver("attempt(sw.device)", NO_GPU="1") == [
        "DeviceError NVIDIA's driver offers no usable GPU: cuInit gave error 100"
    ]
    (tmp_path / "libcuda.so.1").touch()
    output = ptx.python(
        PRELUDE + "attempt(lambda: sw.device('cuda'))", LD_LIBRARY_PATH=str(tmp_path)
    )
    assert output.startswith("DeviceError the device 'cuda' needs NVIDIA's driver")
