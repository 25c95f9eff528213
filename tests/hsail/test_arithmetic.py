"""Arithmetic on edge values and seeded random ones, against the manual's definitions."""

import math
import random
import re
from functools import cache
from itertools import product

import numpy as np
import pytest
from conformance import numbers
from conformance.numbers import FORMATS, is_nan, signed

from hsail import models, running

ROWS = 256
MODES = {"near": "rn", "zero": "rz", "up": "rp", "down": "rm"}
INVALID, BY_ZERO, OVERFLOW, UNDERFLOW, INEXACT = 1, 2, 4, 8, 16


def shape(type_):
    """The type of its elements, their size and their count."""
    element, _, count = type_.partition("x")
    return element, int(element[1:]), int(count or 1)


def register(type_, number):
    _, size, count = shape(type_)
    return f"${ {1: 'c', 64: 'd', 128: 'q'}.get(size * count, 's') }{number}"


@cache
def inputs(*types):
    """Rows of the old destination and the sources."""
    generator = random.Random(0)

    def value(type_, edge):
        element, size, count = shape(type_)
        if size in (1, 128):
            return generator.getrandbits(size)
        parts = [numbers.random_value(element, generator) for _ in range(count)]
        return models.join(parts if edge is None else [edge, *parts[1:]], size)

    def edges(type_):
        element, size, _ = shape(type_)
        signalling = [FORMATS[element].largest_bits + 4] if element[0] == "f" else []
        return [None] if size in (1, 128) else numbers.edges(element) + signalling

    rows = [*product([None], *map(edges, types[1:3]))] + [()] * ROWS
    return [[*map(value, types, (*row, *[None] * 5))] for row in rows[:ROWS]]


