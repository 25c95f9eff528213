"""Bytes to instructions. What the formats do not share is in one method for each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from softwarp.errors import LoadError
from softwarp.gcn3 import syntax
from softwarp.gcn3.formats import BY_PREFIX, EXTENSIONS, LAYOUTS, PREFIX_BITS, VOP3_WITH_CARRY
from softwarp.gcn3.instruction import Instruction
from softwarp.gcn3.opcodes import has_long_form, opcodes
from softwarp.gcn3.operands import LITERAL, VCC, VGPR, Operand, Undefined, width_of

Code = bytes | bytearray | memoryview

_VECTOR_FIELDS = ("v", "addr", "data")  # how the names of those that hold a VGPR begin
_SCALES = {"sbase": 2, "srsrc": 4, "ssamp": 4}
_ONLY_IN_GDS = ("ds_gws", "ds_ordered")
_CLAMPING_INTEGERS = (
    "v_sad",
    "v_msad",
    "v_qsad",
    "v_mqsad",
    "v_mad_i",
    "v_mad_u",
    "v_mul_i32",
    "v_mul_u32",
    "v_add",
    "v_sub",
)
# LLVM lets these have an output modifier, which has no effect.
_SCALING_INTEGERS = ("v_cvt_i", "v_cvt_u", "v_cvt_pkrtz", "v_frexp_exp_i16", "v_frexp_exp_i32_f64")
_FOR_ONE_LANE = ("v_readlane_b32", "v_writelane_b32", "v_readfirstlane_b32")
_NEED_A_VGPR = ("v_readlane_b32", "v_readfirstlane_b32", "v_movrels_b32", "v_movrelsd_b32")


def decode(code: Code, offset: int = 0, end: int | None = None) -> list[Instruction]:
    """The instructions from `offset` to `end`. A `LoadError` gives the offset of what is none."""
    code, found = memoryview(code).cast("B")[:end], []
    while offset < len(code):
        try:
            found.append(decode_one(code, offset))
        except Undefined as problem:
            raise LoadError(f"offset {offset:#x}: {problem}") from None
        offset += found[-1].size
    return found


def decode_one(code: Code, offset: int) -> Instruction:
    return _Decoder(code, offset).run()


class _Decoder:
    def __init__(self, code: Code, offset: int) -> None:
        self.code, self.offset, self.size = code, offset, 0
        bits = self.next_word()
        self.format = BY_PREFIX[bits >> 32 - PREFIX_BITS] or ""
        if not self.format:
            raise Undefined(f"{bits:#010x} is in no instruction format")
        if LAYOUTS[self.format].size == 8:
            bits |= self.next_word() << 32
        self.bits, self.fields = bits, LAYOUTS[self.format].read(bits)
        number = self.fields.get("op", 0)
        if number not in opcodes(self.format):
            raise Undefined(f"the {self.format} opcode {number} is undefined")
        self.opcode = opcodes(self.format)[number]
        self.name, self.types = self.opcode.mnemonic, dict(self.opcode.operands)
        self.extension = self.suffix = self.flaw = ""
        self.modifiers: list[str] = []

    def run(self) -> Instruction:
        kind = "short_vector" if self.format in ("VOP1", "VOP2", "VOPC") else self.format.lower()
        operands = tuple(getattr(self, kind, self.plain)())
        flaws = (f"its operand `{o.text}` {o.flaw}" for o in operands if o.flaw)
        return Instruction(
            self.offset, self.size, self.format, self.name, operands, tuple(self.modifiers),
            self.fields, self.extension, self.suffix, next(flaws, self.flaw),
        )  # fmt: skip

    def next_word(self) -> int:
        word = self.code[self.offset + self.size :][:4]
        if len(word) < 4:
            raise Undefined("the code ends in the middle of an instruction")
        self.size += 4
        return int.from_bytes(word, "little")

    def literal(self) -> int:
        if "literal" not in self.fields:
            self.fields["literal"] = self.next_word()
        return self.fields["literal"]

    def forbid(self, *names: str) -> None:
        for name in names:
            if self.fields.get(name):
                raise Undefined(f"`{self.name}` cannot have this value of `{name}`")

    def operand(self, field: str, type_: str, code: int | None = None) -> Operand:
        if field == "literal":
            found = Operand.of_literal(field, type_, self.literal())
            return replace(found, text=hex(self.literal())) if self.format == "VOP2" else found
        if code is None:
            code = self.fields[field]
            if type_ not in syntax.IMMEDIATES:
                code = code * _SCALES.get(field, 1) + VGPR * field.startswith(_VECTOR_FIELDS)
        if type_ in syntax.IMMEDIATES:
            return Operand(field, type_, syntax.IMMEDIATES[type_](code), value=code)
        if code != LITERAL:
            return Operand.of_source(field, type_, code)
        if LAYOUTS[self.format].size == 8:
            raise Undefined(f"an instruction of the format {self.format} cannot have a literal")
        return Operand.of_literal(field, type_, self.literal())

    def plain(self) -> list[Operand]:
        return [self.operand(field, type_) for field, type_ in self.types.items()]

    def sopp(self) -> list[Operand]:
        self.forbid(*["simm16"] * (not self.types))
        return self.plain()

    def smem(self) -> Iterator[Operand]:
        self.forbid(*["imm"] * ("offset" not in self.types))
        for field, type_ in self.types.items():
            code = self.fields[field]
            if field != "offset":
                yield self.operand(field, type_)
            elif self.fields["imm"]:
                yield Operand(field, type_, hex(code), value=code)
            else:
                yield self.operand(field, type_, code & 127)
        self.modifiers += syntax.flags(self.fields, "glc") * ("_dword" in self.name)

    def short_vector(self) -> Iterator[Operand]:
        fields, sources = self.fields, [name for name in ("src0", "src1") if name in self.types]
        codes = {
            "src0": fields["src0"],
            "src1": VGPR + fields.get("vsrc1", 0),
            "src2": VCC,
            "sdst": VCC,
        }
        if self.name in _FOR_ONE_LANE:
            codes["sdst"] = fields["vdst"]
        self.suffix = "_e32" * bool(sources and has_long_form(self.opcode))
        extension = EXTENSIONS.get(fields["src0"])
        if extension and (sources or self.extends_nothing(extension)):
            self.extend(extension, sources)
            codes["src0"] = VGPR + fields["src0"]
        self.forbid(*["vdst"] * (not sources))
        for field, type_ in self.types.items():
            flags = (bool(fields.get(f"{field}_{name}")) for name in ("neg", "abs", "sext"))
            yield self.modified(self.operand(field, type_, codes.get(field)), *flags)

    def extends_nothing(self, extension: str) -> bool:
        """`v_nop` has the second word only if that names and modifies no source."""
        word = int.from_bytes(self.code[self.offset + 4 :][:4], "little")
        set_ = (name for name, value in LAYOUTS[extension].read(word).items() if value)
        return self.name == "v_nop" and not any(n.startswith(("src", "clamp")) for n in set_)

    def extend(self, extension: str, sources: Sequence[str]) -> None:
        is_comparison, fields = self.format == "VOPC", self.fields
        is_wide = any(type_[1:] == "64" for type_ in self.types.values())
        is_odd = not has_long_form(self.opcode) or self.name.startswith("v_movrel")
        if is_wide or is_odd or (extension == "DPP" and is_comparison):
            raise Undefined(f"`{self.name}` has no {extension} form")
        self.extension, self.suffix = extension, f"_{extension.lower()}" * ("vdst" in self.types)
        fields.update(LAYOUTS[extension].read(self.next_word()))
        if "src1" not in sources:
            self.forbid("src1_sel", "src1_sext", "src1_neg", "src1_abs")
        if extension == "DPP":
            self.modifiers += syntax.dpp(fields)
            return
        try:
            self.modifiers += [
                *syntax.flags(fields, "clamp"),
                *syntax.sdwa(fields, "vdst" in self.types, len(sources)),
            ]
        except IndexError:
            raise Undefined("a field of the SDWA word has a reserved value") from None

    def modified(
        self, operand: Operand, negate: bool, absolute: bool, sext: bool = False
    ) -> Operand:
        if self.name in _NEED_A_VGPR and operand.field == "src0" and not operand.is_vector:
            operand = replace(operand, flaw="is no vector register")
        if not (negate or absolute or sext):
            return operand
        if operand.type[0] == "n" and self.extension != "SDWA":
            negate, absolute, sext = False, False, negate
        if sext if re.fullmatch(r"[fs]\d+", operand.type) else (negate or absolute):
            raise Undefined(f"`{self.name}` cannot have these modifiers on `{operand.field}`")
        return replace(operand, negate=negate, absolute=absolute, sign_extend=sext)

    def vop3(self) -> Iterator[Operand]:
        types, name = self.types, self.name
        if "vdst" in types and "sdst" in types:
            self.fields = VOP3_WITH_CARRY.read(self.bits)
        fields, is_interpolation = self.fields, name.startswith("v_interp")
        self.suffix = "_e64" * bool(
            types and (self.opcode.family != "VOP3" or (is_interpolation and name.endswith("32")))
        )
        for i in range(3):
            if f"src{i}" not in types:
                self.forbid(f"src{i}")
                if (fields["neg"] | fields.get("abs", 0)) >> i & 1:
                    raise Undefined(f"`{name}` has no `src{i}` to modify")
        reads_float = types.get("src0", "").startswith("f") or is_interpolation
        gives_float = types.get("vdst", "").startswith("f") and name != "v_interp_p2_f16"
        clamps = (
            reads_float or gives_float or name.startswith(_CLAMPING_INTEGERS)
        ) and "class" not in name
        scales = gives_float or name.startswith(_SCALING_INTEGERS)
        self.forbid(*["clamp"] * (not clamps), *["omod"] * (not scales), *["vdst"] * (not types))
        if is_interpolation and name.endswith("32") and fields["src0"] >> 8:
            raise Undefined(f"`{name}` has no high half")
        for field, type_ in types.items():
            operand = self.operand(
                field, type_, fields.get(field, fields["vdst"]) if field == "sdst" else None
            )
            bit = 1 << int(field[3]) if field.startswith("src") else 0
            yield self.modified(
                operand, bool(fields["neg"] & bit), bool(fields.get("abs", 0) & bit)
            )
        self.modifiers += ["high"] * (
            is_interpolation and name.endswith("16") and fields["src0"] >> 8
        )
        self.modifiers += syntax.output_modifiers(fields)

    def vintrp(self) -> Iterator[Operand]:
        self.suffix, attribute = "_e32", self.fields["attr"] | self.fields["attrchan"] << 6
        for field, type_ in self.types.items():
            yield self.operand(field, type_, attribute if field == "attr" else None)

    def ds(self) -> list[Operand]:
        fields, name = self.fields, self.name
        self.forbid(*{"vdst", "addr", "data0", "data1"} - {*self.types})
        if name.startswith(_ONLY_IN_GDS) and not fields["gds"]:
            raise Undefined(f"`{name}` must have `gds` set")
        self.forbid(
            *["gds"] * ("permute" in name or name == "ds_nop"),
            *["offset0", "offset1"] * (name == "ds_nop"),
        )
        if name.split("_")[1].removesuffix("st64").endswith("2") and "condx" not in name:
            self.modifiers += syntax.flags(fields, "offset0: offset1:")
        elif offset := fields["offset0"] | fields["offset1"] << 8:
            self.modifiers.append(
                f"offset:{syntax.swizzle(offset) if 'swizzle' in name else offset}"
            )
        self.modifiers += syntax.flags(fields, "gds")
        return self.plain()

    def flat(self) -> list[Operand]:
        if "atomic" in self.name and not self.fields["glc"]:
            del self.types["vdst"]
        if self.bits & 0xE000 or self.bits >> 48 & 0x7F:
            raise Undefined(f"`{self.name}` has reserved bits set")
        if self.bits & 0x1FFF:
            self.flaw = "only later chips have an offset here"
            self.modifiers.append(f"offset:{self.bits & 0x1FFF}")
        self.modifiers += syntax.flags(self.fields, "glc slc")
        return self.plain()

    def mubuf(self) -> Iterator[Operand]:
        fields, types, name = self.fields, self.types, self.name
        addresses = fields["offen"] + fields["idxen"]
        if "vdata" not in types:
            self.forbid("offen", "idxen", "tfe", *["glc", "lds"] * (not types))
            if self.bits >> 15 & 1 and not types:
                raise Undefined(f"`{name}` has reserved bits set")
            if types and not fields["lds"]:
                raise Undefined(f"`{name}` must have `lds` set")
            self.modifiers += syntax.flags(fields, "offset: lds glc slc") * bool(types)
            yield from self.plain()
            return
        if fields.get("lds"):
            self.forbid(
                "tfe",
                *["lds"] * ("load" not in name or width_of(types["vdata"]) > 32 or "d16" in name),
            )
            del types["vdata"]
        self.forbid(*["tfe"] * ("atomic" in name or self.format == "MTBUF"))
        if fields["tfe"]:
            types["vdata"] = f"b{max(width_of(types['vdata']), 32) + 32}"
        types["vaddr"] = f"b{32 * max(addresses, 1)}"
        for field, type_ in types.items():
            yield (
                Operand(field, type_, "off")
                if field == "vaddr" and not addresses
                else self.operand(field, type_)
            )
        self.modifiers += syntax.buffer_format(fields) if self.format == "MTBUF" else []
        self.modifiers += syntax.flags(fields, "idxen offen offset: glc slc lds tfe")

    mtbuf = mubuf

    def mimg(self) -> Iterator[Operand]:
        fields, types, parts = self.fields, self.types, self.name.split("_")
        least = 4 if "gather4" in parts else 2 if "cmpswap" in parts else 1
        words = (4 if "gather4" in parts else max(fields["dmask"].bit_count(), 1)) + fields["tfe"]
        sizes = (2, 4) if "cmpswap" in parts else (1, 2, 5)
        words += words == 4 and "atomic" in parts and 5 in sizes  # as LLVM prints it
        if fields["vdata"] + words > 256 or ("atomic" in parts and words not in sizes):
            words = least
        types["vdata"] = f"b{32 * words}"
        types["vaddr"] = f"b{32 * (1 + len({'b', 'c', 'o', 'd', 'cd'} & {*parts}))}"
        if self.bits & 1:
            raise Undefined(f"`{self.name}` has reserved bits set")
        lacks_halves = {"pck", "atomic", "get"} & {*parts}
        self.forbid(*["ssamp"] * ("ssamp" not in types), *["d16"] * bool(lacks_halves))
        self.modifiers += [f"dmask:{fields['dmask']:#x}"] * bool(fields["dmask"])
        self.modifiers += syntax.flags(fields, "unorm glc slc r128 tfe lwe da d16")
        yield from self.plain()

    def exp(self) -> Iterator[Operand]:
        fields = self.fields
        yield self.operand("target", "target")
        for i in range(4):
            field = f"vsrc{i // 2 if fields['compr'] else i}"
            yield (
                self.operand(field, "b32")
                if fields["en"] >> i & 1
                else Operand(field, "b32", "off")
            )
        self.modifiers += syntax.flags(fields, "done compr vm")
