"""The table against libgpuarray, and each type in kernels of both targets."""

import ctypes

import ml_dtypes
import numpy as np
import pytest
from support import oracles

import softwarp as sw
from softwarp import types

TARGETS = pytest.mark.parametrize("target", ["ptx", "gcn3"])
STORABLE = [type_ for type_ in types.all_types() if type_ is not types.GA_BUFFER]


class Described(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("size", ctypes.c_size_t),
        ("align", ctypes.c_size_t),
        ("code", ctypes.c_int),
    )


def test_the_table_is_libgpuarrays():
    try:
        get_type = ctypes.CDLL("libgpuarray.so.3").gpuarray_get_type
    except OSError:
        oracles.missing("libgpuarray.so.3")
    get_type.restype = ctypes.POINTER(Described)
    theirs = {code: get_type(code).contents for code in range(512)}
    theirs = {code: (t.name.decode(), t.size, t.align) for code, t in theirs.items() if t.name}
    ours = {
        t.typecode: (t.cluda_name, t.size, t.align if t.typecode < 256 else 0)
        for t in STORABLE
        if t.typecode < 512
    }
    assert ours == theirs
    assert get_type(-1).contents.code == types.GA_BUFFER.typecode


def test_every_key_finds_the_type():
    for type_ in STORABLE:
        assert {types.lookup(key) for key in (type_.name, type_.typecode, type_.cluda_name)} == {
            type_
        }
        assert types.lookup(type_.dtype).dtype == type_.dtype
        assert type_.dtype.itemsize == type_.size
    assert types.lookup(np.float32) is types.lookup("f4") is types.GA_FLOAT
    assert types.lookup(np.uint64) is types.GA_ULONG
    assert types.lookup(ml_dtypes.bfloat16).cluda_name == "ga_bfloat16"


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("GA_FLAOT4", "did you mean 'GA_FLOAT4'"),
        ("ga_float3", "did you mean"),
        (17, "no type 17"),
        (">f4", "byte order"),
        (np.dtype("i1,f8,i2"), "register it"),
        (None, "no type None"),
    ],
)
def test_an_unknown_type(key, advice):
    with pytest.raises(sw.UnknownTypeError, match=advice):
        types.lookup(key)


@TARGETS
def test_each_type_has_its_size_and_is_copied_unchanged(target):
    copies = (
        f"""sizes[{2 * i}] = sizeof({t.cluda_name}), sizes[{2 * i + 1}] = alignof({t.cluda_name});
        (({t.cluda_name} *)(to + {i * 1024}))[LID_0] = (({t.cluda_name} *)(from + {i * 1024}))[LID_0];"""
        for i, t in enumerate(STORABLE)
    )
    source = f"KERNEL void copy(ga_uint *sizes, char *from, char *to) {{ {' '.join(copies)} }}"
    given = np.random.default_rng(0).integers(1, 256, (len(STORABLE), 1024), np.uint8)
    sizes, copied = np.zeros((len(STORABLE), 2), np.uint32), np.zeros_like(given)
    sw.compile(source, target=target)["copy"][1, 7](sizes, given, copied)
    assert sizes.tolist() == [[t.size, t.align] for t in STORABLE]
    np.testing.assert_array_equal(copied, given * (np.arange(1024) < 7 * sizes[:, :1]))


@TARGETS
def test_cluda(target):
    source = """
    WITHIN_KERNEL ga_float total(ga_float4 v) { return v.x + v.y + v.s2 + v.w; }
    KERNEL void sums(GLOBAL_MEM const ga_float4 *in, GLOBAL_MEM ga_int16 *wide, GLOBAL_MEM ga_float *f,
                     GLOBAL_MEM ga_half *h, GLOBAL_MEM ga_ulong *n GA_DECL_SHARED_PARAM(ga_float, more)) {
        GA_DECL_SHARED_BODY(ga_float, more)
        LOCAL_MEM ga_float part[8];
        ga_size i = GID_0 * LDIM_0 + LID_0;
        part[LID_0] = total(in[i] * 2.f), more[LID_0] = 1;
        local_barrier();
        atom_add_fg(f + GID_0, part[7 - LID_0] * more[7 - LID_0]);
        atom_add_eg(h, ga_float2half(0.5f));
        atom_add_Lg(n, GDIM_0);
        wide[i].s15 = wide[i].s0 + wide[i].sa;
    }"""
    given = np.arange(64, dtype=np.float32)
    wide = np.arange(256, dtype=np.int32).reshape(16, 16)
    f, h, n = np.zeros(2, np.float32), np.zeros(2, np.float16), np.zeros(1, np.uint64)
    vectors = sw.to_device(given.view(types.GA_FLOAT4.dtype))
    sw.compile(source, target=target)["sums"][2, 8, 0, 32](vectors, wide, f, h, n)
    assert (f.tolist(), h.tolist(), n[0]) == (
        (2 * given).reshape(2, 32).sum(1).tolist(),
        [8, 0],
        32,
    )
    np.testing.assert_array_equal(wide[:, 15], wide[:, 0] + wide[:, 10])


@pytest.mark.parametrize(
    "source",
    [
        "enum { KERNEL = 3, LID_0 }; typedef int ga_float; __global__ void k(ga_float *x) { *x = KERNEL + LID_0; }",
        "#define LDIM_0 6\nKERNEL void k(ga_int *x) { int local_barrier = LDIM_0; *x = local_barrier + GDIM_0; }",
    ],
)
def test_a_source_keeps_its_own_use_of_a_name(source):
    x = np.zeros(1, np.int32)
    sw.compile(source)["k"][1, 1](x)
    assert x[0] == 7


def test_quads_have_no_arithmetic():
    with pytest.raises(sw.CompileError, match="no GPU has arithmetic for quads"):
        sw.compile("KERNEL void k(ga_quad *x) { x[0] += x[1]; }")
    with pytest.raises(TypeError, match="no arithmetic"):
        sw.zeros(2, types.GA_QUAD.dtype).sum()


@TARGETS
def test_a_registered_record(target):
    record = np.dtype([("tag", "i1"), ("mass", "f8"), ("at", "f4", (3,))])
    type_ = types.register(record, "particle")
    assert types.lookup(record) is type_ is types.register(record, "particle")
    assert type_.typecode >= 512
    items = np.array([(1, 2.5, (1, 2, 3)), (2, 4, (4, 5, 6))], record)
    source = "KERNEL void k(particle *p) { p[LID_0].mass *= p[LID_0].tag + p[LID_0].at[2]; }"
    sw.compile(source, target=target)["k"][1, 2](items)
    assert items["mass"].tolist() == [10, 32]


@pytest.mark.parametrize(
    ("dtype", "name"),
    [("f4", "a"), ("i1,i2", "a b"), ([("x;", "f4")], "a"), ("i1,i2", "ga_float"), ("O,i1", "a")],
)
def test_what_cannot_be_registered(dtype, name):
    with pytest.raises(sw.Error):
        types.register(dtype, name)
