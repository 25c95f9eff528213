"""Sorts instructions for a profile."""

import re

from softwarp.ir.tracing import Work, float_work, kind_of

_KINDS = {
    "texture": r".*image|.*sampler",
    "move": r"(c?mov|lda|stof|ftos|combine|expand|(ld|st)_(v._)?(kernarg|arg))_",
    "memory": r"(amd_gcn_|gcn_)?(ld|st)_",
    "atomic": r".*(atomic|signal|queue)",
    "collective": r"activelane|wavebarrier",
    "barrier": r"barrier|.*fbar",
    "fence": r"memfence",
    "control": r"([cs]?br|[is]?call|ret|debugtrap|nop)(_|$)",
    "conversion": r"cvt_",
    "special": r"(n(sin|cos|log2|exp2|rcp|r?sqrt)|sqrt)_|div_.*f\d\d",
    "float": r".*_f\d\d",
}
_ARITHMETIC = re.compile(r"(add|sub|mul|mad|n?fma)_(?:.*_)?f(\d\d)(?:x(\d))?$")


def work_of(text: str) -> Work:
    mnemonic = text.split()[0].rstrip(";")
    if found := _ARITHMETIC.match(mnemonic):
        elements = 1 if re.search("_s[sp]?_", mnemonic) else int(found[3] or 1)
        return float_work(int(found[2]), fused="ma" in found[1], elements=elements)
    return Work(kind_of(mnemonic, _KINDS))
