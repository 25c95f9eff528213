"""Textures and surfaces, against NumPy models of the CUDA programming guide's formulas."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from support import oracles, ptx

import softwarp as sw

FETCHES = {
    "1d": "tex1D<T>(t, p.x)",
    "2d": "tex2D<T>(t, p.x, p.y)",
    "3d": "tex3D<T>(t, p.x, p.y, p.z)",
    "a1d": "tex1DLayered<T>(t, p.x, p.w)",
    "a2d": "tex2DLayered<T>(t, p.x, p.y, p.w)",
    "cube": "texCubemap<T>(t, p.x, p.y, p.z)",
    "acube": "texCubemapLayered<T>(t, p.x, p.y, p.z, p.w)",
    "index": "tex1Dfetch<T>(t, p.x)",
    "level": "tex2DLod<T>(t, p.x, p.y, p.z)",
    "grad": "tex2DGrad<T>(t, p.x, p.y, {p.z, 0}, {0, p.w})",
    "gather": "tex2Dgather<T>(t, p.x, p.y, 1)",
}
PADDINGS = {"clamp": "edge", "wrap": "wrap", "mirror": "symmetric", "border": "constant"}
MARGIN = 32
random = np.random.default_rng(0)


@cache
def fetches(compiler):
    kernels = (
        f'extern "C" __global__ void fetch_{name}(cudaTextureObject_t t, float4 *at, T *out)'
        f" {{ float4 p = at[threadIdx.x]; out[threadIdx.x] = {call}; }}\n"
        for name, call in FETCHES.items()
    )
    source = "typedef float4 T;\n" + "".join(kernels)
    return sw.load(oracles.nvcc(source)) if compiler == "nvcc" else sw.compile(source)


def fetch(name, texture, points):
    """Each point has x, y, z and a layer."""
    at, out, ours = np.zeros((3, len(points), 4), np.float32)
    at[:, : np.shape(points)[1]] = points
    for compiler, result in (("nvcc", out), ("softwarp", ours)):
        fetches(compiler)[f"fetch_{name}"][1, len(at)](texture, at, result)
    np.testing.assert_array_equal(ours, out)
    return out


def image(*shape):
    return random.random((*shape, 4), np.float32)


def sampled(texels, points, address="clamp", linear=False):
    """The points are in texels, with x first."""
    axes = texels.ndim - 1
    padded = np.pad(texels, [(MARGIN, MARGIN)] * axes + [(0, 0)], PADDINGS[address])
    first, weights = np.divmod(points[:, axes - 1 :: -1] + MARGIN - 0.5 * linear, 1)
    weights, total = np.round(weights * 256) / 256 * linear, 0
    for corner in product((0, 1), repeat=axes):
        share = np.where(corner, weights, 1 - weights).prod(axis=1, keepdims=True)
        total = total + share * padded[tuple((first + corner).astype(int).T)]
    return total


@pytest.mark.parametrize("filter", ["nearest", "linear"])
@pytest.mark.parametrize(
    ("address", "normalized"),
    [*((mode, True) for mode in PADDINGS), ("clamp", False), ("border", False)],
)
@pytest.mark.parametrize("shape", [(5,), (3, 7), (2, 3, 5)], ids=["1d", "2d", "3d"])
def test_addressing_and_filters(shape, address, normalized, filter):
    texels, geometry = image(*shape), f"{len(shape)}d"
    points = random.uniform(-2, 3, (500, len(shape))).astype(np.float32)
    in_texels = points.astype(float) * shape[::-1]
    if not normalized:
        points = in_texels = in_texels.astype(np.float32)
    texture = sw.Texture(
        sw.to_device(texels),
        geometry,
        filter=filter,
        address=address,
        normalized_coordinates=normalized,
    )
    expected = sampled(texels, in_texels.astype(float), address, filter == "linear")
    np.testing.assert_allclose(fetch(geometry, texture, points), expected, atol=1e-6)


@pytest.mark.parametrize("geometry", ["a1d", "a2d"])
def test_layers_are_clamped_and_never_blended(geometry):
    texels = image(3, *[4] * int(geometry[1]))
    points = np.array([[1.25, 2.5, 0, layer] for layer in (0, 1, 2, 9)])
    texture = sw.Texture(sw.to_device(texels), geometry, filter="linear")
    expected = [sampled(texels[layer], points[:1], linear=True)[0] for layer in (0, 1, 2, 2)]
    np.testing.assert_allclose(fetch(geometry, texture, points), expected, atol=1e-6)


def test_cubemaps():
    texels, s, t = image(2, 6, 4, 4), 0.3, -0.8
    directions = 3 * np.array(
        [(1, -t, -s), (-1, -t, s), (s, 1, t), (s, -1, -t), (s, -t, 1), (-s, -t, -1)]
    )
    expected = texels[:, :, int((t + 1) / 2 * 4), int((s + 1) / 2 * 4)]
    np.testing.assert_array_equal(
        fetch("cube", sw.Texture(sw.to_device(texels[0]), "cube"), directions), expected[0]
    )
    layered = np.column_stack([directions, np.ones(6)])
    np.testing.assert_array_equal(
        fetch("acube", sw.Texture(sw.to_device(texels), "acube"), layered), expected[1]
    )


def test_mipmaps():
    levels = [sw.to_device(np.full((8 >> i, 8 >> i, 4), 10 * i, np.float32)) for i in range(4)]
    nearest, linear = (
        sw.Texture(levels, "2d", mipmap_filter=f, normalized_coordinates=True)
        for f in ("nearest", "linear")
    )
    points = [(0.5, 0.5, level) for level in (-1, 0.25, 1.75, 9)]
    assert fetch("level", nearest, points)[:, 0].tolist() == [0, 0, 20, 30]
    assert fetch("level", linear, points)[:, 0].tolist() == [0, 2.5, 17.5, 30]
    assert fetch("grad", linear, [(0.5, 0.5, 1 / 8, 0), (0.5, 0.5, 1 / 8, 4 / 8)])[
        :, 0
    ].tolist() == [0, 20]


def test_gather_goes_counterclockwise_from_the_lower_left():
    texels = image(4, 4)
    found = fetch("gather", sw.Texture(sw.to_device(texels), "2d"), [(2, 1)])
    np.testing.assert_array_equal(found[0], texels[[1, 1, 0, 0], [1, 2, 2, 1], 1])


@pytest.mark.parametrize(
    ("texels", "normalized", "expected"),
    [
        (np.uint8([0, 51, 255]), True, [0, 0.2, 1]),
        (np.int16([-32768, 0, 32767]), True, [-1, 0, 1]),
        (np.float16([1.5, -2, np.inf]), False, [1.5, -2, np.inf]),
        (np.int8([-5, 0, 7]), False, np.int32([-5, 0, 7]).view(np.float32)),
    ],
)
def test_formats(texels, normalized, expected):
    texture = sw.Texture(sw.to_device(texels), "1d", normalized_values=normalized, address="border")
    found = fetch("index", texture, [[0], [1], [2], [3], [-1]])[:, 0]
    assert found.tobytes() == np.float32([*expected, 0, 0]).tobytes()


@pytest.mark.parametrize(
    ("body", "geometry", "expected"),
    [
        ("tex.2dms.v4.u32.s32 {%out, %r1, %r2, %r3}, [%data, {1, 2, 1, 0}];", "2dms", 12 + 4 + 2),
        (
            "tex.3d.v4.u32.s32 {%out, %r1, %r2, %r3}|%p0, [%data, {1, 2, 0, 0}], {2, -1, 1, 0};",
            "3d",
            12 + 4 + 3,
        ),
        ("txq.width.b32 %out, [%data];", "3d", 4),
        ("txq.array_size.b32 %out, [%data];", "a2d", 2),
        ("txq.channel_data_type.b32 %out, [%data];", "3d", 0x10DC),
        ("txq.addr_mode_1.b32 %out, [%data];", "3d", 3),
        ("suq.height.b32 %out, [%data];", "3d", 3),
        ("suld.b.3d.b32.trap %out, [%data, {8, 1, 1, 0}];", "3d", 12 + 4 + 2),
        ("suld.b.a2d.v2.b32.clamp {%r1, %out}, [%data, {0, 64, -1, 0}];", "a2d", 3),
        ("mov.u32 %out, 9; suld.b.3d.b8.zero %out, [%data, {4, 3, 0, 0}];", "3d", 0),
    ],
)
def test_single_reads(body, geometry, expected):
    texture = sw.Texture(sw.to_device(np.arange(24, dtype=np.uint32).reshape(2, 3, 4)), geometry)
    assert ptx.run(body, data=texture, block=1)[0] == expected


@pytest.mark.parametrize(
    ("body", "dtype", "expected"),
    [
        ("shl.b32 %r0, %t, 1; sust.b.1d.b16.zero [%data, {%r0}], %t;", "i2", [0, 1, 2, 3]),
        (
            "mad.lo.s32 %r0, %t, 100, -130; sust.p.1d.b32.zero [%data, {%t}], %r0;",
            "i1",
            [-128, -30, 70, 127],
        ),
        ("sust.p.1d.b32.clamp [%data, {-5}], 0f3FC00000;", "f2", [1.5, 0, 0, 0]),
        ("sured.b.add.1d.u32.trap [%data, {4}], %t;", "u4", [0, 496, 0, 0]),
        ("neg.s32 %r0, %t; sured.p.min.1d.b32.trap [%data, {2}], %r0;", "i4", [0, 0, -31, 0]),
    ],
)
def test_surface_writes(body, dtype, expected):
    array = sw.zeros(4, dtype)
    ptx.run(body, data=sw.Texture(array, "1d"))
    assert array.get().tolist() == expected


def test_a_texture_reference_is_a_variable_that_holds_a_handle():
    text = ptx.kernel_text(
        "tex.1d.v4.u32.s32 {%out, %r1, %r2, %r3}, [table, {%t}];", ".global .texref table;"
    )
    module, out = sw.load((ptx.HEADER + text).encode()), np.zeros(3, np.uint32)
    texture = sw.Texture(sw.to_device(np.uint32([4, 5, 6])), "1d")
    module.variable("table", np.uint64).set([texture.handle])
    module["test"][1, 3](out, 0)
    assert out.tolist() == [4, 5, 6]


def test_faults():
    body = "shl.b32 %r0, %t, 2; suld.b.1d.b32.trap %out, [%data, {%r0}];"
    with pytest.raises(sw.KernelFault, match="outside a surface"):
        ptx.run(body, data=sw.Texture(sw.zeros(31, np.int32), "1d"))
    for handle in (0, sw.zeros(64, np.uint64)):
        with pytest.raises(sw.KernelFault, match="no texture or surface"):
            ptx.run(body, data=handle)


@pytest.mark.parametrize(
    ("shape", "dtype", "geometry", "options", "cause"),
    [
        ((4, 3), "f4", "1d", {}, "1, 2 or 4 channels"),
        ((4,), "f8", "1d", {}, "`dtype` is one of"),
        ((4,), "i4", "1d", {"filter": "linear"}, "needs floats"),
        ((6, 2, 3), "f4", "cube", {}, "six square faces"),
        ((4,), "f4", "1d", {"address": "repeat"}, "`address` is one of"),
        ((4,), "f4", "1d", {"border": [1]}, "four numbers"),
    ],
)
def test_impossible_texture(shape, dtype, geometry, options, cause):
    with pytest.raises(sw.ArrayError, match=cause):
        sw.Texture(sw.zeros(shape, dtype), geometry, **options)
