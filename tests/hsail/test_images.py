"""Images and samplers, against the manual's tables and formulas."""

import numpy as np
import pytest

import softwarp as sw
from hsail.running import load, run
from softwarp import hsail

TEXEL = "($s1, $s2, $s3, $s4)"
KEEP = f"st_v4_global_u32 {TEXEL}, [$d0];"
HANDLES = "kernarg_roimg %image, kernarg_samp %sampler"
OPEN = "ld_kernarg_roimg $d2, [%image]; ld_kernarg_samp $d3, [%sampler];"


@pytest.fixture(scope="module")
def copiers():
    """Each loads a texel, and stores its own in its place."""
    body = f"""ld_kernarg_rwimg $d2, [%image]; ldimage_v4_1d_T_rwimg_u32 {TEXEL}, $d2, $s0; {KEEP}
        ld_v4_kernarg_u32 {TEXEL}, [%new]; stimage_v4_1d_T_rwimg_u32 {TEXEL}, $d2, $s0; imagefence;
        queryimage_1d_channelorder_u32_rwimg $s1, $d2; queryimage_1d_channeltype_u32_rwimg $s2, $d2;
        st_v2_global_u32 ($s1, $s2), [$d0+16];"""
    parameters = "kernarg_rwimg %image, kernarg_u32 %new[4]"
    return {t: load(body.replace("_T_", f"_{t}32_"), parameters)["k"] for t in "usf"}


def linear(byte):
    return ((byte / 255 + 0.055) / 1.055) ** 2.4


COLOUR = [1.0, 0.2, -3.0, 0.6]


@pytest.mark.parametrize(
    ("order", "type_", "dtype", "stored", "read", "given", "written"),
    [
        ("a", "unorm_int8", "u1", 51, [0, 0, 0, 0.2], COLOUR, 153),
        ("r", "snorm_int16", "i2", -32768, [-1, 0, 0, 1], [-2, 0, 0, 0], -32767),
        ("ra", "half_float", "f2", [1.5, -2], [1.5, 0, 0, -2], [3, 9, 9, 0.25], [3, 0.25]),
        ("rgx", "float", "f4", [1e30, 2], [1e30, 2, 0, 1], COLOUR, [1, 0.2]),
        ("bgra", "unsigned_int8", "u1", [1, 2, 3, 4], [3, 2, 1, 4], [5, 6, 300, 8], [255, 6, 5, 8]),
        ("argb", "signed_int8", "i1", [-1, 2, 3, 4], [2, 3, 4, -1], [5, -200, 7, 8], [8, 5, -128, 7]),
        ("abgr", "snorm_int8", "i1", [127, 0, -127, 0], [0, -1, 0, 1], COLOUR, [76, -127, 25, 127]),
        ("rg", "signed_int32", "i4", [-9, 2**30], [-9, 2**30, 0, 1], [1, -2, 3, 4], [1, -2]),
        ("rgb", "unorm_short_565", "u2", 31 << 11 | 21 << 5, [1, 1 / 3, 0, 1], COLOUR, 31 << 11 | 13 << 5),
        ("rgbx", "unorm_short_555", "u2", 31, [0, 0, 1, 1], COLOUR, 31 << 10 | 6 << 5),
        ("rgb", "unorm_int_101010", "u4", 341 << 20, [1 / 3, 0, 0, 1], COLOUR, 1023 << 20 | 205 << 10),
        ("sbgra", "unorm_int8", "u1", [128, 5, 255, 51], [1, 5 / 255 / 12.92, linear(128), 0.2], COLOUR, [0, 124, 255, 153]),
        ("srgb", "unorm_int8", "u1", [0, 200, 255], [0, linear(200), 1, 1], COLOUR, [255, 124, 0]),
        ("intensity", "unorm_int16", "u2", 13107, [0.2] * 4, COLOUR, 65535),
        ("luminance", "float", "f4", 7, [7, 7, 7, 1], COLOUR, 1),
    ],
)  # fmt: skip
def test_formats(copiers, order, type_, dtype, stored, read, given, written):
    array, access = (
        sw.to_device(np.array([stored] * 2, dtype)),
        type_[0] if "signed" in type_ else "f",
    )
    as_ = {"u": np.uint32, "s": np.int32, "f": np.float32}[access]
    image = sw.Image(array, "1d", order, type_)
    found = run(copiers[access], image, np.array(given, as_).tobytes(), block=2)[1]
    np.testing.assert_allclose(found[:4].view(as_), read, rtol=2e-7)
    np.testing.assert_array_equal(array.get(), np.array([written] * 2, dtype))
    assert found[4:6].tolist() == [hsail.ImageChannelOrder[order.upper()], hsail.ImageChannelType[type_.upper()]]  # fmt: skip


