"""Text and BRIG in both directions, against HSAILasm."""

import random
import re
import struct
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

import pytest
from support import hsa

import softwarp as sw
from hsail import running
from softwarp import hsail
from softwarp.hsail import forms, rules, spelling
from softwarp.hsail.forms import Role

SAMPLE = Path(__file__).with_name("sample.hsail").read_text()
CALLS = (hsail.Opcode.CALL, hsail.Opcode.SCALL, hsail.Opcode.ICALL)


def operand(slot, given, length, generator):
    if slot.role is Role.ADDRESS:
        named = {hsail.Segment.SPILL: "[%spill]", hsail.Segment.ARG: "[%r]"}.get(given.segment, "")
        return f"{named}[${'d' if rules.address_bits(given.segment, hsail.MachineModel.LARGE) == 64 else 's'}1+4]"
    if named := {Role.LABEL: "@l", Role.LABELS: "[@l, @l]", Role.FBARRIER: "&f"}.get(slot.role):
        return named
    letter, type_ = {1: "c", 64: "d", 128: "q"}.get(slot.type.bits, "s"), slot.type
    if slot.role in "ic" or (slot.role == "s" and type_.family and generator.random() < 0.3):
        kind = hsail.Type.U32X4 if type_ is hsail.Type.B128 else type_
        one = {9: "1.5h", 10: "1.5f", 11: "1.5"}.get(kind.element, "1")
        texts = [f"{kind}({', '.join([one] * kind.count)})" if kind.is_packed else one] * length
    else:
        texts = [f"${letter}{i}" for i in range(length)]
    return f"({', '.join(texts)})" if length > 1 else texts[0]


def every_form():
    """Each value of each field of each form, with operands at random."""
    generator = random.Random(0)
    for opcode in (each for each in hsail.Opcode if each not in CALLS):
        for form in forms._FORMS[opcode]:
            fields = {name: list(values)[:40] for name, values in form.allowed.items()}
            for i in range(max(map(len, fields.values()))):
                chosen = {name: values[i % len(values)] for name, values in fields.items()}
                given = hsail.Modifiers(opcode, **chosen)
                wanted = forms.slots(given)
                lengths = [generator.choice(slot.lengths) for slot in wanted]
                texts = [
                    operand(s, given, n, generator) for s, n in zip(wanted, lengths, strict=True)
                ]
                length = lengths[opcode is hsail.Opcode.COMBINE] if lengths else 1
                separator = " " if opcode is hsail.Opcode.SBR else ", "
                yield f"{spelling.mnemonic(given, length)} {separator.join(texts)};"


def module_of(lines):
    return (
        f"module &m:1:0:$full:$large:$default; {running.EXTENSIONS} fbarrier &f;"
        "function &g(arg_u8 %r[64])() { spill_u8 %spill[64]; @l:\n" + "\n".join(lines) + "};"
    )


@pytest.fixture(scope="module")
def all_forms():
    """Without those that the machine model or their variables rule out."""
    lines = list(every_form())
    wrong = {p.place - 2 for p in hsail.validate(hsail.parse(module_of(lines), check=False))}
    assert len(wrong) < len(lines) // 20
    lines += ["ftos_group_u32_u64 $s0, $d0;", "stof_private_nonull_u64_u32 $d0, $s0;"]
    for test in ("eq", "ne", "lt", "gte"):
        lines += [f"signal_wait_{test}_rlx_s64_sig64 $d0, $d1, 1;"]
        lines += [f"signal_waittimeout_{test}_rlx_s64_sig64 $d0, $d1, 1, 1;"]
    return module_of(line for i, line in enumerate(lines) if i not in wrong)


def check_both_directions(text):
    theirs = hsa.tool(text)
    expected = hsa.printed(theirs)
    assert hsa.printed(hsail.write(hsail.parse(text))) == expected
    assert hsa.printed(hsa.tool(hsail.to_text(hsail.read(theirs)))) == expected


def test_directives_and_constants():
    check_both_directions(SAMPLE)


def test_every_form(all_forms):
    check_both_directions(all_forms)


