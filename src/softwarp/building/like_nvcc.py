"""Stops LLVM from exploiting what C++ leaves undefined, where nvcc's code does something definite.

Programs that work on a GPU rely on all of these. Flags undo some of Clang's assumptions, and the
others are taken out of LLVM's text before it is optimised.
"""

import re
from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

from softwarp.building import managed

FLAGS = [
    "-Xclang", "-no-enable-noundef-analysis",  # a lane may pass on a value that it never set
    "-fno-finite-loops",  # a loop that never ends hangs, and is not skipped
    "-fno-strict-return",  # a function may end without its `return`
    "-fno-delete-null-pointer-checks",  # an access through null faults, and is not skipped
    "-fno-strict-aliasing",
]  # fmt: skip
FOR_DEVICE = [*FLAGS, "-fno-strict-float-cast-overflow"]


class Spelling(NamedTuple):
    """How a target writes what the rewriting needs."""

    zero: str  # a call that gives an i32 of 0, which LLVM cannot see through
    note: str  # a line of assembly that only keeps a text
    conversions: Mapping[str, str]  # its own intrinsics, in place of LLVM's saturating ones


PTX = Spelling(
    'call i32 asm "mov.b32 $0, 0;", "=r"() nounwind willreturn memory(none)',
    "// {}",
    {
        f"llvm.fpto{sign}i.sat.i{bits}.f{real}": f"llvm.nvvm.{source}2{sign.strip('s')}{word}.rz"
        for sign in "su"
        for bits, word in ((32, "i"), (64, "ll"))
        for real, source in ((32, "f"), (64, "d"))
    },
)
GCN3 = Spelling(
    'call i32 asm "s_mov_b32 $0, 0", "=s"() nounwind willreturn memory(none)',
    r".ident \22{}\22",
    {},
)

_DEFINED_LOAD = re.compile(r"(\n  %\S+ = load .*), !noundef !\d+")
_CONVERSION = re.compile(
    r"\n  (%\S+) = call i(8|16|32|64) @(llvm\.fpto[su]i\.sat)\.i\d+\.(f32|f64)(\(.*?\))(.*)"
)
_DIVISION = re.compile(r"\n(  %\S+ = [su](?:div|rem) i(32|64) [^,]+), (%[\w.]+|0\b)(.*)")
_DYNAMIC_SHARED = re.compile(
    r"\n(@[\w.$]+) = external .*addrspace\(3\) global \[0 x .*, align (\d+)"
)


def rewrite(code: str, spelling: Spelling) -> str:
    code = _DEFINED_LOAD.sub(r"\1", code)  # a `bool` may be unset too
    code = _convert_through_words(managed.annotate(code), spelling)
    return _join_dynamic_shared(_allow_zero_divisors(code, spelling))


def _convert_through_words(code: str, spelling: Spelling) -> str:
    """A float saturates to 32 bits or more, and only then is cut down to a narrower type."""
    numbers = count()

    def convert(found: re.Match[str]) -> str:
        result, bits, operation, real, argument, place = found.groups()
        wide = max(int(bits), 32)
        name = f"{operation}.i{wide}.{real}"
        call = f"call i{wide} @{spelling.conversions.get(name, name)}{argument}{place}"
        if wide == int(bits):
            return f"\n  {result} = {call}"
        word = f"%softwarp.word{next(numbers)}"
        return f"\n  {word} = {call}\n  {result} = trunc i32 {word} to i{bits}{place}"

    return _CONVERSION.sub(convert, code)


def _allow_zero_divisors(code: str, spelling: Spelling) -> str:
    """A GPU divides by zero and goes on. LLVM would delete the path on which a divisor is zero or
    unset, so such a divisor is exchanged for a zero that it does not know."""
    numbers = count()

    def guard(found: re.Match[str]) -> str:
        division, bits, divisor, place = found.groups()
        name, type_ = f"%softwarp.divisor{next(numbers)}", f"i{bits}"
        lines = [
            f"{name}.word = {spelling.zero}",
            f"{name}.zero = {'zext' if bits == '64' else 'bitcast'} i32 {name}.word to {type_}",
            f"{name}.fixed = freeze {type_} {divisor}",
            f"{name}.test = icmp eq {type_} {name}.fixed, 0",
            f"{name} = select i1 {name}.test, {type_} {name}.zero, {type_} {name}.fixed",
        ]
        return "".join(f"\n  {line}{place}" for line in lines) + f"\n{division}, {name}{place}"

    return _DIVISION.sub(guard, code)


def _join_dynamic_shared(code: str) -> str:
    """All `extern __shared__` arrays begin at one address, but LLVM takes them for disjoint."""
    arrays = list(_DYNAMIC_SHARED.finditer(code))
    if len(arrays) < 2:
        return code
    kept = max(arrays, key=lambda array: int(array[2]))[1]
    code = _DYNAMIC_SHARED.sub(lambda array: array[0] if array[1] == kept else "", code)
    names = {array[1] for array in arrays}
    return re.sub(r'"[^"]*"|@[\w.$]+', lambda use: kept if use[0] in names else use[0], code)
