"""Kernels in plain C, with the attributes `kernel` and `shared` of GCC's nvptx back end."""

import re
from collections.abc import Sequence

from softwarp.building import clang
from softwarp.building.clang import Source
from softwarp.building.options import Options
from softwarp.building.remembering import Product
from softwarp.errors import CompileError
from softwarp.toolchain import headers

_SECTION = "softwarp.shared"
_ATTRIBUTES = {b"kernel": b"nvptx_kernel, used", b"shared": b'section("%s")' % _SECTION.encode()}
# Clang crashes if its `nvptx_kernel` is not on a function, so a harmless attribute goes first.
_ONLY_FOR_FUNCTIONS = b"no_stack_protector"
_STANDARD_ATTRIBUTES = {
    b"kernel": b"clang::nvptx_kernel, gnu::used",
    b"shared": b"gnu::" + _ATTRIBUTES[b"shared"],
}
_TOKEN = re.compile(
    rb"""^\#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|gnu\s*::\s*\w+|\w+|[()]""", re.M
)
_SHARED = re.compile(
    r'^(?P<name>@(?:"[^"]*"|\S+)) = (?P<linkage>[a-z_ ]*?)(?:global|constant) '
    rf'(?P<value>.*), section "{_SECTION}"(?P<rest>.*)',
    re.M,
)


def rename_attributes(preprocessed: bytes) -> bytes:
    """Only where one is named: at the second level of parentheses after `__attribute__`."""
    depth: int | None = None

    def replace(token: re.Match[bytes]) -> bytes:
        nonlocal depth
        word = token[0]
        if word in (b"__attribute__", b"__attribute"):
            depth = 0
        elif depth is not None and word in (b"(", b")"):
            depth = depth + (1 if word == b"(" else -1) or None
        elif depth == 2:
            return _ATTRIBUTES.get(re.sub(rb"^__(\w+)__$", rb"\1", word), word)
        elif word.startswith(b"gnu") and b"::" in word:
            return _STANDARD_ATTRIBUTES.get(word.split(b"::")[1].strip().strip(b"_"), word)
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
    return re.sub(
        r'(?<!\n)@(?:"[^"]*"|[\w.$]+)|"[^"]*"', lambda use: spaces.get(use[0], use[0]), code
    )


def compile_(source: Source, options: Options, generation: Sequence[str | bytes]) -> Product:
    target = [
        flag
        for flag in generation
        if isinstance(flag, str) and flag.startswith(("--target", "-march", "-O", "--cuda"))
    ]
    preprocessed = clang.run(
        [*target, *headers.for_plain_c(), *options.everywhere, *options.for_cxx, "-xc", "-E"],
        source,
    )
    renamed = Source(source.name, rename_attributes(preprocessed.content))
    strict = ["-Werror=unknown-attributes", "-Werror=ignored-attributes"]
    unoptimised = ["-emit-llvm", "-Xclang", "-disable-llvm-passes"]
    rehearsal = Source(
        source.name, (renamed.text or b"").replace(b"nvptx_kernel", _ONLY_FOR_FUNCTIONS)
    )
    try:
        clang.run([*target, *options.for_cxx, *strict, "-fsyntax-only", "-xcpp-output"], rehearsal)
        code = clang.run(
            [*generation, *options.for_cxx, *strict, *unoptimised, "-xcpp-output"], renamed
        )
    except CompileError as error:
        message = str(error).replace(_ONLY_FOR_FUNCTIONS.decode(), "kernel")
        misplaced = "'section' attribute only applies to.*"
        message = re.sub(misplaced, "'shared' only applies to static variables", message)
        raise CompileError(message) from None
    moved = move_to_shared(source.name, code.content.decode(errors="surrogateescape"))
    late = [
        flag
        for i, flag in enumerate(generation)
        if isinstance(flag, str) and "-mllvm" in generation[max(i - 1, 0) : i + 1]
    ]
    ptx = clang.run(
        [*target, *late, "-S", "-xir"], Source(source.name, moved.encode(errors="surrogateescape"))
    )
    return Product(ptx.content, preprocessed.inputs, code.warnings)
