"""Every instruction of the ALUs, in each of its encodings, on edge values and random ones."""

import random
import re
from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from conformance import numbers
from conformance.numbers import FORMATS, is_nan, signed
from support import variants

from gcn3 import running
from gcn3.models import MODELS, Near, Unflushed, clamp
from softwarp.gcn3.opcodes import opcodes

ROWS, CONSTANT, LITERALS = 448, 0x8001, {"f32": 0x40490FDB, "f16": 0x4248}
# Each class of value has three columns, from this word of a row on.
COLUMNS = {"b64": 0, "f64": 6, "b32": 12, "f32": 15, "f16": 18}
FLAG, WORDS, FIRST, RESULT = 21, 24, 16, 48  # the rows are loaded from register FIRST on
MORE_EDGES = {
    "b32": [31, 32, 0x8000, 0x0C0D0809, 0x00200005],
    "b64": [2**32, 2**32 - 1],
    "f32": [0x7F800001, 0x3F000000, 0x40200000, 0xBFC00000],
    "f64": [0x7FF0000000000001, 0x3FE0 << 48, 0x4004 << 48, 0xBFF8 << 48],
    "f16": [0x7C01, 0x3800, 0x4100, 0xBE00],
}


def model_of(name):
    return next((model for pattern, model in MODELS.items() if re.fullmatch(pattern, name)), None)


def class_of(type_):
    return type_ if type_ in FORMATS else "b64" if type_[1:] in ("64", "128") else "b32"


