"""Sorts instructions for a profile."""

import re

from softwarp.ir.tracing import Work, float_work, kind_of

_KINDS = {
    "collective": r"ds_(b?permute|swizzle)|v_(read|write)(first)?lane",
    "fence": r"buffer_wbinvl1|s_dcache|s_waitcnt",
    "memory": r"(flat|t?buffer|s|s_buffer)_(load|store)|ds_(read|write)(?!_src2)",
    "atomic": r"(flat|buffer)_atomic|ds_(?!nop)",
    "barrier": r"s_barrier",
    "control": r"s_(c?branch|endpgm|...pc|swappc|nop|sleep|trap|.*saveexec)",
    "move": r"[sv]_(c?mov|cndmask|cselect)",
    "conversion": r"v_cvt",
    "special": r"v_(rcp|rsq|sqrt|sin|cos|log|exp)_",
    "float": r"v_.*_f\d\d",
}
_ARITHMETIC = re.compile(
    r"v_(add|sub|subrev|mul|mad|mac|madak|madmk|fma|div_fmas)_(?:legacy_)?f(\d\d)"
)


def work_of(text: str) -> Work:
    if found := _ARITHMETIC.match(text):
        return float_work(int(found[2]), fused="ma" in found[1])
    return Work(kind_of(text.split()[0], _KINDS))
