import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import oracles, ptx

import softwarp as sw

SAXPY = Path(__file__).parents[1] / "examples/saxpy.ptx"
ECHO = """
.visible .entry echo(.param .u64 out, .param {} value{}) {{
    .reg .b64 %out, %at; .reg .b32 %t, %byte;
    mov.u32 %t, %tid.x; mov.u64 %at, value; mad.wide.u32 %at, %t, 1, %at; ld.param.u8 %byte, [%at];
    ld.param.u64 %out, [out]; mad.wide.u32 %out, %t, 1, %out; st.global.u8 [%out], %byte;
}}"""
RECORD = np.array((1, 2.5), np.dtype("u1,f8", align=True))[()]


@pytest.fixture
def saxpy():
    return sw.load(SAXPY)["saxpy"]


def echo(type_, value, size):
    """The bytes that a kernel sees."""
    type_, bracket, extent = type_.partition("[")
    out = np.zeros(size, np.uint8)
    sw.load((ptx.HEADER + ECHO.format(type_, bracket + extent)).encode())["echo"][1, size](
        out, value
    )
    return out.tobytes()


def test_both_spellings(saxpy):
    x, y = sw.to_device(np.arange(100, dtype=np.float32)), sw.zeros(100, np.float32)
    saxpy.launch(2, (64,), 100, 2, x, y)
    saxpy[[2, 1, 1], np.int64(64)](np.int32(100), np.float32(0.5), x, y)
    np.testing.assert_array_equal(y.get(), 2.5 * np.arange(100))


@pytest.mark.parametrize(
    ("type_", "value", "expected"),
    [
        (".u32", -2, np.int32(-2)),
        (".s8", 200, np.uint8(200)),
        (".u64", 2**64 - 1, np.uint64(2**64 - 1)),
        (".u8", True, np.uint8(1)),
        (".f32", 3, np.float32(3)),
        (".f64", 0.1, np.float64(0.1)),
        (".b32", 3, np.int32(3)),
        (".b32", 3.0, np.float32(3)),
        (".b8[2]", np.float16(1.5), np.float16(1.5)),
        (".align 8 .b8[16]", RECORD, RECORD),
    ],
)
def test_argument_bytes(type_, value, expected):
    assert echo(type_, value, expected.nbytes) == expected.tobytes()


@pytest.mark.parametrize(
    ("type_", "value", "cause"),
    [
        (".u32", 2**32, "does not fit in 32 bits"),
        (".u32", 1.0, "is a float"),
        (".f32", 1e300, "too large"),
        (".f32", np.float64(1), "of 4 bytes, and this float64 has 8"),
        (".u32", np.zeros(3), "cannot hold the address"),
        (".f64", np.zeros(3), "cannot hold the address"),
        (".u64", [1, 2], "not list"),
        (".u64", None, "not NoneType"),
        (".u64", np.array([None]), "dtype object"),
        (".b8[16]", 0, "record of 16 bytes"),
    ],
)
def test_wrong_argument(type_, value, cause):
    with pytest.raises(sw.LaunchError, match=f"argument 2 of `echo` .*{cause}"):
        echo(type_, value, 1)


@pytest.mark.parametrize(
    ("grid", "block", "options", "cause"),
    [
        (0, 1, {}, "grid's x size is 0"),
        ((1, 65536), 1, {}, "grid's y size is 65,536"),
        (1, 1025, {}, "block's x size"),
        (1, (64, 32), {}, "2,048 threads"),
        (1, (1, 1, 1, 1), {}, "one to three"),
        (1.0, 1, {}, "takes integers"),
        (1, 1, {"shared": 200_000}, "200,000 of dynamic"),
        (1, 1, {"shared": -1}, "-1 of dynamic"),
        (1, 1, {"timeout": 0}, "positive number"),
    ],
)
def test_wrong_shape_runs_nothing(saxpy, grid, block, options, cause):
    y = np.ones(1, np.float32)
    with pytest.raises(sw.LaunchError, match=cause):
        saxpy.launch(grid, block, 1, 1.0, y, y, **options)
    assert y[0] == 1


def test_wrong_argument_count(saxpy):
    with pytest.raises(
        sw.LaunchError, match=r"takes 4 arguments \(.u32, .f32, .u64, .u64\), not 1"
    ):
        saxpy[1, 1](1)


def test_launch_bounds():
    text = ".entry most() .maxntid 8, 8 { ret; } .entry exactly() .reqntid 32, 2 { ret; }"
    module = sw.load((ptx.HEADER + text).encode())
    module["most"][1, 64]()
    module["exactly"][1, (32, 2)]()
    with pytest.raises(sw.LaunchError, match="launch bound allows 64"):
        module["most"][1, 65]()
    with pytest.raises(sw.LaunchError, match=r"requires \[32, 2, 1\]"):
        module["exactly"][1, 64]()


