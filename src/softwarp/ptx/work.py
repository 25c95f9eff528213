"""Sorts instructions for a profile."""

import math
import re

from softwarp.ir.tracing import Work, float_work, kind_of

_KINDS = {
    "tensor": r"(wmma\.|tcgen05\.)?mma\.|wgmma\.mma",
    "move": r"(mov|selp|slct|cvta|mapa|getctarank|ld\.param|st\.param)\b",
    "memory": r"(ld|ldu|st|ldmatrix|stmatrix|wmma|cp|tensormap|tcgen05\.(ld|st|cp)"
    r"|prefetchu?|applypriority|discard)\b",
    "atomic": r"(atom|red)\.",
    "texture": r"(tex|tld4|txq|suld|sust|sured|suq)\.",
    "collective": r"(shfl|vote|elect|match|redux|activemask|movmatrix|bar\.warp)\b",
    "barrier": r"(bar|barrier|mbarrier|wgmma|tcgen05)\b",
    "fence": r"(membar|fence)\.",
    "control": r"(bra|brx|call|ret|exit|trap|brkpt"
    r"|setmaxnreg|griddepcontrol|clusterlaunchcontrol|nanosleep)\b",
    "conversion": r"cvt\.",
    "special": r"(rcp|sqrt|rsqrt|sin|cos|lg2|ex2|tanh)\.|div\..*f\d",
    "float": r".*\.b?f\d\d",
}
_ARITHMETIC = re.compile(r"(add|sub|mul|mad|fma)\..*f(16|32|64)(x2)?$")


def work_of(text: str) -> Work:
    mnemonic = re.sub(r"^@\s*!?\s*\S+\s+", "", text).split()[0].rstrip(";")
    kind = kind_of(mnemonic, _KINDS)
    shape = re.search(r"m(\d+)n(\d+)k(\d+)", mnemonic)
    if kind == "tensor" and shape and re.search(r"f\d\d", mnemonic):
        # In this one shape, four groups of lanes each have a product of their own.
        products = 4 if shape[0] == "m8n8k4" and "f64" not in mnemonic else 1
        threads = 128 if mnemonic.startswith("wgmma") else 32
        return Work(kind, kind, 2 * products * math.prod(map(int, shape.groups())) // threads)
    if found := _ARITHMETIC.match(mnemonic):
        return float_work(
            int(found[2]), fused=found[1] in ("mad", "fma"), elements=1 + bool(found[3])
        )
    return Work(kind)
