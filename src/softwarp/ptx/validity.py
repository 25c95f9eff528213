"""Refuses a module that ptxas would refuse for its target, its version or its sizes.

As on a GPU, one bad kernel keeps the whole module from loading. Most of a large module never runs,
so this only scans the text, and parses just what might be too large.
"""

import re

from softwarp._text import quoted
from softwarp.abi.kernels import MAX_ARGUMENT_SIZE, align_up
from softwarp.errors import LoadError
from softwarp.ptx.features import first_version_with, problem_with, spelt
from softwarp.ptx.lexer import COMMENT, STRING
from softwarp.ptx.module import LinkedFunction, Module, Unit
from softwarp.ptx.program import argument_layout
from softwarp.ptx.translate import translate
from softwarp.targets import CONSTANT_SIZE, STATIC_SHARED

_OLD_ARGUMENT_SIZE, _FIRST_WITH_LARGE_ARGUMENTS = 4352, (8, 1)
# Every instruction that needs more than the oldest GPU has a modifier.
_FORM = re.compile(
    rf"{COMMENT}|{STRING}|(?<![\w$%.:])([a-z][a-z\d]*+(?:\.\w++(?:::\w++)*+)++|%[a-z]{{2}}\d?[a-z_]\w*+)"
)
_SHARED = re.compile(r"\.shared(?<![\w$]\.shared)\s[^;]*+")


def require_valid(module: Module) -> None:
    for unit in module.units:
        _check_forms(unit)
        _check_constants(unit)
    kernels = [function for function in module.functions.values() if function.text.is_kernel]
    own = {kernel: _most_shared(kernel.unit, *kernel.text.body or (0, 0)) for kernel in kernels}
    declared = sum(_most_shared(unit, 0, len(unit.source.text)) for unit in module.units)
    common = declared - sum(own.values())
    for kernel in kernels:
        _check_arguments(kernel)
        if own[kernel] + common > STATIC_SHARED:
            _check_shared(module, kernel)


def forms_in(text: str) -> list[str]:
    return [form for form in dict.fromkeys(_FORM.findall(text)) if form]


def _check_forms(unit: Unit) -> None:
    source, version, architecture = unit.source, unit.outline.version, unit.outline.architecture
    if (first := first_version_with(architecture)) > version:
        cause = f"sm_{architecture} needs PTX {spelt(first)} or later, not {spelt(version)}"
        raise source.error(source.text.find(".target"), cause)
    for form in forms_in(source.text):
        if problem := problem_with(
            form, version, architecture, unit.outline.gpu.lstrip("0123456789")
        ):
            at = next(match.start() for match in _FORM.finditer(source.text) if match[1] == form)
            raise source.error(at, f"{quoted(form)} {problem}")


def _check_constants(unit: Unit) -> None:
    end = 0
    for variable in unit.data_variables() if ".const" in unit.source.text else ():
        if variable.space == "const" and variable.linkage != "extern":
            end = align_up(end, variable.align) + variable.size
            if end > CONSTANT_SIZE:
                cause = (
                    f"with {quoted(variable.name)} the constants take {end:,} bytes, and a GPU"
                    f" has {CONSTANT_SIZE:,}. Make the large ones `__device__` variables"
                )
                raise unit.source.error(variable.at, cause)


def _check_arguments(kernel: LinkedFunction) -> None:
    outline, (start, end) = kernel.unit.outline, kernel.text.signature
    is_new = outline.version >= _FIRST_WITH_LARGE_ARGUMENTS and outline.architecture >= 70
    limit = MAX_ARGUMENT_SIZE if is_new else _OLD_ARGUMENT_SIZE
    if _most_bytes(outline.source.text[start:end]) <= limit:
        return
    size = max((at + v.size for v, at in argument_layout(kernel.signature())), default=0)
    if size > limit:
        cause = (
            f"the parameters of {quoted(kernel.text.name)} take {size:,} bytes, and the limit is"
            f" {limit:,}. Pass a pointer to the large ones"
        )
        raise outline.source.error(start, cause)


def _most_bytes(declarations: str) -> int:
    """At least what they take, if each is written as compilers write it, and else far more."""
    plain = re.findall(r"\.[bsuf](\d{1,3})\s+[\w$]+(?:\[(\d{0,18})\])?\s*(?=[,)]|$)", declarations)
    if len(plain) != declarations.count(",") + 1 or re.search(r"\.v\d", declarations):
        return 1 << 64
    padding = sum(map(int, re.findall(r"\.align\s+(\d{1,18})", declarations)))
    return padding + sum(int(bits) // 8 * (int(count or 1) + 1) for bits, count in plain)


def _most_shared(unit: Unit, start: int, end: int) -> int:
    return sum(map(_most_bytes, _SHARED.findall(unit.source.text, start, end)))


def _check_shared(module: Module, kernel: LinkedFunction) -> None:
    try:
        size = translate(module, kernel).shared_size
    except LoadError:
        return  # it is reported if this kernel is ever used
    if size > STATIC_SHARED:
        cause = (
            f"{quoted(kernel.text.name)} has {size:,} bytes of static shared memory, and a GPU"
            f" allows {STATIC_SHARED:,}. For more, use `extern __shared__`, and raise"
            " cudaFuncAttributeMaxDynamicSharedMemorySize"
        )
        raise kernel.unit.source.error(kernel.text.signature[0], cause)