def test_a_grid_whose_thread_indices_wrap_in_32_bits():
    body = """
        mov.u32 %r0, %ctaid.x; setp.ne.u32 %p0, %r0, 4194305; @%p0 exit;
        mov.u32 %out, %t; mov.u32 %t, %tid.x;
    """
    results = np.zeros(1024, np.uint32)
    ptx.load(body).launch(2**22 + 2, 1024, results, 0)
    np.testing.assert_array_equal(results, 1024 + np.arange(1024))


def test_numpy_arrays_that_are_strided_or_overlap(saxpy):
    whole = np.arange(8, dtype=np.float32)
    saxpy[1, 4](4, 10.0, np.ones(4, np.float32), whole[::2])
    assert whole.tolist() == [10, 1, 12, 3, 14, 5, 16, 7]
    saxpy[1, 1](1, 1.0, whole[1:], whole[:4])
    assert whole.tolist() == [11, 1, 12, 3, 14, 5, 16, 7]
    with pytest.raises(sw.LaunchError, match="overlaps"):
        saxpy[1, 1](1, 1.0, whole[::2], whole)


def test_a_read_only_array_can_be_read_but_a_write_is_not_lost_silently(saxpy):
    x, y = np.broadcast_to(np.float32(2), 4), np.zeros(4, np.float32)
    saxpy[1, 4](4, 1.0, x, y)
    assert y.tolist() == [2] * 4
    with pytest.raises(sw.LaunchError, match="read-only"):
        saxpy[1, 4](4, 1.0, y, x)


def test_names():
    module = sw.load(
        oracles.nvrtc("""
        __device__ __noinline__ int helper(int x) { return x * x; }
        namespace outer { __global__ void fill(int *out) { *out = helper(*out); } }
        template <int N> __global__ void scale(int *out) { *out *= N; }
        template __global__ void scale<2>(int *);
        template __global__ void scale<3>(int *);
        """)
    )
    out = np.array([5], np.int32)
    for name in ("fill", "outer::fill", "scale<2>", "void scale<3>(int *)"):
        module[name][1, 1](out)
    assert out[0] == 5**4 * 6
    assert module["fill"].name == "_ZN5outer4fillEPi" in module.kernels
    assert "fill" in module and "helper" not in module
    for name, cause in [
        ("scale", "ambiguous"),
        ("helper", "device function"),
        ("fil", "nearest is `outer::fill"),
    ]:
        with pytest.raises(sw.LaunchError, match=cause):
            module[name]


def test_each_module_has_variables_of_its_own_that_last():
    text = ptx.kernel_text("atom.global.add.u32 %out, [count], 1;", ".global .u32 count = 5;")
    first, second = (sw.load((ptx.HEADER + text).encode())["test"] for _ in range(2))
    seen, out = [], np.zeros(1, np.uint32)
    for kernel in (first, first, second):
        kernel[1, 1](out, 0)
        seen.append(out[0])
    assert seen == [5, 6, 5]


def test_launches_from_several_threads(saxpy):
    def accumulate(a):
        x, y = sw.to_device(np.ones(1000, np.float32)), sw.zeros(1000, np.float32)
        for _ in range(200):
            saxpy[32, 32 + a % 3](1000, a, x, y)
        with pytest.raises(sw.KernelFault):
            saxpy[1, 32](1, a, 0, 0)
        return set(y.get())

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(accumulate, range(6))) == [{200 * a} for a in range(6)]


def test_one_thread_runs_blocks_and_lanes_in_order():
    script = (
        'print((run("atom.global.add.u32 %out, [%data], 1;", grid=300) == np.arange(9600)).all())'
    )
    assert ptx.python(script, SOFTWARP_THREADS="1") == "True\n"


def test_a_forked_child_can_compile_and_launch():
    script = """
        import os
        run("mov.u32 %out, 1;")
        if os.fork() == 0:
            os._exit(int(run("mov.u32 %out, 41;")[0]))
        print(os.waitstatus_to_exitcode(os.wait()[1]), run("mov.u32 %out, 42;")[0])
    """
    assert ptx.python(script, PYTHONWARNINGS="ignore:This process") == "41 42\n"


def test_the_users_process_never_imports_llvm():
    script = 'import sys; run("mov.u32 %out, 43;"); print("llvmlite" in sys.modules)'
    assert ptx.python(script) == "False\n"


@pytest.mark.parametrize(
    "name", ["THREADS", "MEMORY", "CACHE_SIZE", "DEVICE", "DISABLE", "CPU", "PRINT_AFTER"]
)
def test_a_bad_setting_is_named(name):
    script = """
        try:
            run("")
        except sw.SettingsError as error:
            print(error)
    """
    output = ptx.python(script, **{f"SOFTWARP_{name}": "lots"})
    assert f"SOFTWARP_{name}" in output and "'lots'" in output


def test_the_demo_runs():
    assert "matches NumPy" in ptx.python(
        f"import runpy; runpy.run_path({os.fspath(SAXPY.with_name('demo.py'))!r})"
    )
