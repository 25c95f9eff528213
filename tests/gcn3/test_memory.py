"""FLAT, SMEM, DS, MUBUF and MTBUF, against models that take the lanes in turn."""

import itertools
import random
import re

import numpy as np
import pytest
from conformance import numbers

import softwarp as sw
from gcn3.running import LANES, assert_equal, load, run
from softwarp.gcn3.opcodes import opcodes

ACTIVE = 0xF7FFFFFF7FFFFFFD
ON = [lane for lane in range(64) if ACTIVE >> lane & 1]
SIZE, UNTOUCHED = 2048, 0x55AA55AA
SIZES = {"ubyte": 1, "sbyte": 1, "byte": 1, "ushort": 2, "sshort": 2, "short": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16}  # fmt: skip
UPDATES = {
    "add": lambda old, x: old + x, "sub": lambda old, x: old - x, "rsub": lambda old, x: x - old,
    "min": min, "max": max, "and": lambda old, x: old & x, "or": lambda old, x: old | x, "xor": lambda old, x: old ^ x,
    "inc": lambda old, x: 0 if old >= x else old + 1, "dec": lambda old, x: x if old == 0 or old > x else old - 1,
    **dict.fromkeys(("swap", "wrxchg", "write"), lambda old, x: x),
    "cmpswap": lambda old, x, y: x if old == y else old, "cmpst": lambda old, x, y: y if old == x else old,
    "mskor": lambda old, x, y: old & ~x | y, "wrap": lambda old, x, y: old - x if old >= x else old + y,
}  # fmt: skip


def mnemonics(format_, pattern):
    return [o.mnemonic for o in opcodes(format_).values() if re.fullmatch(pattern, o.mnemonic)]


def registers(first, size):
    return f"v{first}" if size <= 4 else f"v[{first}:{first + size // 4 - 1}]"


