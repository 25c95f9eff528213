"""Users' own kernels on PyTorch's tensors. It needs `softwarp run`."""

import subprocess
import sys

import pytest
import torch
import triton
import triton.language as tl
from torch.utils.cpp_extension import load_inline


def tuned(*configurations):
    @triton.autotune([triton.Config(each) for each in configurations], key=[])
    @triton.jit
    def add(x, AMOUNT: tl.constexpr, SIZE: tl.constexpr):
        tl.static_assert(SIZE < 99)
        places = x + tl.arange(0, SIZE)
        tl.store(places, tl.load(places) + AMOUNT)

    return add


@pytest.mark.parametrize("choice", ["first", "all"])
def test_autotuning(choice, monkeypatch, capfd):
    monkeypatch.setenv("SOFTWARP_AUTOTUNE", choice)
    x = torch.zeros(8, device="cuda")
    tuned({"AMOUNT": 5, "SIZE": 128}, {"AMOUNT": 1, "SIZE": 8}, {"AMOUNT": 2, "SIZE": 8})[(1,)](x)
    assert x.tolist() == [1] * 8
    assert ("`add` gives another `x` with AMOUNT: 2" in capfd.readouterr().err) == (choice == "all")


def test_triton_refuses_a_tensor_on_the_cpu():
    with pytest.raises(ValueError, match="cannot be accessed"):
        tuned({"AMOUNT": 1, "SIZE": 8})[(1,)](torch.zeros(8))


def test_an_extension():
    source = """
        #include <ATen/ATen.h>
        #include <ATen/cuda/CUDAContext.h>
        __global__ void square(float *x) { x[threadIdx.x] *= x[threadIdx.x]; }
        at::Tensor squared(at::Tensor x) {
            auto copy = x.clone();
            square<<<1, x.numel(), 0, at::cuda::getCurrentCUDAStream()>>>(copy.data_ptr<float>());
            return copy + 1;
        }"""
    binding = """
        #include <torch/library.h>
        at::Tensor squared(at::Tensor);
        TORCH_LIBRARY(example, m) { m.def("squared", squared); }"""
    load_inline("example", binding, source, is_python_module=False, no_implicit_headers=True)
    assert torch.ops.example.squared(torch.arange(4.0, device="cuda")).tolist() == [1, 2, 5, 10]


def test_an_extension_that_setuptools_builds(tmp_path):
    (tmp_path / "filling.cu").write_text("""
        #include <torch/library.h>
        #include <ATen/core/Tensor.h>
        __global__ void count(int *x) { x[threadIdx.x] = threadIdx.x; }
        TORCH_LIBRARY(filling, m) {
            m.def("count", [](at::Tensor x) { count<<<1, x.numel()>>>(x.data_ptr<int>()); });
        }""")
    (tmp_path / "setup.py").write_text(
        "import setuptools, torch.utils.cpp_extension as e\n"
        "setuptools.setup(name='filling', ext_modules=[e.CUDAExtension('filling', ['filling.cu'])],"
        " cmdclass={'build_ext': e.BuildExtension})"
    )
    subprocess.run([sys.executable, "setup.py", "build_ext", "--inplace"], cwd=tmp_path, check=True)
    torch.ops.load_library(str(*tmp_path.glob("*.so")))
    x = torch.zeros(5, dtype=torch.int32, device="cuda")
    torch.ops.filling.count(x)
    assert x.tolist() == [0, 1, 2, 3, 4]