def test_addressing_and_filters():
    body = f"""{OPEN} cvt_f32_u32 $s5, $s0; ld_kernarg_f32 $s6, [%scale]; mad_f32 $s5, $s5, 0.25f, -6.0f;
        mul_f32 $s5, $s5, $s6; rdimage_v4_1d_f32_roimg_f32 {TEXEL}, $d2, $d3, $s5; {KEEP}
        querysampler_addressing_u32 $s1, $d3; querysampler_coord_u32 $s2, $d3;
        querysampler_filter_u32 $s3, $d3; st_v3_global_u32 ($s1, $s2, $s3), [$d0+16];"""
    kernel, row = load(body, HANDLES + ", kernarg_f32 %scale")["k"], np.float32([1, 2, 4, 8])
    image, x = sw.Image(sw.to_device(row), "1d", "r", "float"), np.arange(64) / 4 - 6
    modes = {"clamp_to_edge": "edge", "clamp_to_border": "constant", "repeat": "wrap", "mirrored_repeat": "symmetric"}  # fmt: skip
    for number, (addressing, mode) in enumerate(modes.items(), 1):
        padded, is_normalised = np.pad(row, 16, mode), "repeat" in addressing
        nearest, between = (
            padded[np.floor(x).astype(int) + 16],
            np.interp(x + 15.5, range(36), padded),
        )
        for filter_, expected in ("nearest", nearest), ("linear", between):
            sampler = sw.Sampler("un" * (not is_normalised) + "normalized", filter_, addressing)
            found = run(kernel, image, sampler, 0.25 if is_normalised else 1.0)
            np.testing.assert_array_equal(found.view(np.float32)[:, [0, 3]].T, [expected, [1] * 64])
            assert found[0, 4:7].tolist() == [number, is_normalised, filter_ == "linear"]


def test_geometries():
    values = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    body = """ld_v3_kernarg_roimg ($d2, $d3, $d4), [%all]; ld_readonly_samp $d5, [&smooth];
        rdimage_v4_3d_f16_roimg_s32 TEXEL, $d2, $d5, (1, 1, 1); st_global_f16 $s1, [$d0];
        rdimage_v4_2da_f32_roimg_f32 TEXEL, $d3, $d5, (2.5f, 1.5f, 0.6f); st_global_f32 $s1, [$d0+4];
        rdimage_2dadepth_f32_roimg_f32 $s1, $d4, $d5, (0.5f, 0.5f, -4.0f); st_global_f32 $s1, [$d0+8];
        ldimage_2dadepth_f32_roimg_u32 $s1, $d4, (3, 2, 1); st_global_f32 $s1, [$d0+12];
        queryimage_3d_width_u32_roimg $s1, $d2; queryimage_3d_height_u32_roimg $s2, $d2;
        queryimage_3d_depth_u32_roimg $s3, $d2; queryimage_2da_array_u32_roimg $s4, $d3;
        st_v4_global_u32 TEXEL, [$d0+16]; ld_global_rwimg $d2, [&own]; cvt_f32_u32 $s5, $s0;
        stimage_v4_1da_f32_rwimg_u32 ($s5, 1.0f, 2.0f, 3.0f), $d2, ($s0, 1); imagefence; barrier; imagefence;
        xor_b32 $s5, $s0, 1; ldimage_v4_1da_f32_rwimg_u32 TEXEL, $d2, ($s5, 1); st_v4_global_f32 TEXEL, [$d0+32];"""
    declarations = """readonly_samp &smooth = samp(coord = unnormalized, filter = linear, addressing = clamp_to_edge);
        alloc(agent) global_rwimg &own = rwimg(geometry = 1da, width = 2, array = 2, channel_order = rg, channel_type = half_float);"""
    depths = sw.to_device((values + 1).astype(np.uint32) * 0x0A0A0A | 0xFF000000)
    images = [sw.Image(sw.to_device(values), name, "r", "float") for name in ("3d", "2da")]
    images.append(sw.Image(depths, "2dadepth", "depth_stencil", "unorm_int24"))
    handles = np.uint64([image.handle for image in images]).tobytes()
    found = run(load(body.replace("TEXEL", TEXEL), "kernarg_roimg %all[3]", declarations), handles, block=2)[0]  # fmt: skip
    assert found.view(np.float16)[0] == values[:, :2, :2].mean()
    np.testing.assert_allclose(found.view(np.float32)[1:4], [18, 10 / 255, 240 / 255], rtol=1e-6)
    assert found[4:8].tolist() == [4, 3, 2, 2] and found.view(np.float32)[8:12].tolist() == [
        1,
        1,
        0,
        1,
    ]


