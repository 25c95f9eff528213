"""Keeps LLVM's back end for AMD from dividing integers through float32, which it gets wrong.

It does that where it can prove that both operands have at most 24 bits. So each division is made at
least 32 bits wide, and its dividend is mixed with a zero that LLVM does not know.
"""

import re
from itertools import count

from softwarp.building.like_nvcc import GCN3

_VALUE = r"splat \(.*?\)|<.*?>|\w+ \(.*\)|[^,\n]+"
_DIVISION = re.compile(
    r"\n  (?P<result>%\S+) = (?P<operation>[su](?:div|rem))(?: exact)?"
    rf" (?:<(?P<lanes>\d+) x )?i(?P<bits>\d+)>? (?P<dividend>{_VALUE}), (?P<divisor>{_VALUE})"
    r"(?P<place>(?:, !.*)?)$",
    re.M,
)


def rewrite(code: str) -> str:
    """In LLVM's text, after the optimisers, which narrow divisions."""
    numbers = count()
    return _DIVISION.sub(lambda found: _exact(found, f"%softwarp.exact{next(numbers)}"), code)


def _exact(found: re.Match[str], name: str) -> str:
    operation, bits, lanes, divisor = found.group("operation", "bits", "lanes", "divisor")
    if int(bits) > 64 or (divisor.isdigit() and int(divisor).bit_count() == 1):
        return found[0]  # these become loops and shifts
    wide = 32 if int(bits) <= 32 else 64
    own, word = (f"<{lanes} x i{size}>" if lanes else f"i{size}" for size in (bits, wide))
    extend = "sext" if operation[0] == "s" else "zext"
    widen, narrow = (extend, "trunc") if own != word else ("bitcast", "bitcast")
    lines = [
        f"{name}.word = {GCN3.zero}",
        f"{name}.zero = {'sext' if wide == 64 else 'bitcast'} i32 {name}.word to i{wide}",
        f"{name}.dividend = {widen} {own} {found['dividend']} to {word}",
    ]
    zero = f"{name}.zero"
    if lanes:
        zero = f"{name}.zeros"
        lines += [
            f"{name}.first = insertelement {word} poison, i{wide} {name}.zero, i32 0",
            f"{zero} = shufflevector {word} {name}.first, {word} poison,"
            f" <{lanes} x i32> zeroinitializer",
        ]
    if re.fullmatch(r"-?\d+", divisor):  # it must stay a constant to become a multiplication
        divisor = divisor if extend == "sext" else str(int(divisor) % 2 ** int(bits))
    else:
        lines.append(f"{name}.divisor = {widen} {own} {divisor} to {word}")
        divisor = f"{name}.divisor"
    lines += [
        f"{name}.hidden = xor {word} {name}.dividend, {zero}",
        f"{name} = {operation} {word} {name}.hidden, {divisor}",
        f"{found['result']} = {narrow} {word} {name} to {own}",
    ]
    return "".join(f"\n  {line}{found['place']}" for line in lines)
