"""CLUDA, libgpuarray's dialect. A source gets only the names that it uses and does not declare."""

import re
from collections.abc import Callable, Collection
from itertools import product

from softwarp.abi.type_table import BUILT_IN, REGISTERED, Row
from softwarp.building.remembering import Product
from softwarp.errors import CompileError

_NAMESPACE = "__softwarp_cluda"
_INDICES = {"LID": "threadIdx", "LDIM": "blockDim", "GID": "blockIdx", "GDIM": "gridDim"}
_MACROS = {
    "KERNEL": ' extern "C" __global__',
    "WITHIN_KERNEL": " __device__",
    "GLOBAL_MEM": "",
    "LOCAL_MEM": " __shared__",
    "LOCAL_MEM_ARG": "",
    "GA_WARP_SIZE": " warpSize",
    "GA_DECL_SHARED_PARAM": "(type, name)",
    "GA_DECL_SHARED_BODY": "(type, name) extern __shared__ type name[];",
    **{
        f"{name}_{i}": f" {variable}.{axis}"
        for name, variable in _INDICES.items()
        for i, axis in enumerate("xyz")
    },
}
_FUNCTIONS = ["local_barrier", "ga_half2float", "ga_float2half"]
_FUNCTIONS += map("".join, product(["atom_add_", "atom_xchg_"], "iIlLfde", "gl"))
_UNDECLARED = re.compile(
    r"error: (?:unknown type name|use of undeclared identifier|no template named) '(\w+)'"
    r"|error: no (?:type|member) named '(\w+)' in the global"
)


def names() -> set[str]:
    return {*_MACROS, *_FUNCTIONS, *BUILT_IN, *REGISTERED}


def _declaration(row: Row) -> str:
    aligned = f"__attribute__((aligned({row.align})))"
    if row.in_c:
        return f"typedef {row.in_c} {row.cluda_name}{f' {aligned}' * ('128' in row.in_c)};"
    element, length = row.members[0][1], len(row.members)
    views = [[f"s{i}" for i in range(length)], list("xyzw"[:length])]
    views += [["__before[10]", *(f"s{i:x}" for i in range(10, length))]] * (length > 10)
    members = " ".join(f"struct {{ {element} {', '.join(view)}; }};" for view in views)
    return (
        f"union {aligned} {row.cluda_name} {{ typedef {element} Element;"
        f" static constexpr int length = {length}; {element} s[{length}]; {members} }};"
    )


def types(wanted: Collection[str]) -> str:
    """The declarations, with the wanted ones in the global namespace."""
    needed = set(wanted)
    for name, declaration in reversed(REGISTERED.items()):
        needed.update(re.findall(r"\w+", declaration) if name in needed else ())
    lines = ["#include <softwarp/cluda/numbers.h>", f"namespace {_NAMESPACE} {{"]
    lines += [_declaration(row) for name, row in BUILT_IN.items() if row.in_c or name in needed]
    lines += [declaration for name, declaration in REGISTERED.items() if name in needed]
    lines += ["}", *_using(wanted, [*BUILT_IN, *REGISTERED])]
    return "\n".join([*lines, ""])


def _using(wanted: Collection[str], among: Collection[str]) -> list[str]:
    return [f"using {_NAMESPACE}::{name};" for name in among if name in wanted]


def prelude(wanted: Collection[str]) -> str:
    """What comes between the wrapper and the source."""
    lines = [types(wanted), "#include <softwarp/cluda/functions.h>", *_using(wanted, _FUNCTIONS)]
    for name in (name for name in _MACROS if name in wanted):
        lines += [f"#ifndef {name}", f"#define {name}{_MACROS[name]}", "#endif"]
    return "\n".join([*lines, ""])


def compile_(attempt: Callable[[bytes], Product], text: str) -> Product:
    """`attempt` compiles with a prelude. Whatever compiles without one never gets one.

    Clang's errors tell which names are missing. It skips some after an error, so all those in the
    text are tried once, which saves rounds unless the source declares one of them itself.
    """
    known, wanted = names(), set[str]()
    guess = known.intersection(re.findall(r"\w+", text))
    while True:
        try:
            return attempt(prelude(wanted).encode() if wanted else b"")
        except CompileError as error:
            reported = {first or second for first, second in _UNDECLARED.findall(str(error))}
            reported |= {*re.findall(r"GA_DECL_SHARED_\w+", str(error))}
            if not reported & known - wanted:
                raise
            wanted |= reported & known
        if guess - wanted:
            try:
                return attempt(prelude(wanted | guess).encode())
            except CompileError:
                guess = set()