PREFIXES = {
    "OPCODE": hsail.Opcode, "TYPE": hsail.Type, "SEGMENT": hsail.Segment,
    "ALIGNMENT": hsail.Alignment, "ALLOCATION": hsail.Allocation, "LINKAGE": hsail.Linkage,
    "ROUND": hsail.Round, "PACK": hsail.Pack, "COMPARE": hsail.CompareOperation,
    "ATOMIC": hsail.AtomicOperation, "MEMORY_ORDER": hsail.MemoryOrder, "WIDTH": hsail.Width,
    "MEMORY_SCOPE": hsail.MemoryScope, "GEOMETRY": hsail.ImageGeometry, "PROFILE": hsail.Profile,
    "IMAGE_QUERY": hsail.ImageQuery, "SAMPLER_QUERY": hsail.SamplerQuery, "MACHINE": hsail.MachineModel,
    "CONTROL": hsail.ControlDirective, "REGISTER_KIND": hsail.RegisterKind, "FILTER": hsail.SamplerFilter,
    "CHANNEL_ORDER": hsail.ImageChannelOrder, "CHANNEL_TYPE": hsail.ImageChannelType,
    "ADDRESSING": hsail.SamplerAddressing, "COORD": hsail.SamplerCoordNormalization,
}  # fmt: skip


def members_in(value, seen):
    if isinstance(value, IntEnum):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from members_in(item, seen)
    elif isinstance(value, hsail.Operand | hsail.Entry) and id(value) not in seen:
        seen.add(id(value))
        yield from members_in([*vars(value).values()], seen)


def test_the_enumerations_have_hsailasms_names(all_forms):
    """Its own BRIG is read here, and its own decoder names the same numbers."""
    orders, types = (
        [*map(spelling.spell, e)] for e in (hsail.ImageChannelOrder, hsail.ImageChannelType)
    )
    handles = [
        f"roimg(geometry = {'2ddepth, height = 1' if 'depth' in o else '1d'}, width = 1, channel_order = {o}, channel_type = {types[i % 16]})"
        for i, o in enumerate(orders)
    ]
    handles += [f"samp(coord = normalized, filter = nearest, addressing = {spelling.spell(a)})" for a in hsail.SamplerAddressing]  # fmt: skip
    handles += ["samp(coord = unnormalized, filter = linear, addressing = undefined)"]
    small = "module &m:1:0:$base:$small:$zero; global_sig32 &s;"
    ours, theirs = set(), set()
    for text in all_forms, SAMPLE + f"pragma {', '.join(handles)};", small:
        brig = hsa.tool(text)
        ours |= {(type(m), m.name) for m in members_in(hsail.read(brig).entries, set())}
        theirs |= set(re.findall(r"BRIG_(\w+)", hsa.tool(brig, "-decode").decode(errors="replace")))
    unused = {"NONE", "UNDEF", "WORKITEM", "PSAT", "SSAT"}  # by any valid module
    for prefix, enumeration in PREFIXES.items():
        names = {n.removeprefix(f"{prefix}_") for n in theirs if n.startswith(f"{prefix}_")}
        met = {name for kind, name in ours if kind is enumeration}
        assert {n.replace("AMD_MIPMAP_NUM", "NUM") for n in names} - unused == {
            re.sub("^(ALIGN|WIDTH|GEOMETRY)_", "", name) for name in met
        } - unused
        rest = {member.name for member in enumeration} - met - unused
        assert all(name.endswith("_ARRAY") or name in ("B8", "B16") for name in rest), rest


@pytest.mark.parametrize("flag", ["-bif32", "-bif64"])
def test_brig_inside_elf(flag):
    text = running.text(running.results("$s0"))
    assert running.run(sw.load(hsa.tool(text, flag)))[:, 0].tolist() == list(range(64))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_line_ends_and_byte_order_marks(encoding):
    marked = SAMPLE.replace("\n", "\r\n").encode(encoding)
    assert hsail.write(hsail.parse(marked)) == hsail.write(hsail.parse(SAMPLE))
    assert sw.load(marked).kernels == ["main"]