class Form:
    """`mnemonic sources... [=destination] [#constant]`. A number repeats the mnemonic's last type."""

    def __init__(self, description, default_mode="rn"):
        self.mnemonic, *words = description.split()
        self.opcode = re.match(r"amd_gcn_(frexp_|trig_)?[^_]+|[^_]+", self.mnemonic)[0]
        self.modifiers = self.mnemonic[len(self.opcode) + 1 :].split("_")
        types = [word for word in self.modifiers if re.match(r"[usfb]\d", word)]
        self.dest = next((word[1:] for word in words if word[0] == "="), None) or types[0]
        self.constant = next((int(word[1:], 0) for word in words if word[0] == "#"), None)
        named = ([types[-1]] * int(w) if w.isdigit() else [w] for w in words if w[0] not in "=#")
        self.sources = [type_ for some in named for type_ in some]
        element, self.size, self.count = shape(self.dest)
        self.format, self.signed = FORMATS.get(element), element[0] == "s"
        self.source_size = shape(self.sources[0])[1]
        spelt = re.search(r"_s?(near|zero|up|down)i?_", self.mnemonic)
        self.mode = MODES[spelt[1]] if spelt else default_mode if self.format else "rz"
        self.control = next((w for w in self.modifiers if re.fullmatch("[ps]{1,2}", w)), "pppp")
        self.rows = inputs(self.dest, *self.sources)

    def code(self, index):
        lines, types = [], [self.dest, *self.sources]
        names = [register(type_, 10 + i) for i, type_ in enumerate(types)]
        for i, name in enumerate(names):
            place, kind = f"[$d2+{(index * 5 + i) * 16}]", {"d": "u64", "q": "b128"}.get(name[1])
            lines.append(f"ld_global_{kind or 'u32'} {name.replace('c', 's')}, {place};")
            lines += [f"cvt_b1_u32 {name}, $s{name[2:]};"] * (name[1] == "c")
        constant = [] if self.constant is None else [str(self.constant)]
        lines += ["cleardetectexcept_u32 31;", f"{self.mnemonic} {', '.join(names + constant)};"]
        lines += ["getdetectexcept_u32 $s1;"] + ["cvt_u32_b1 $s10, $c10;"] * (names[0] == "$c10")
        kind = {"d": "u64", "q": "b128"}.get(names[0][1], "u32")
        lines.append(f"st_global_{kind} {names[0].replace('c', 's')}, [$d3+{32 * index}];")
        return "\n".join([*lines, f"st_global_u32 $s1, [$d3+{32 * index + 16}];"])

    def decoded(self, bits, type_):
        element, size, _ = shape(type_)
        if element[0] != "f":
            return signed(bits, size) if element[0] == "s" else bits
        format_ = FORMATS[element]
        value = format_.decode(bits)
        if is_nan(value):
            self.has_signalling |= not bits >> format_.fraction_bits - 1 & 1
            self.payloads.append((bits | 1 << format_.fraction_bits - 1) & format_.canonical_nan)
        return format_.flush(value) if "ftz" in self.modifiers else value

    def element(self, columns):
        """The bits that one element of the result may have (None for any), and its exceptions."""
        self.has_signalling, self.payloads = False, []
        values = [*map(self.decoded, columns, self.sources)]
        table = models.FLOATS if self.sources[0][0] == "f" else models.INTEGERS
        exact = (models.MIXED.get(self.opcode) or models.find(table, self.opcode))(self, *values)
        flags = INVALID * self.has_signalling
        if self.opcode == "cmp" and self.modifiers[0][0] == "s" and self.payloads:
            flags = INVALID
        if not self.format:
            if "sat" in self.modifiers:
                low, high = models.integer_range(self)
                exact = min(max(exact, low), high)
            if self.opcode == "cvt" and self.sources[0][0] == "f" and self.size > 1:
                is_signalling = re.search("_s(near|zero|up|down)i", self.mnemonic)
                flags |= INVALID if exact is None else INEXACT * bool(
                    is_signalling and exact != values[0]
                )  # fmt: skip
            return exact if exact is None else [exact % 2**self.size], flags
        if is_nan(exact):
            keeps = (
                self.payloads and self.opcode not in ("cvt", "fma", "mad") and self.opcode[0] != "n"
            )
            is_open = not keeps or self.opcode.startswith("amd")
            allowed = math.nan if is_open else [p | s << self.size - 1 for p in self.payloads for s in (0, 1)]  # fmt: skip
            return allowed, flags | INVALID * (not self.payloads)
        format_ = self.format
        bits = format_.encode(exact, self.mode)
        rounded, is_inexact = format_.decode(bits), format_.decode(bits) != exact
        is_tiny, flushes = abs(rounded) < format_.smallest_normal, "ftz" in self.modifiers
        is_huge = abs(rounded) == math.inf or abs(exact) >= 2 ** (2 - format_.lowest_exponent)
        flags |= is_inexact * (INEXACT | OVERFLOW * is_huge)
        flags |= UNDERFLOW * (is_tiny and (is_inexact or (flushes and exact != 0)))
        if self.opcode == "div" and values[1] == 0 and models.is_ordinary(values[0]):
            flags |= BY_ZERO
        return [bits & 1 << self.size - 1 if is_tiny and flushes else bits], flags

    def expected(self, old, *row):
        columns = [models.split(x, *shape(t)[1:]) for x, t in zip(row, self.sources, strict=True)]
        whole = models.find(models.WHOLE, self.opcode)
        count = self.count if "p" in self.control else 1
        if whole and (self.format or self.opcode not in ("abs", "neg")):
            pairs = zip(self.control, columns, strict=False)
            parts = whole(self, *([c[0]] * len(c) if mode == "s" else c for mode, c in pairs))
            found = [([part % 2**self.size], 0) for part in parts[:count]]
        else:
            pairs = [*zip(self.control, columns, strict=False)]
            found = [self.element([c[i % len(c) * (m == "p")] for m, c in pairs]) for i in range(count)]  # fmt: skip
        return found + [([kept], 0) for kept in models.split(old, self.size, self.count)[count:]]

    def problem(self, row, result, flags):
        wanted, parts = self.expected(*row), models.split(result, self.size, self.count)
        is_right = all(
            allowed is None or (is_nan(self.format.decode(part)) if allowed is math.nan else part in allowed)
            for (allowed, _), part in zip(wanted, parts, strict=True)
        )  # fmt: skip
        if self.count == 1 and self.size in (8, 16) and not self.format:
            is_right &= result == (signed(parts[0], self.size) if self.signed else parts[0]) % 2**32
        raised = np.bitwise_or.reduce([each for _, each in wanted])
        if not is_right or flags not in (None, raised):
            return f"{self.mnemonic} {[*map(hex, row[1:])]}: {result:#x} {flags}, not {wanted}"
        return None