def test_mipmaps():
    levels = [sw.to_device(np.full((n, n), n, np.float32)) for n in (8, 4, 2)]
    body = f"""{OPEN} mov_u32 $s7, 2; amd_mipmap_rdimagelod_v4_2d_f32_roimg_f32 {TEXEL}, $d2, $d3, (0.5f, 0.5f), 0.5f;
        st_global_f32 $s1, [$d0];
        amd_mipmap_rdimagegrad_v4_2d_f32_roimg_f32 {TEXEL}, $d2, $d3, (0.5f, 0.5f), (0.25f, 0.0f), (0.0f, 0.125f);
        st_global_f32 $s1, [$d0+4]; amd_mipmap_ldimagemip_v4_2d_f32_roimg_u32 {TEXEL}, $d2, (1, 1), $s7;
        st_global_f32 $s1, [$d0+8]; amd_mipmap_queryimage_2d_nummiplevels_u32_roimg $s1, $d2; cvt_f32_u32 $s1, $s1;
        st_global_f32 $s1, [$d0+12]; amd_mipmap_stimagemip_v4_2d_f32_rwimg_u32 (9.0f, $s1, $s1, $s1), $d2, (1, 0), $s7;"""
    image, sampler = (
        sw.Image(levels, "2d", "r", "float"),
        sw.Sampler("normalized", mipmap_filter="linear"),
    )
    assert run(load(body, HANDLES), image, sampler, block=1, dtype=np.float32)[0, :4].tolist() == [
        6,
        4,
        2,
        3,
    ]
    assert levels[2].get().tolist() == [[2, 9], [2, 2]]


def test_misuse(copiers):
    array, new = sw.zeros(4, np.float32), bytes(16)
    image = sw.Image(array, "1d", "r", "float")
    with pytest.raises(sw.KernelFault, match="outside a surface or an image"):
        run(copiers["f"], image, new, block=5)
    for kernel, given in (
        (copiers["u"], image),
        (copiers["f"], sw.Image(array, "1db", "r", "float")),
    ):
        with pytest.raises(sw.KernelFault, match="another kind, geometry or type"):
            run(kernel, given, new, block=1)
    with pytest.raises(sw.LaunchError, match="rwimg, which cannot take this Sampler"):
        run(copiers["f"], sw.Sampler(), new)
    with pytest.raises(sw.ArrayError, match=r"must be float32 of shape \(4, 2\)"):
        sw.Image(array, "1d", "rg", "float")
    with pytest.raises(sw.ArrayError, match="`rgb` takes unorm_short_555"):
        sw.Image(array, "1d", "rgb", "float")
    with pytest.raises(sw.ArrayError, match="needs normalised coordinates"):
        sw.Sampler(addressing="repeat")
