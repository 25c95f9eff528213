"""Whether a host program looks at what a call has returned, from the code that follows the call."""

import platform
from collections.abc import Sequence
from typing import Any

import capstone

_IS_ARM = platform.machine() == "aarch64"
_RESULT = {"x0", "w0"} if _IS_ARM else {"rax", "eax", "ax", "al"}
_ALWAYS_JUMP = {"jmp", "b"}


def is_result_read(windows: Sequence[bytes], start: int) -> bool:
    """Each window has the code of one caller, innermost first, which goes on at `start`."""
    kind = (capstone.CS_ARCH_ARM64, 0) if _IS_ARM else (capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    decoder = capstone.Cs(*kind)
    decoder.detail = True
    seen, unvisited = set(), [(0, start)]
    while unvisited:
        frame, at = place = unvisited.pop()
        if place in seen or frame == len(windows):
            continue
        seen.add(place)
        inst = next(decoder.disasm(windows[frame][at:], at, 1), None) if at >= 0 else None
        if inst is None or _reads_result(inst):  # what cannot be followed may read it
            return True
        if inst.group(capstone.CS_GRP_RET) or inst.mnemonic == "ret":
            unvisited.append((frame + 1, start))
        elif not (_names(inst, 1) & _RESULT or _is_call(inst)):
            unvisited += ((frame, each) for each in _successors(inst))
    return False


def _names(inst: Any, which: int) -> set[str]:
    """Of the registers that it reads (0) or writes (1)."""
    return {inst.reg_name(number) for number in inst.regs_access()[which]}


def _is_call(inst: Any) -> bool:
    return inst.mnemonic in ("call", "bl", "blr")


def _reads_result(inst: Any) -> bool:
    """On Arm the result's register is also that of a first argument."""
    is_idiom = inst.mnemonic.startswith("nop") or (inst.mnemonic, inst.op_str) == (
        "xor",
        "eax, eax",
    )
    return (_IS_ARM and _is_call(inst)) or (bool(_names(inst, 0) & _RESULT) and not is_idiom)


def _successors(inst: Any) -> list[int]:
    onward = [inst.address + inst.size] * (inst.mnemonic not in _ALWAYS_JUMP)
    if not inst.group(capstone.CS_GRP_JUMP):
        return onward
    target = inst.operands[-1]
    return [*onward, target.imm if target.type == capstone.CS_OP_IMM else -1]