def problems(descriptions, kind="$full:$large:$default", watching=False):
    forms = [Form(each, "rz" if "zero" in kind else "rn") for each in descriptions]
    body = "\n".join(form.code(i) for i, form in enumerate(forms))
    start = f"""ld_kernarg_u64 $d2, [%table]; mad_u64 $d2, $d1, {80 * len(forms)}, $d2;
        ld_kernarg_u64 $d3, [%results]; mad_u64 $d3, $d1, {32 * len(forms)}, $d3;"""
    module = running.load(
        start + (body if watching else re.sub(r"\w+detectexcept.*", "", body)),
        "kernarg_u64 %table, kernarg_u64 %results",
        head="enabledetectexceptions 31;" * watching, kind=kind,
    )  # fmt: skip
    cells = (x for i in range(ROWS) for form in forms for x in [*form.rows[i], 0, 0, 0][:5])
    table = np.frombuffer(b"".join(x.to_bytes(16, "little") for x in cells), np.uint8).copy()
    out, block = np.zeros((ROWS, len(forms), 32), np.uint8), 1 if watching else 16
    running.run(module, table, out, grid=ROWS // block, block=block)
    for i, form in enumerate(forms):
        each = (
            form.problem(row, int.from_bytes(got[:16], "little"), got[16] if watching else None)
            for row, got in zip(form.rows, out[:, i], strict=True)
        )
        yield from filter(None, [next(filter(None, each), None)])


def every(*parts):
    """Each part lists alternatives, of which `-` is nothing."""
    *names, rest = parts
    chosen = product(*(part.split() for part in names))
    return [f"{'_'.join(word for word in words if word != '-')} {rest}" for words in chosen]


INTEGERS, FLOATS = "u32 s32 u64 s64", "f16 f32 f64"
ORDERED = "eq ne lt le gt ge"
TO_INTEGER = "neari_sat zeroi_sat upi_sat downi_sat"
GROUPS = {
    "integers": [
        *every("add sub mul mulhi div rem min max carry borrow", INTEGERS, "2"),
        *every("abs neg", "s32 s64", "1"), *every("mad", INTEGERS, "3"),
        *every("mul24 mul24hi", "u32 s32", "2"), *every("mad24 mad24hi", "u32 s32", "3"),
    ],
    "bits": [
        *every("shl shr", INTEGERS + " u8x4 s8x8 s16x2 u32x2 s64x2", "1 u32"),
        *every("and or xor", "b1 b32 b64", "2"), *every("not", "b1 b32 b64", "1"),
        *every("popcount_u32 bitrev", "b32 b64", "1"), *every("firstbit_u32 lastbit_u32", INTEGERS, "1"),
        *every("bitextract", INTEGERS, "1 u32 u32"), *every("bitinsert", "u32 s64", "2 u32 u32"),
        *every("bitmask", "b32 b64", "u32 u32"), *every("bitselect", "b32 b64", "3"),
    ],
    "packed integers": [
        *every("add sub mul", "pp_sat", "u8x4 s8x4 u16x2 s16x2 u32x2 s32x2 u64x2 s64x2", "2"),
        *every("sub", "pp ps sp ss ps_sat sp_sat ss_sat", "s16x4", "2"), "add_ss_u8x16 2",
        *every("mulhi min max mul", "pp", "u8x4 s16x2 s32x2 u64x2", "2"),
        *every("abs neg", "p s", "s8x4 s32x4", "1"),
    ],
    "moves": [
        *every("mov", "b1 b32 b64 b128 f16", "1"), *every("cmov", "b1 b32 b64", "b1 2"),
        "cmov_s8x4 u8x4 2", "cmov_f32x4 u32x4 2", "shuffle_u8x4 2 #0x1b", "shuffle_s8x8 2 #0xfac688",
        "shuffle_f16x4 2 #0x9c", "shuffle_f32x2 2 #1", *every("unpacklo unpackhi", "u8x8 f16x2", "2"),
        "pack_s8x16_s32 s8x16 1 u32", "pack_f16x4_f16 f16x4 1 u32", "pack_f64x2_f64 f64x2 1 u32",
        *every("unpack", "s32_s8x8 u32_u16x8 f32_f32x4 s64_s64x2 f16_f16x2", "1 u32"),
        *every("bitalign_b32 bytealign_b32 lerp_u8x4", "3"), *every("sad_u32", "u32 u16x2 u8x4", "2 u32"),
        "sadhi_u16x2_u8x4 2 u16x2", "packcvt_u8x4_f32 4", "unpackcvt_f32_u8x4 1 #2",
    ],
    **{
        f"rounding {type_}": [
            *every("add sub mul div", "- zero up down ftz", type_, "2"),
            *every("fma", "- zero up down ftz", type_, "3"), f"mad_ftz_up_{type_} 3",
            *every("sqrt fract", "near zero up down ftz", type_, "1"),
        ]
        for type_ in FLOATS.split()
    },
    "other floats": [
        *every("ceil floor trunc rint", "- ftz", FLOATS, "1"), *every("min max", "- ftz", FLOATS, "2"),
        *every("abs neg nsqrt nrcp", FLOATS, "1"), *every("copysign", FLOATS, "2"), "nfma_f32 3",
        *every("class_b1", FLOATS, "1 u32"),
    ],
    "packed floats": [
        "add_pp_f16x2 2", "div_ftz_up_ps_f16x4 2", "sub_down_sp_f32x4 2", "mul_ss_f64x2 2",
        "max_pp_f16x2 2", "sqrt_s_f32x2 1", "floor_p_f16x8 1", "fract_p_f64x2 1", "neg_s_f16x2 1",
        "abs_p_f32x4 1", "copysign_ps_f16x4 2",
    ],
    "comparisons": [
        *every("cmp", ORDERED, "b1_s32 u64_u64 f32_f16", "2"), *every("cmp", "eq ne", "f16_b1 s32_b64", "2"),
        *every("cmp", "equ neu ltu leu gtu geu num nan slt sgeu snan snum sne", "b1_f32", "2"),
        "cmp_gt_ftz_f64_f64 2", "cmp_lt_pp_u8x8_s8x8 2", "cmp_geu_ftz_pp_u16x2_f16x2 2",
    ],
    "to integers": [
        *every("cvt", "b1", "u8 s64 f16 f32", "1"), *every("cvt", "u8 s16 u32 s32 s64", "b1", "1"),
        *every("cvt", "s8 u16 u64", "s32 u32", "1"), *every("cvt", "u32 s64", "s8 u16", "1"),
        *every("cvt", TO_INTEGER, "s32_f32 u64_f64 u8_f16", "1"), "cvt_ftz_b1_f64 1",
        *every("cvt", "- ftz_upi neari_sat", "u32_f64 s64_f32 s16_f32", "1"),
    ],
    "to floats": [
        *every("cvt", "- zero up down", "f16_f32 f16_f64 f32_f64 f16_s32 f32_u32 f32_s64 f64_u64", "1"),
        *every("cvt", "- ftz", "f32_f16 f64_f16 f64_f32", "1"), "cvt_ftz_f32_f64 1",
        *every("cvt", FLOATS, "b1 s8 u64", "1"), "cvt_up_f64_s32 1",
    ],
    "amd": [
        "amd_gcn_madu u32 u32 u64 =u64", "amd_gcn_mads s32 s32 s64 =s64", "amd_gcn_bfm_b32 2",
        *every("amd_gcn_min amd_gcn_max", "u32 s32 f16 f64", "2"),
        *every("amd_gcn_min3 amd_gcn_max3 amd_gcn_med3", "u32 s32 f32", "3"),
        *every("amd_gcn_divrelaxed amd_gcn_divrelaxed_ftz amd_gcn_divrelaxednarrow", "f32", "2"),
        *every("amd_gcn_fldexp", "- ftz", FLOATS, "1 s32"), *every("amd_gcn_frexp_mant", FLOATS, "1"),
        *every("amd_gcn_frexp_exp", FLOATS, "1 =s32"), "amd_gcn_trig_preop_f64 1 u32",
        *every("amd_gcn_msad amd_gcn_sadw amd_gcn_sadd", "b32", "3"),
        *every("amd_gcn_qsad amd_gcn_mqsad", "b64", "1 b32 1"),
    ],
}  # fmt: skip


@pytest.mark.parametrize("group", GROUPS)
def test_instructions(group):
    assert list(problems(GROUPS[group])) == []


def test_the_default_rounding_of_the_base_profile():
    forms = ["add_ftz_f32 2", "mul_ftz_f16 2", "cvt_f32_u64 1", "cvt_ftz_f16_f32 1"]
    assert list(problems(forms, "$base:$large:$zero")) == []


@pytest.mark.parametrize("type_", FLOATS.split())
def test_exception_flags(type_):
    forms = [
        *every("add mul div", "- zero ftz_up", type_, "2"), f"fma_down_{type_} 3", f"sqrt_{type_} 1",
        f"min_{type_} 2", f"neg_{type_} 1", *every("cmp", "lt slt", f"b1_{type_}", "2"),
        *every("cvt", "zeroi sneari", f"s16_{type_}", "1"), *every("cvt", "- down", f"{type_}_s64", "1"),
        {"f16": "mul_pp_f16x2 2", "f32": "cvt_zero_f16_f32 1", "f64": "cvt_f32_f64 1"}[type_],
    ]  # fmt: skip
    assert list(problems(forms, watching=True)) == []


def test_native_functions():
    names = {"nsin": np.sin, "ncos": np.cos, "nexp2": np.exp2, "nlog2": np.log2}
    names["nrsqrt"] = lambda x: x**-0.5
    body = "cvt_f32_u32 $s1, $s0; mad_f32 $s1, $s1, 0.125f, 0.0625f;"
    body += "".join(
        f"{n}_f32 $s2, $s1; st_global_f32 $s2, [$d0+{4 * i}];" for i, n in enumerate(names)
    )
    x = np.arange(64) / 8 + 1 / 16
    found = running.run(running.load(body), dtype=np.float32)[:, :5].T
    np.testing.assert_allclose(found, [f(x) for f in names.values()], rtol=1e-6, atol=1e-6)


def test_vectors_of_registers():
    body = """combine_v2_b64_b32 $d2, ($s0, 7); combine_v2_b128_b64 $q0, (WAVESIZE, $d2);
        expand_v4_b32_b128 ($s1, $s2, $s3, $s4), $q0; combine_v4_b128_b32 $q1, ($s4, $s3, $s2, $s1);
        expand_v2_b64_b128 ($d2, $d3), $q1; expand_v2_b32_b64 ($s1, $s2), $d2;
        st_v2_global_u32 ($s2, $s1), [$d0]; st_global_u64 $d3, [$d0+8];
        amd_gcn_mqsad4 ($s1, $s2, $s3, $s4), 0x0807060504030201, 0x01000a01, ($s0, 0, 0, 100);
        st_v4_global_u32 ($s1, $s2, $s3, $s4), [$d0+16];"""
    sums = [abs(i + 1 - 1) + abs(i + 2 - 10) + abs(i + 4 - 1) for i in range(4)]
    expected = [[i, 7, 0, 64, sums[0] + i, *sums[1:3], sums[3] + 100] for i in range(64)]
    assert running.run(running.load(body))[:, :8].tolist() == expected
