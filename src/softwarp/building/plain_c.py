"""Kernels in plain C, with the attributes `kernel` and `shared` of GCC's nvptx back end."""

import re
from functools import partial

from softwarp.building import clang, generation
from softwarp.building.clang import Source
from softwarp.building.options import Options
from softwarp.building.remembering import Product
from softwarp.errors import CompileError
from softwarp.toolchain import headers

_SECTION = "softwarp.shared"
# Clang crashes if its attribute for kernels is not on a function, so a harmless one goes first.
_ONLY_FOR_FUNCTIONS = b"no_stack_protector"
_OF_THE_TARGET = ("--target", "-march", "-mc", "-O", "--cuda", "-nogpulib", "-D")
_TOKEN = re.compile(
    rb"""^\#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|gnu\s*::\s*\w+|\w+|[()]""", re.M
)
_SHARED = re.compile(
    r'^(?P<name>@(?:"[^"]*"|\S+)) = (?P<linkage>[a-z_ ]*?)(?:addrspace\(.\) )?(?:global|constant) '
    rf'(?P<value>.*), section "{_SECTION}"(?P<rest>.*)',
    re.M,
)


def rename_attributes(preprocessed: bytes, for_kernels: bytes) -> bytes:
    """Only where one is named: at the second level of parentheses after `__attribute__`."""
    depth: int | None = None
    section = b'section("%s")' % _SECTION.encode()
    gnu = {b"kernel": for_kernels + b", used", b"shared": section}
    standard = {b"kernel": b"clang::%s, gnu::used" % for_kernels, b"shared": b"gnu::" + section}

    def replace(token: re.Match[bytes]) -> bytes:
        nonlocal depth
        word = token[0]
        if word in (b"__attribute__", b"__attribute"):
            depth = 0
        elif depth is not None and word in (b"(", b")"):
            depth = depth + (1 if word == b"(" else -1) or None
        elif depth == 2:
            return gnu.get(re.sub(rb"^__(\w+)__$", rb"\1", word), word)
        elif word.startswith(b"gnu") and b"::" in word:
            return standard.get(word.split(b"::")[1].strip().strip(b"_"), word)
        return word

    return _TOKEN.sub(replace, preprocessed)


def move_to_shared(name: str, code: str) -> str:
    """In LLVM's text. As a qualifier in C, the space would stop pointers from being passed on."""
    spaces: dict[str, str] = {}

    def define(found: re.Match[str]) -> str:
        value = found["value"]
        if "external" not in found["linkage"]:
            value, _, initial = value.rpartition(" ")
            if initial not in ("zeroinitializer", "null", "0", "0.000000e+00"):
                variable = found["name"][1:]
                raise CompileError(f"{name}: the shared `{variable}` cannot have an initial value")
            value += " undef"
        spaces[found["name"]] = f"addrspacecast (ptr addrspace(3) {found['name']} to ptr)"
        return f"{found['name']} = {found['linkage']}addrspace(3) global {value}{found['rest']}"

    code = _SHARED.sub(define, code)
    for variable in spaces:  # where globals have a space of their own, each use is a cast
        code = re.sub(
            rf"addrspacecast \(ptr addrspace\(.\) {re.escape(variable)} to ptr\)", variable, code
        )
    return re.sub(
        r'(?<!\n)@(?:"[^"]*"|[\w.$]+)|"[^"]*"', lambda use: spaces.get(use[0], use[0]), code
    )


def compile_(
    source: Source, options: Options, front_end: clang.Flags, for_kernels: bytes
) -> Product:
    """To LLVM's text. `for_kernels` is Clang's name for the attribute on this target."""
    words = [flag for flag in front_end if isinstance(flag, str)]
    target = [flag for flag in words if flag.startswith(_OF_THE_TARGET)]
    preprocessed = clang.run(
        [*target, *headers.for_plain_c(), *options.everywhere, *options.for_cxx, "-xc", "-E"],
        source,
    )
    rehearsal, renamed = (
        preprocessed._replace(content=rename_attributes(preprocessed.content, name))
        for name in (_ONLY_FOR_FUNCTIONS, for_kernels)
    )
    strict = [
        *options.for_cxx,
        "-Werror=unknown-attributes",
        "-Werror=ignored-attributes",
        "-xcpp-output",
    ]
    try:
        clang.transform([*target, *strict, "-fsyntax-only"], source.name, rehearsal)
        code = clang.transform([*front_end, *strict, *generation.UNOPTIMISED], source.name, renamed)
    except CompileError as error:
        message = str(error).replace(_ONLY_FOR_FUNCTIONS.decode(), "kernel")
        misplaced = "'section' attribute only applies to.*"
        message = re.sub(misplaced, "'shared' only applies to static variables", message)
        raise CompileError(message) from None
    return generation.edited(code, partial(move_to_shared, source.name))
