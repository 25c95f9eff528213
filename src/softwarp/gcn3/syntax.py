"""How LLVM spells immediate values and modifiers."""

from collections.abc import Callable, Iterator

from softwarp.gcn3.formats import Fields

DATA_FORMATS = (
    "INVALID", "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2", "2_10_10_10",
    "8_8_8_8", "32_32", "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15",
)  # fmt: skip
NUMBER_FORMATS = ("UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT")
SELECTIONS = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD")
UNUSED_BITS = ("PAD", "SEXT", "PRESERVE")
_ROW_SHIFTS = {0x100: "shl", 0x110: "shr", 0x120: "ror"}
DPP_CONTROLS = {
    **{first + n: f"row_{way}:{n}" for first, way in _ROW_SHIFTS.items() for n in range(1, 16)},
    **{0x130 + 4 * i: f"wave_{way}:1" for i, way in enumerate(("shl", "rol", "shr", "ror"))},
    0x140: "row_mirror", 0x141: "row_half_mirror", 0x142: "row_bcast:15", 0x143: "row_bcast:31",
}  # fmt: skip
HARDWARE_REGISTERS = dict(
    enumerate(("MODE", "STATUS", "TRAPSTS", "HW_ID", "GPR_ALLOC", "LDS_ALLOC", "IB_STS"), 1)
)
_GEOMETRY_OPERATIONS = dict(enumerate(("GS_OP_CUT", "GS_OP_EMIT", "GS_OP_EMIT_CUT"), 1))
_SYSTEM_OPERATIONS = ("ECC_ERR_INTERRUPT", "REG_RD", "HOST_TRAP_ACK", "TTRACE_PC")
_MESSAGES = {
    0x001: "MSG_INTERRUPT", 0x003: "MSG_GS_DONE, GS_OP_NOP", 0x004: "MSG_SAVEWAVE",
    **{15 | n << 4: f"MSG_SYSMSG, SYSMSG_OP_{op}" for n, op in enumerate(_SYSTEM_OPERATIONS, 1)},
    **{
        message | n << 4 | stream << 8: f"{name}, {operation}, {stream}"
        for message, name in ((2, "MSG_GS"), (3, "MSG_GS_DONE"))
        for n, operation in _GEOMETRY_OPERATIONS.items()
        for stream in range(4)
    },
}  # fmt: skip
_TARGETS = {
    **{n: f"mrt{n}" for n in range(8)}, 8: "mrtz", 9: "null",
    **{12 + n: f"pos{n}" for n in range(4)}, **{32 + n: f"param{n}" for n in range(32)},
}  # fmt: skip


def _hardware_register(bits: int) -> str:
    number, first, width = bits & 63, bits >> 6 & 31, (bits >> 11) + 1
    name = f"HW_REG_{HARDWARE_REGISTERS[number]}" if number in HARDWARE_REGISTERS else number
    return f"hwreg({name})" if (first, width) == (0, 32) else f"hwreg({name}, {first}, {width})"


def _counters(bits: int) -> str:
    limits = {
        "vmcnt": (bits & 15, 15),
        "expcnt": (bits >> 4 & 7, 7),
        "lgkmcnt": (bits >> 8 & 15, 15),
    }
    shown = [name for name, (count, most) in limits.items() if count < most] or limits
    return " ".join(f"{name}({limits[name][0]})" for name in shown)


def _message(bits: int) -> str:
    if bits & 0x37F in _MESSAGES:
        return f"sendmsg({_MESSAGES[bits & 0x37F]})"
    return str(bits) if bits & ~0x37F else f"sendmsg({bits & 15}, {bits >> 4 & 7}, {bits >> 8})"


def _indexing(bits: int) -> str:
    names = (name for i, name in enumerate(("SRC0", "SRC1", "SRC2", "DST")) if bits >> i & 1)
    return hex(bits) if bits > 15 else f"gpr_idx({','.join(names)})"


IMMEDIATES: dict[str, Callable[[int], str]] = {
    "hex": hex,
    "label": str,
    "optional": lambda n: str(n or ""),
    "number": lambda n: str(n) if n <= 64 else hex(n),
    "hwreg": _hardware_register,
    "counters": _counters,
    "message": _message,
    "indexing": _indexing,
    "attribute": lambda n: f"attr{n & 63}.{'xyzw'[n >> 6 & 3]}",
    "slot": lambda n: ("p10", "p20", "p0")[n] if n < 3 else f"invalid_param_{n}",
    "target": lambda n: _TARGETS.get(n, f"invalid_target_{n}"),
}


def flags(fields: Fields, names: str) -> list[str]:
    """The ones that are set. A name that ends in a colon has a value."""
    return [
        f"{name}{fields[name[:-1]]}" if name[-1] == ":" else name
        for name in names.split()
        if fields.get(name.rstrip(":"))
    ]


def swizzle(pattern: int) -> str:
    keep, force, flip = pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31
    if pattern >> 8 == 0x80:
        return f"swizzle(QUAD_PERM,{_quad(pattern)})"
    if pattern >> 15:
        return str(pattern)
    if (keep, force) == (31, 0) and flip.bit_count() == 1:
        return f"swizzle(SWAP,{flip})"
    if (keep, force) == (31, 0) and flip and (flip + 1).bit_count() == 1:
        return f"swizzle(REVERSE,{flip + 1})"
    if keep < 31 and (32 - keep).bit_count() == 1 and force < 32 - keep and not flip:
        return f"swizzle(BROADCAST,{32 - keep},{force})"
    low, high = force ^ flip, (keep | force) ^ flip
    letters = ("0ip1"[(low >> i & 1) + 2 * (high >> i & 1)] for i in reversed(range(5)))
    return f'swizzle(BITMASK_PERM,"{"".join(letters)}")'


def _quad(bits: int) -> str:
    return ",".join(str(bits >> 2 * i & 3) for i in range(4))


def buffer_format(fields: Fields) -> list[str]:
    names = [f"BUF_DATA_FORMAT_{DATA_FORMATS[fields['dfmt']]}"] * (fields["dfmt"] != 1)
    names += [f"BUF_NUM_FORMAT_{NUMBER_FORMATS[fields['nfmt']]}"] * (fields["nfmt"] != 0)
    return [f"format:[{','.join(names)}]"] if names else []


def output_modifiers(fields: Fields) -> list[str]:
    return flags(fields, "clamp") + [[], ["mul:2"], ["mul:4"], ["div:2"]][fields.get("omod", 0)]


def sdwa(fields: Fields, has_result: bool, sources: int) -> Iterator[str]:
    if has_result:
        yield f"dst_sel:{SELECTIONS[fields['dst_sel']]}"
        yield f"dst_unused:UNUSED_{UNUSED_BITS[fields['dst_unused']]}"
    yield from (f"src{i}_sel:{SELECTIONS[fields[f'src{i}_sel']]}" for i in range(sources))


def dpp(fields: Fields) -> Iterator[str]:
    control = fields["dpp_ctrl"]
    if control < 256 or control in DPP_CONTROLS:
        yield DPP_CONTROLS.get(control) or f"quad_perm:[{_quad(control)}]"
    yield from (f"{name}:{fields[name]:#x}" for name in ("row_mask", "bank_mask"))
    yield from flags(fields, "bound_ctrl:")