def test_the_older_names_and_numbers_of_amds_extensions():
    new = (
        "amd_gcn_ld_region_u32 $s0, [4]; amd_mipmap_queryimage_2d_nummiplevels_u32_roimg $s0, $d0;"
    )
    brig = hsail.write(hsail.parse(running.text(new)))
    assert hsail.write(hsail.parse(running.text(re.sub("amd_(?=gcn)|mipmap_", "", new)))) == brig
    load, query = hsail.read(brig).entries[-1].body[-2:]
    other = bytearray(brig)
    assert (other[load.place + 12], other[query.place + 15]) == (128, 6)
    other[load.place + 12], other[query.place + 15] = 9, 128
    assert hsail.write(hsail.read(other)) == brig


def test_damage_is_a_load_error_with_an_offset():
    brig, generator = hsail.write(hsail.parse(SAMPLE)), random.Random(0)
    for size in range(8, len(brig), 97):
        with pytest.raises(sw.LoadError, match="offset 0x"):
            hsail.read(brig[:size])
    for _ in range(500):
        damaged, at = bytearray(brig), generator.randrange(len(brig))
        damaged[at] = generator.choice([0, 255, damaged[at] + 4 & 255, generator.getrandbits(8)])
        try:
            module = hsail.read(damaged)
        except sw.LoadError as error:
            assert ", offset 0x" in str(error)
        else:
            assert hsail.to_text(module) == hsail.to_text(hsail.read(hsail.write(module)))


def test_damaged_text_is_a_load_error():
    generator, words = random.Random(0), re.findall(r"[\w$&%@.]+|\s+|.", SAMPLE)
    for _ in range(300):
        damaged = list(words)
        damaged[generator.randrange(len(words))] = generator.choice(["", *words])
        with suppress(sw.LoadError):
            module = hsail.parse("".join(damaged))
            assert hsail.write(hsail.parse(hsail.to_text(module))) == hsail.write(module)


def test_a_cycle_and_an_unknown_version():
    brig = bytearray(hsail.write(hsail.parse(running.text("ld_u32 $s0, [$d0+0x1234];"))))
    at, operands = brig.index(struct.pack("<Q", 0x1234)) - 12, brig.index(b"hsa_operand") - 16
    struct.pack_into("<I", brig, at + 8, at - operands)
    with pytest.raises(sw.LoadError, match=f"offset {at:#x}: this operand is part of itself"):
        sw.load(bytes(brig))
    brig[8] = 2
    with pytest.raises(sw.LoadError, match=r"offset 0x8: BRIG 2\.0 is unknown"):
        sw.load(bytes(brig))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("add_u32 $s0, $s1;", "takes 3 operands, not 2"),
        ("add_u32 $s0, $s1, 1, 2;", "takes 3 operands, not 4"),
        ("add_u32 $s0, $d1, 1;", "operand 2 must be a register of 32 bits"),
        ("add_b32 $s0, $s1, 1;", "cannot have the type `b32`"),
        ("add_u8x4 $s0, $s1, $s1;", "its pack is missing"),
        ("add_f32 $s0, $s1, 1;", "is an integer, where f32 is needed"),
        ("add_up_ftz_f32 $s0, $s1, $s1;", "misplaced modifier `_ftz`"),
        ("frobnicate_u32 $s0;", "unknown opcode `frobnicate`"),
        ("ld_v2_u32 ($s0, $s0), [$d0];", "has a register twice"),
        ("ld_group_u32 $s0, [%out];", "names no variable of the group segment"),
        ("workitemid_u32 $s0, 3;", "must be at most 2"),
        ("br @nowhere;", "`@nowhere` is not defined"),
        ("{ ret; }", "needs one call, not 0"),
        ("call &k () ();", "must be in an argument block"),
        ("group_u32 %late;", "definitions must precede instructions"),
        ("/* never closed", "a comment is not closed"),
    ],
)
def test_errors_name_their_line(body, cause):
    with pytest.raises(sw.LoadError, match=f"line 4: .*{re.escape(cause)}"):
        running.load(body)
    with pytest.raises(AssertionError):
        hsa.tool(running.text(body))


def test_the_validator_lists_every_error():
    module = hsail.parse(running.text("abs_u32 $s0, 1;\nnop $s0;"), check=False)
    assert [problem.place for problem in hsail.validate(module)] == [4, 5]
    with pytest.raises(sw.LoadError, match=r"line 4: .*\n.*line 5: "):
        hsail.write(module)
