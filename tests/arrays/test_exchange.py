import gc
import sys
import types

import numpy as np
import pytest
from support import running

import softwarp as sw

HOST = np.arange(100_000, dtype="f4").reshape(100, 1000)


@pytest.mark.parametrize("take", [np.asarray, np.from_dlpack])
def test_numpy_shares_the_memory_and_keeps_it_alive(take):
    array = sw.to_device(HOST)[::-2, 3:].T
    shared = take(array)
    assert shared.ctypes.data == array.ptr
    back = sw.from_dlpack(shared, copy=False)
    assert (back.ptr, back.strides) == (array.ptr, array.strides)
    del array, back
    gc.collect()
    sw.zeros(HOST.shape, "f4")
    np.testing.assert_array_equal(shared, HOST[::-2, 3:].T)


def test_the_hosts_memory_is_copied():
    np.testing.assert_array_equal(sw.from_dlpack(HOST.T).get(), HOST.T)
    with pytest.raises(sw.ArrayError, match="needs a copy"):
        sw.from_dlpack(HOST, copy=False)


def test_a_broadcast_stays_read_only():
    assert not np.from_dlpack(sw.zeros(3).broadcast_to((2, 3))).flags.writeable


def test_the_cuda_array_interface():
    array = sw.to_device(HOST)[1:, ::-5]
    lender = types.SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__)
    assert lender.__cuda_array_interface__["strides"] == (4000, -20)
    np.testing.assert_array_equal(sw.asarray(lender).get(), HOST[1:, ::-5])
    lender.__cuda_array_interface__["data"] = (HOST.ctypes.data, False)
    with pytest.raises(sw.ArrayError, match="not on the device"):
        sw.asarray(lender)


def test_operations_run_through_the_driver_and_devices_do_not_mix():
    script = """
import numpy as np, softwarp as sw
x = sw.device("cuda").to_device(np.arange(6).reshape(2, 3))
print((x[:, ::-1] * 2).sum(axis=0).get(), x.__dlpack_device__(), sw.device("cuda").from_dlpack(x).ptr == x.ptr)
try:
    x + sw.zeros(3)
except ValueError as error:
    print(error)"""
    assert running.run(sys.executable, "-c", script).stdout.splitlines() == [
        "[14 10  6] (2, 0) True",
        "the arrays are on two devices, 'cpu' and 'cuda'",
    ]


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["float32", "bfloat16", "int16", "bool", "float8_e5m2"])
def test_pytorch(name):
    import torch

    tensor = torch.arange(12).reshape(3, 4).to(getattr(torch, name))
    array = sw.from_dlpack(tensor.T)
    assert array.dtype.name == name
    shared = torch.from_dlpack(array[::2])
    assert shared.data_ptr() == array.ptr == sw.from_dlpack(shared).ptr
    del array
    gc.collect()
    assert shared.float().tolist() == tensor.T[::2].float().tolist()
