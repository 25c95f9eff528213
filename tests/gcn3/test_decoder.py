"""The decoder, against llvm-objdump."""

import random
import re
import struct
from collections import Counter

import pytest
from support import amd

import softwarp as sw
from softwarp import gcn3

# Each format's fixed bits, the first bit of its opcode, and how many opcodes it has room for.
FORMATS = {
    "SOP2": (0x80000000, 23, 96), "SOPK": (0xB0000000, 23, 29), "SOP1": (0xBE800000, 8, 256),
    "SOPC": (0xBF000000, 16, 128), "SOPP": (0xBF800000, 16, 128), "SMEM": (0xC0000000, 18, 256),
    "VOP2": (0, 25, 62), "VOP1": (0x7E000000, 9, 256), "VOPC": (0x7C000000, 17, 256),
    "VOP3": (0xD0000000, 16, 1024), "DS": (0xD8000000, 17, 256), "FLAT": (0xDC000000, 18, 128),
    "MUBUF": (0xE0000000, 18, 128), "MTBUF": (0xE8000000, 15, 16), "MIMG": (0xF0000000, 18, 128),
    "VINTRP": (0xD4000000, 16, 4), "EXP": (0xC4000000, 0, 1),
}  # fmt: skip
ENCODINGS = [
    (name, fixed | n << at) for name, (fixed, at, count) in FORMATS.items() for n in range(count)
]


def ours(pair):
    for size in (4, 8):
        try:
            first = gcn3.decode(struct.pack("<II", *pair), end=size)[0]
        except sw.LoadError:
            continue
        return str(first), first.size
    return None


def harmless(first, second):
    """llvm-objdump crashes on SDWA's reserved values, and prints a label for a branch to one."""
    if first >> 31 == 0 and first & 511 == 249:
        for at, ones in ((8, 7), (11, 3), (16, 7), (24, 7)):
            second ^= (second >> at & ones == ones) << at
    return first, second


def differences(pairs):
    pairs = [harmless(*pair) for pair in pairs]
    for pair, theirs in zip(pairs, amd.disassembled(pairs), strict=True):
        if theirs:
            text = re.sub(r"\bat\d+$", str(pair[0] & 0xFFFF), theirs[0])
            theirs = re.sub(r" ?/\*.*?(\*/|\*$)", "", text).replace("  ", " ").strip(), theirs[1]
        if ours(pair) != theirs:
            yield f"{pair[0]:08x} {pair[1]:08x}: {ours(pair)} is not {theirs}"


def exists(name, word):
    return ours((word, 0)) or (name in ("DS", "MUBUF") and ours((word | 1 << 16, 0)))


def test_every_encoding():
    # Eight exist only with bit 16: GDS in the format DS, and LDS in MUBUF.
    assert list(differences((word | bit, 0) for _, word in ENCODINGS for bit in (0, 1 << 16))) == []
    counts = Counter(name for name, word in ENCODINGS if exists(name, word))
    assert (counts.total(), len(counts)) == (1265, 17)


def test_random_words():
    generator = random.Random(0)
    pairs = [(generator.getrandbits(32), generator.getrandbits(32)) for _ in range(100_000)]
    assert list(differences(pairs)) == []


def variations(count, seed=1):
    """Of real instructions, since most random words are none."""
    generator = random.Random(seed)
    known = [word for name, word in ENCODINGS if exists(name, word)]
    for word in generator.choices(known, k=count):
        bits = generator.getrandbits(64)
        for _ in range(generator.randrange(4)):
            bits &= generator.getrandbits(64)
        first = word | bits & (0xFFFF if word >> 26 == 0b110100 else 0x1FFFF)
        if word >> 26 == 0b110100:  # most have fewer than three sources, and the others must be 0
            bits &= ~(generator.choice([0, 0x1FF << 18, 0x3FFFF << 9]) << 32)
        if word >> 31 == 0 and generator.random() < 0.6:
            first = first & ~511 | generator.choice([249, 250, 255])
        yield first, bits >> 32


def test_variations_of_each_encoding():
    assert list(differences(variations(60_000))) == []


def test_fields_and_operands_by_name():
    load, swap = gcn3.decode(struct.pack("<4I", 0xDC530000, 0x07000002, 0xDD850000, 0x0A000402))
    assert (load.format, load.mnemonic, load.size, swap.offset) == ("FLAT", "flat_load_dword", 8, 8)
    assert load.fields == {
        "glc": 1,
        "slc": 1,
        "op": 20,
        "encoding": 0b110111,
        "addr": 2,
        "data": 0,
        "tfe": 0,
        "vdst": 7,
    }
    assert swap.fields["OP"] == 97
    assert [(o.field, str(o), o.register, o.words) for o in swap.operands] == [
        ("vdst", "v[10:11]", 266, 2), ("addr", "v[2:3]", 258, 2), ("data", "v[4:7]", 260, 4)]  # fmt: skip


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([0xBF800000, 0xBFFF0000], "offset 0x4: the SOPP opcode 127 is undefined"),
        ([0xFC000000], "offset 0x0: 0xfc000000 is in no instruction format"),
        ([0xBE8000FF], "ends in the middle of an instruction"),
        ([0x020000F9, 0x07060600], "SDWA word has a reserved value"),
    ],
)
def test_what_is_no_instruction(words, message):
    with pytest.raises(sw.LoadError, match=message):
        gcn3.decode(struct.pack(f"<{len(words)}I", *words))