class Memory:
    """Bytes that are copied to a space, changed there by one instruction, and copied back.

    Each lane has 32 bytes, whose offset is in v6 and flat address in v[8:9]; its data are in v[16:19].
    Results go to v[20:23]. Scratch memory is each lane's own, and s[16:19] describes the others.
    """

    def __init__(self, space, type_="b32"):
        generator, self.space = random.Random(0), space
        edges = [1.5, -2.0, 0.25, 7.0, np.inf] if type_[0] == "f" else numbers.edges(type_)[:7]
        kind = f"{'f' if type_[0] == 'f' else 'u'}{int(type_[1:]) // 8}"
        self.bytes, data = (
            bytearray(np.array(generator.choices(edges, k=SIZE), kind).tobytes()[:n])
            for n in (SIZE, 1024)
        )
        self.data = [data[16 * lane :][:16] for lane in LANES]
        self.given = np.frombuffer(self.bytes + data, np.uint8).copy()
        self.results = [bytearray(UNTOUCHED.to_bytes(4, "little") * 4) for _ in LANES]

    def copy(self, source, target):
        step = "v_add_u32 v30, vcc, {n}, v{r}; v_mov_b32 v31, v{s};"
        return "".join(
            step.format(n=n, r=source, s=source + 1) + "flat_load_dwordx4 v[24:27], v[30:31];"
            + step.format(n=n, r=target, s=target + 1) + "flat_store_dwordx4 v[30:31], v[24:27];"
            for n in (0, 16)
        )  # fmt: skip

    def check(self, instruction):
        place = {
            "global": "v_mov_b32 v8, v10; v_mov_b32 v9, v11",
            "shared": "v_mov_b32 v8, v6; v_mov_b32 v9, s14",
            "scratch": "v_mov_b32 v8, 0; v_mov_b32 v9, s15",
            "mixed": "v_and_b32 v7, 3, v0; v_cmp_eq_u32 vcc, 1, v7; v_mov_b32 v9, s14; v_cndmask_b32 v8, v10, v6, vcc; v_cndmask_b32 v9, v11, v9, vcc;"
            "v_cmp_eq_u32 vcc, 2, v7; v_mov_b32 v7, s15; v_cndmask_b32 v8, v8, 0, vcc; v_cndmask_b32 v9, v9, v7, vcc",
        }[self.space]
        found = run(
            f"""s_load_dwordx2 s[14:15], s[4:5], 0x40; v_lshlrev_b32 v6, 5, v0; v_mad_u64_u32 v[10:11], vcc, v0, 32, s[10:11]
            v_mad_u64_u32 v[12:13], vcc, v0, 16, s[10:11]; v_add_u32 v12, vcc, {SIZE}, v12; flat_load_dwordx4 v[16:19], v[12:13]
            s_mov_b64 s[16:17], s[10:11]; s_mov_b32 s18, {SIZE}; s_mov_b32 s19, 0x27fac; {place}; {self.copy(10, 8)}
            {"".join(f"v_mov_b32 v{n}, {UNTOUCHED};" for n in range(20, 24))}
            s_mov_b32 exec_lo, {ACTIVE % 2**32}; s_mov_b32 exec_hi, {ACTIVE >> 32}; {instruction}; s_mov_b64 exec, -1; {self.copy(8, 10)}""",
            self.given, ("v20", "v21", "v22", "v23"),
        )  # fmt: skip
        assert self.given[:SIZE].tobytes() == self.bytes, instruction
        assert found.T.tobytes() == b"".join(self.results), instruction

    def load(self, size, offset=0, signed=False, into=0):
        for lane in ON:
            value = int.from_bytes(self.bytes[32 * lane + offset :][:size], "little", signed=signed)
            self.results[lane][into : into + max(size, 4)] = value.to_bytes(
                max(size, 4), "little", signed=signed
            )

    def store(self, size, offset=0, first=0):
        for lane in ON:
            self.bytes[32 * lane + offset : 32 * lane + offset + size] = self.data[lane][first:][
                :size
            ]

    def update(self, name, type_, returns, place=lambda lane: 32 * lane, operand=None):
        dtype = np.dtype(f"{type_[0].replace('b', 'u')}{int(type_[1:]) // 8}")
        size, count = dtype.itemsize, 2 if name in ("cmpswap", "cmpst", "mskor", "wrap") else 1
        for lane in ON:
            at = place(lane)
            old = self.bytes[at : at + size]
            operands = self.data[lane] if operand is None else self.bytes[at + operand :]
            new = UPDATES[name](*np.frombuffer(old + operands[: count * size], dtype).tolist())
            self.bytes[at : at + size] = (
                np.array(new, dtype).tobytes()
                if dtype.kind == "f"
                else (new % 2 ** (8 * size)).to_bytes(size, "little")
            )
            if returns:
                self.results[lane][:size] = old