def size_of(type_):
    return 2 if type_ == "mask" else -(-int(type_[1:]) // 32)


@cache
def table():
    generator, words = random.Random(0), np.zeros((ROWS, WORDS), np.uint32)
    for type_, start in COLUMNS.items():
        edges, size = numbers.edges(type_) + MORE_EDGES[type_], size_of(type_)
        rows = [(*pair, generator.choice(edges)) for pair in product(edges, edges)]
        rows += [
            [numbers.random_value(type_, generator) for _ in range(3)]
            for _ in range(ROWS - len(rows))
        ]
        junk = 0xABCD0000 * (type_ == "f16")
        words[:, start : start + 3 * size] = np.array(
            [[x | junk for x in row] for row in rows], f"u{4 * size}"
        ).view(np.uint32)
    words[:, FLAG] = [generator.getrandbits(1) for _ in range(ROWS)]
    return words


class Form:
    def __init__(self, format_, opcode, modifiers=""):
        self.format, self.name, self.types, self.modifiers = (
            format_,
            opcode.mnemonic,
            dict(opcode.operands),
            modifiers,
        )
        self.bank = "s" if format_[0] == "S" else "v"
        self.sources = [field for field in self.types if field[1:] != "dst"]
        self.result = self.types.get(f"{self.bank}dst", "b32")
        is_plain = opcode.family == "VOP3" or format_[0] == "S" or "literal" in self.types
        self.suffix = "" if is_plain else "_e64" if format_ == "VOP3" else "_e32"

    def column(self, field):
        type_ = self.types.get(field, "b32")
        position = 2 if field[1:] == "dst" else int(field[-1])
        return COLUMNS[class_of(type_)] + size_of(class_of(type_)) * position * (type_ != "b128")

    def registers(self, first, count):
        return f"{self.bank}{first}" if count == 1 else f"{self.bank}[{first}:{first + count - 1}]"

    def operand(self, field):
        type_ = self.types[field]
        if type_ in ("mask", "hex") or field == "literal":
            return "vcc" if type_ == "mask" else hex(LITERALS.get(type_, CONSTANT))
        text = self.registers(
            RESULT if field[1:] == "dst" else FIRST + self.column(field), size_of(type_)
        )
        return (
            {"src0": f"-|{text}|", "src1": f"-{text}"}.get(field, text)
            if "neg" in self.modifiers
            else text
        )

    def __str__(self):
        return f"{self.name}{self.suffix} {', '.join(map(self.operand, self.types))} {self.modifiers.replace('neg', '')}"

    def code(self):
        """It leaves four words: the result and the flag, which gives way to a result of four."""
        old = FIRST + self.column(f"{self.bank}dst")
        before = "".join(
            f"{self.bank}_mov_b32 {self.bank}{RESULT + i}, {self.bank}{old + i};" for i in range(2)
        )
        if self.bank == "s":
            return f"{before} s_cmp_lg_u32 s{FIRST + FLAG}, 0; {self}; s_cselect_b32 s51, 1, 0; s_store_dwordx4 s[48:51], s[8:9], 0; s_add_u32 s8, s8, {16 * ROWS}; s_addc_u32 s9, s9, 0;"
        flag = (
            "s_mov_b64 s[20:21], exec; s_mov_b64 exec, -1; s_and_b64 vcc, vcc, s[20:21];"
            if "cmpx" in self.name
            else ""
        )
        flag += "v_cndmask_b32 v51, 0, 1, vcc;" * (self.result != "b128")
        return f"{before} v_cmp_ne_u32 vcc, 0, v{FIRST + FLAG}; {self}; {flag} flat_store_dwordx4 v[2:3], v[48:51]; v_add_u32 v2, vcc, {16 * ROWS}, v2; v_addc_u32 v3, vcc, 0, v3, vcc;"

    def raw(self, field, row):
        type_ = self.types.get(field, "b32")
        if type_ == "mask":
            return int(row[FLAG])
        if type_ == "hex" or field == "literal":
            return LITERALS.get(type_, CONSTANT)
        width, start = int(type_[1:]), self.column(field)
        bits = int.from_bytes(row[start : start + size_of(type_)].tobytes(), "little") % 2**width
        if "neg" in self.modifiers and field in ("src0", "src1"):
            bits = bits | 1 << width - 1 if field == "src0" else bits ^ 1 << width - 1
        return bits

    def value(self, field, row, flushes):
        type_, bits = self.types.get(field, "b32"), self.raw(field, row)
        if type_ in FORMATS:
            value = FORMATS[type_].decode(bits)
            return (
                FORMATS[type_].flush(value)
                if flushes and not re.search("min|max|med|class", self.name)
                else value
            )
        if type_ == "hex":
            return bits if self.name.endswith("u32") else signed(bits, 16)
        return signed(bits, int(type_[1:])) if type_[0] in "in" else bits

    def problem(self, row, lane, found, mode, flushes):
        floats = [
            (FORMATS[self.types[f]], self.raw(f, row))
            for f in self.sources
            if self.types[f] in FORMATS
        ]
        format_ = FORMATS.get(self.result) or (floats and floats[0][0])
        state = SimpleNamespace(
            name=self.name, bits=int(re.findall(r"\d+", self.name)[-1]), scc=int(row[FLAG]), lane=lane, mode=mode,
            old=self.value(f"{self.bank}dst", row, False), format=format_, flushes=flushes,
            signalling=any(is_nan(f.decode(x)) and not x >> f.fraction_bits - 1 & 1 for f, x in floats),
            rounded=lambda x: x if is_nan(x) else format_.decode(format_.encode(x, mode)),
        )  # fmt: skip
        sources = [self.value(field, row, flushes) for field in self.sources]
        expected, flag = model_of(self.name)(state, *sources), row[FLAG]
        if type(expected) is tuple:
            expected, flag = (
                expected if self.bank == "s" or "sdst" in self.types else (expected[0], flag)
            )
        bits = int.from_bytes(found[: size_of(self.result)].tobytes(), "little")
        if self.matches(bits, expected, state) and (self.result == "b128" or found[3] == flag):
            return None
        return f"{self} of {sources} in {mode}: {bits:#x} and {found[3]}, not {expected} and {flag}"

    def matches(self, bits, expected, state):
        width, format_ = int(self.result[1:]), FORMATS.get(self.result)
        if not format_:
            low = -(2 ** (width - 1)) * (self.result[0] == "i")
            return (
                bits
                == (
                    clamp(expected, low, low + 2**width - 1)
                    if "clamp" in self.modifiers
                    else expected
                )
                % 2**width
            )
        value = expected.value if isinstance(expected, Near | Unflushed) else expected
        if "clamp" in self.modifiers:
            value = min(value, 1) if value > 0 else 0.0
        if is_nan(value):
            return bits < 2**width and is_nan(format_.decode(bits))
        value = state.rounded(value)
        wanted = format_.encode(
            format_.flush(value) if state.flushes and not isinstance(expected, Unflushed) else value
        )
        if isinstance(expected, Near):
            return abs(bits - wanted) <= 2 or (
                expected.absolute and abs(format_.decode(bits) - value) <= expected.absolute
            )
        return bits == wanted


def forms(*formats, pattern=".*", modifiers=""):
    every = ((format_, opcode) for format_ in formats for opcode in opcodes(format_).values())
    return [
        Form(f, opcode, modifiers)
        for f, opcode in every
        if re.fullmatch(pattern, opcode.mnemonic) and model_of(opcode.mnemonic)
    ]


def problems(chosen, mode="rn", flushes=False):
    if chosen[0].bank == "s":
        start = f"s_mul_i32 s13, s12, {4 * WORDS}; s_load_dwordx16 s[16:31], s[10:11], s13; s_add_u32 s13, s13, 64;"
        start += "s_load_dwordx8 s[32:39], s[10:11], s13; s_lshl_b32 s13, s12, 4; s_add_u32 s8, s8, s13; s_addc_u32 s9, s9, 0;"
    else:
        start = f"v_mov_b32 v6, {4 * WORDS}; v_mad_u64_u32 v[4:5], vcc, v0, v6, s[10:11]; v_mad_u64_u32 v[2:3], vcc, v0, 16, s[8:9];"
        start += "".join(
            f"flat_load_dwordx4 v[{n}:{n + 3}], v[4:5]; v_add_u32 v4, vcc, 16, v4; v_addc_u32 v5, vcc, 0, v5, vcc;"
            for n in range(FIRST, FIRST + WORDS, 4)
        )
    settings = {
        f"float_round_mode_{n}": ["rn", "rp", "rm", "rz"].index(mode) for n in ("32", "16_64")
    }
    settings |= {f"float_denorm_mode_{n}": 0 if flushes else 3 for n in ("32", "16_64")}
    out = np.zeros((len(chosen), ROWS, 4), np.uint32)
    shape = (ROWS, 1) if chosen[0].bank == "s" else (1, ROWS)
    running.load(start + "".join(form.code() for form in chosen), **settings).launch(
        *shape, out, table(), timeout=60
    )
    for form, results in zip(chosen, out, strict=True):
        each = (
            form.problem(row, i % 64, found, mode, flushes)
            for i, (row, found) in enumerate(zip(table(), results, strict=True))
        )
        yield from filter(None, [next(filter(None, each), None)])


PLAIN = [forms("SOP1", "SOP2", "SOPC", "SOPK"), forms("VOP1", "VOP2", "VOPC", "VOP3")]
BATCHES = {
    f"{group[i].format}-{group[i].name}": group[i : i + 60]
    for group in PLAIN
    for i in range(0, len(group), 60)
}
ROUNDED = "v_(add|sub|subrev|mul|mad|mac|fma|ldexp|fract|cvt)_f.*"


@pytest.mark.parametrize("batch", BATCHES)
def test_instructions(batch, monkeypatch):
    """LLVM's optimisers take most of the time, so they see only some of the batches."""
    if [*BATCHES].index(batch) % 6:
        variants.select(monkeypatch, "interpreted")
    assert list(problems(BATCHES[batch])) == []


@pytest.mark.parametrize("mode", ["rp", "rm", "rz"])
def test_rounding_modes(mode, monkeypatch):
    if mode != "rm":
        variants.select(monkeypatch, "interpreted")
    assert list(problems(forms("VOP3", pattern=ROUNDED), mode)) == []


@pytest.mark.parametrize("variant", ["avx2", "sse4"])
def test_integers_round_down_on_cpus_with_no_unsigned_conversion(variant, monkeypatch):
    variants.select(monkeypatch, variant)
    assert list(problems(forms("VOP3", pattern="v_cvt_f.._[iu]32"), "rm")) == []


@pytest.mark.parametrize(
    "pattern", [ROUNDED, r"v_(cmp_(lt|class)|min|ceil|frexp|rcp|sqrt|cvt_(flr|pkrtz)|div).*f\d\d"]
)
def test_subnormals_are_flushed(pattern):
    assert list(problems(forms("VOP3", pattern=pattern), flushes=True)) == []


@pytest.mark.parametrize(
    ("pattern", "modifiers"),
    [
        (r"v_(sub|fma|max|cmp_le|cmp_class|cvt_f32|cvt_i32|floor)_f\d\d", "neg"),
        ("v_(add|mul|fma|max)_f..", "clamp"),
        (r"v_((add|sub)(c|b|)(rev)?_u..|mad_[iu].*|mul_.32_.24|m?sad_.*)", "clamp"),
    ],
)
def test_modifiers(pattern, modifiers):
    chosen = [
        form
        for form in forms("VOP3", pattern=pattern, modifiers=modifiers)
        if "class" not in form.name
    ]
    assert list(problems(chosen)) == []