def vector_access(name, space, glc=True):
    prefix, kind, what, *wide = name.split("_")
    size = SIZES.get(what) or (8 if wide else 4)
    memory = Memory(space, "b64" if wide else "b32")
    data = registers(16, size * (1 + (what == "cmpswap")))
    if kind == "load":
        memory.load(size, signed=what[0] == "s")
        operands = (
            f"{registers(20, size)}, v[8:9]"
            if prefix == "flat"
            else f"{registers(20, size)}, v6, s[16:19], 0 offen"
        )
    elif kind == "store":
        memory.store(size)
        operands = f"v[8:9], {data}" if prefix == "flat" else f"{data}, v6, s[16:19], 0 offen"
    else:
        memory.update(
            re.sub("^[su](?=m)", "", what), f"{'i' if what[:2] == 'sm' else 'u'}{8 * size}", glc
        )
        operands = f"{registers(20, size)}, v[8:9], {data} glc" if glc else f"v[8:9], {data}"
        if prefix == "buffer":
            operands = f"{data}, v6, s[16:19], 0 offen glc; " + "".join(
                f"v_mov_b32 v{20 + i}, v{16 + i};" for i in range(size // 4)
            )
    if prefix == "buffer" and space == "scratch":
        operands = operands.replace("v6, s[16:19]", "v8, s[0:3]")
    memory.check(f"{name} {operands}")


FLAT, BUFFER = (
    mnemonics("FLAT", ".*"),
    mnemonics("MUBUF", "buffer_(load|store|atomic)_(?!format|lds).*"),
)
DS_UPDATES = mnemonics(
    "DS", "ds_(?!read|write_b|write2|b?permute|swizzle|wrxchg2|condx).*_.(32|64)"
)
DS_MOVES = mnemonics("DS", "ds_(read|write_b|write2|wrxchg2).*")
SMEM = mnemonics("SMEM", ".*dword.*")


@pytest.mark.parametrize("name", FLAT)
def test_flat_goes_by_each_lanes_aperture(name):
    vector_access(name, "mixed")


@pytest.mark.parametrize("space", ["global", "shared", "scratch"])
def test_flat_in_each_space_and_without_glc(space):
    vector_access("flat_load_dwordx3", space)
    vector_access("flat_atomic_add_x2", space, glc=False)


@pytest.mark.parametrize("name", BUFFER)
def test_buffers(name):
    vector_access(name, "global")


@pytest.mark.parametrize(
    "name", ["buffer_load_sbyte", "buffer_store_dwordx3", "buffer_store_short"]
)
def test_the_private_segment_is_what_flat_sees(name):
    vector_access(name, "scratch")


def test_atomics_hold_across_threads():
    counts = np.zeros(4, np.uint32)
    body = "v_mov_b32 v4, s10; v_mov_b32 v5, s11; v_mov_b32 v6, -1; flat_atomic_inc v[4:5], v6; v_add_u32 v4, vcc, 8, v4;"
    load(body + "v_mov_b32 v7, -1; flat_atomic_sub_x2 v[4:5], v[6:7]")[5000, 64](
        np.zeros(1), counts
    )
    assert counts.tolist() == [320_000, 0, 320_000, 0]


@pytest.mark.parametrize("name", DS_UPDATES)
def test_lds_updates(name):
    _, what, *_, type_ = name.split("_")
    memory, size = Memory("shared", type_), int(type_[1:]) // 8
    if "src2" in name:
        memory.update(what, type_, False, operand=16)
        memory.check(f"{name} v6 offset:4")
        return
    memory.update(what, type_, "rtn" in name, lambda lane: 32 * (lane // 3) + 8)
    data = [
        registers(16 + i * size // 4, size) for i in range(1 + (what in ("cmpst", "mskor", "wrap")))
    ]
    operands = ", ".join([registers(20, size)] * ("rtn" in name) + ["v7", *data])
    memory.check(
        f"v_mul_u32_u24 v7, 43, v0; v_lshrrev_b32 v7, 7, v7; v_lshlrev_b32 v7, 5, v7; {name} {operands} offset:8"
    )


@pytest.mark.parametrize("name", DS_MOVES)
def test_lds_moves(name):
    memory, what, size = (
        Memory("shared"),
        name.split("_")[1],
        int(re.findall(r"\d+", name)[-1]) // 8,
    )
    step, before = size * (64 if "st64" in what else 1), ""
    offsets, text = ([0, 2 * size], "offset0:1 offset1:3") if "2" in what else ([16], "offset:16")
    if "st64" in what:
        offsets, text = [0, 0], "offset0:2 offset1:2"
    if "2" in what:
        before = f"v_subrev_u32 v6, vcc, {step * (1 + ('st64' in what))}, v6;"
    for i, offset in enumerate(offsets):
        if "write" not in what:
            memory.load(size, offset, "_i" in name, i * size)
        if "read" not in what:
            memory.store(size, offset, i * size)
    data = [registers(16 + i * size // 4, size) for i in range(len(offsets))] * ("read" not in what)
    operands = ", ".join(
        [registers(20, size * len(offsets))] * ("write" not in what) + ["v6", *data]
    )
    memory.check(f"{before} {name} {operands} {text}")


FILL = "ds_write_b32 v1, v0;"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (FILL + "v_add_u32 v6, vcc, 3, v1; ds_read_b32 v10, v6", LANES),
        (FILL + "s_mov_b32 m0, 40; ds_read_b32 v10, v1", LANES * (LANES < 10)),
        (FILL + "s_mov_b32 m0, 40; ds_write_b32 v1, v1; s_mov_b32 m0, -1; ds_read_b32 v10, v1", LANES * (1 + 3 * (LANES < 10))),
        ("s_mov_b32 m0, 0x01000100; ds_write_b32 v1, v0 gds; s_mov_b32 m0, 0x01040100; ds_read_b32 v10, v1 gds", (LANES + 1) % 64),
        (FILL + "s_mov_b32 m0, 20; s_mov_b64 exec, 7; ds_append v10; s_mov_b64 exec, 1; ds_consume v10; s_mov_b64 exec, -1; ds_append v10", 5 + 3 - 1),
        (FILL + "v_lshlrev_b32 v6, 3, v0; v_mov_b32 v8, 0x80000063; v_mov_b32 v9, 77; ds_condxchg32_rtn_b64 v[8:9], v6, v[8:9]; ds_read_b32 v10, v1", np.where(LANES % 2, LANES, 99)),
        (FILL + "v_or_b32 v6, 0xfffe0004, v1; s_mov_b64 exec, 1; ds_write_src2_b32 v6 offset:0x8000; s_mov_b64 exec, -1; ds_read_b32 v10, v1", LANES * (LANES != 1)),
    ],
    ids=["low bits are ignored", "M0 limits reads", "and writes", "GDS", "counters", "marked exchange", "offset in the address"],
)  # fmt: skip
def test_lds_rules(body, expected):
    assert_equal(run(body), expected)


@pytest.mark.parametrize("name", SMEM)
def test_scalar_memory(name):
    count, data = int(name.partition("dwordx")[2] or 1), np.arange(100, 132, dtype=np.uint32)
    target = "s32" if count == 1 else f"s[32:{31 + count}]"
    base, limit = ("s[16:19]", 2 + 3) if "buffer" in name else ("s[16:17]", 32)
    before = (
        "".join(f"s_mov_b32 s{32 + i}, {i + 1};" for i in range(16))
        + "s_mov_b64 s[16:17], s[10:11]; s_mov_b32 s18, 20; s_mov_b32 m0, 9;"
    )
    found = run(f"{before} {name} {target}, {base}, m0", data, [f"s{32 + i}" for i in range(16)])[
        :, 0
    ]
    inside = [i for i in range(count) if 2 + i < limit]
    if "load" in name:
        assert found.tolist() == [
            102 + i if i in inside else (i + 1) * (i >= count) for i in range(16)
        ]
    else:
        assert data.tolist() == [i - 1 if i - 2 in inside else 100 + i for i in range(32)]


def descriptor(records=2**20, stride=0, swizzle=0, last=0x27FAC):
    return f"s_mov_b32 s16, s10; s_or_b32 s17, s11, {stride << 16 | swizzle << 31}; s_mov_b32 s18, {records}; s_mov_b32 s19, {last};"


ADD_LANE, GROUPS_OF_16 = 1 << 23, 1 << 21 | 1 << 19


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (descriptor(stride=12) + "v_mov_b32 v1, 4; buffer_load_dword v10, v[0:1], s[16:19], 8 idxen offen offset:16", 3 * LANES + 7),
        (descriptor(stride=8, last=ADD_LANE) + "buffer_load_dword v10, off, s[16:19], 0", 2 * LANES),
        (descriptor(records=48) + "buffer_load_dwordx2 v[9:10], v1, s[16:19], 8 offen", (LANES + 3) * (LANES < 9)),
        (descriptor(40, 12, 1, GROUPS_OF_16) + "buffer_load_dword v10, v0, s[16:19], 0 idxen offset:8", (LANES // 16 * 48 + 32 + LANES % 16) * (LANES < 40)),
        (descriptor(40, 12, 1, GROUPS_OF_16) + "buffer_load_dword v10, v0, s[16:19], 0 idxen offset:12", 0),
        (descriptor() + "s_mov_b32 m0, 64; buffer_load_dword v1, s[16:19], 4 offen lds; s_mov_b32 m0, -1; ds_read_b32 v10, v1 offset:64", LANES + 1),
        (descriptor() + "ds_write_b32 v1, v1; s_mov_b32 m0, 0; buffer_store_lds_dword s[16:19], 0 lds; flat_load_dword v10, v[4:5]", 4 * LANES),
    ],
    ids=["index", "lane", "range of each word", "swizzle", "beyond the stride", "to LDS", "from LDS"],
)  # fmt: skip
def test_buffer_addressing(body, expected):
    assert_equal(run(body, np.arange(300, dtype=np.uint32)), expected)


FORMATTED = mnemonics("MUBUF", ".*format.*") + mnemonics("MTBUF", ".*")


def formatted(name, data, data_format, number_format, before="", selectors=0xFAC):
    count = len(name.rpartition("_")[2])
    typed = f", dfmt:{data_format}, nfmt:{number_format}" * (name[0] == "t")
    start = descriptor(
        stride=data.strides[0], last=selectors | number_format << 12 | data_format << 15
    )
    return run(
        f"{start} {before}; {name} {registers(10, 4 * count)}, v0, s[16:19]{typed}, 0 idxen",
        data,
        ("v10", "v11", "v12", "v13"),
    )[:count].T


@pytest.mark.parametrize("name", FORMATTED)
def test_each_formatted_access(name):
    data, dtype = (
        np.arange(256, dtype=np.uint8).reshape(64, 4),
        np.float16 if "d16" in name else np.float32,
    )
    count = len(name.rpartition("_")[2])
    if "load" in name:
        assert_equal(
            formatted(name, data, 10, 0),
            np.float32(data / 255)[:, :count].astype(dtype).view(f"u{dtype().itemsize}"),
        )
    else:
        values = np.array([0.5, 2, -1, 0.25], dtype).view(f"u{dtype().itemsize}")
        formatted(
            name, data, 10, 0, "".join(f"v_mov_b32 v{10 + i}, {x};" for i, x in enumerate(values))
        )
        assert (data == ([128, 255, 0, 64][:count] + [0] * 4)[:4]).all()


@pytest.mark.parametrize(
    ("dtype", "count", "data_format", "number_format", "scale"),
    [("i1", 1, 1, 5, None), ("u2", 2, 5, 4, None), ("i2", 4, 12, 1, 32767), ("i1", 2, 3, 3, 1), ("u2", 1, 2, 2, 1), ("f2", 2, 5, 7, 1), ("f4", 3, 13, 7, 1), ("i4", 4, 14, 5, None)],
)  # fmt: skip
def test_formats_there_and_back(dtype, count, data_format, number_format, scale):
    data = np.random.default_rng(0).integers(-127, 128, (64, count)).astype(dtype)
    expected = np.hstack([data / (scale or 1), np.tile([0, 0, 0, 1][count:], (64, 1))]).astype(
        "f4" if scale else "i4"
    )
    assert_equal(
        formatted("buffer_load_format_xyzw", data, data_format, number_format),
        expected.view(np.uint32),
    )
    original = data.copy()
    before = "buffer_load_format_xyzw v[10:13], v0, s[16:19], 0 idxen; v_xor_b32 v0, 1, v0"
    formatted("buffer_store_format_xyzw", data, data_format, number_format, before)
    np.testing.assert_array_equal(data, original[LANES ^ 1])


def test_packed_formats_and_selectors():
    data = np.full((64, 1), 2 << 30 | 300 << 20 | 20 << 10 | 1000, np.uint32)
    assert formatted("buffer_load_format_xyzw", data, 9, 4, selectors=7 | 4 << 3 | 1 << 6 | 6 << 9)[
        0
    ].tolist() == [2, 1000, 1, 300]
    data[:] = (16 << 5) << 22 | (15 << 6 | 32) << 11 | 14 << 6
    assert formatted("tbuffer_load_format_xyz", data, 6, 7)[0].view(np.float32).tolist() == [
        0.5,
        1.5,
        2,
    ]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("v_mov_b32 v5, 0; flat_load_dword v10, v[4:5]", r"an illegal address.*\n  near offset 0x\w+ \(k\+0x\w+\) of the module"),
        ("v_mov_b32 v6, 0x100000; ds_write_b32 v6, v0", "in shared memory"),
        ("buffer_store_dword v0, off, s[0:3], 0 offset:64", "outside the thread's stack"),
    ],
)  # fmt: skip
def test_faults_are_only_of_active_lanes(body, message):
    with pytest.raises(sw.KernelFault, match=message):
        run(body)
    assert_equal(
        run(
            f"s_load_dwordx2 s[20:21], s[10:11], 0; s_mov_b64 exec, s[20:21]; {body}; s_mov_b64 exec, -1; v_mov_b32 v10, 1"
        ),
        1,
    )


TESTED = {*itertools.chain(FLAT, BUFFER, DS_UPDATES, DS_MOVES, SMEM, FORMATTED)}
