"""Runs of Clang."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from softwarp import settings
from softwarp.building import dependencies
from softwarp.building.diagnostics import tidied
from softwarp.building.remembering import Product, remembered, signatures
from softwarp.errors import CompileError
from softwarp.host.memory_files import memory_file, path_of
from softwarp.toolchain import headers, zig

Flags = Sequence[str | bytes]  # a flag of bytes stands for a file with that content


class Source(NamedTuple):
    """A file, or else text that only has a name."""

    name: str
    text: bytes | None = None


def nvidia_headers() -> headers.Nvidia | None:
    return headers.find_nvidia(settings.cuda_headers())


def _invoke(flags: Flags, source: Source) -> tuple[Product, str]:
    """With all that Clang said."""
    name = source.name
    path = os.path.join(".", name) if name[0] in "-@" else name  # or it would be a flag
    words = [*flags, "-fno-crash-diagnostics", path if source.text is None else "-", "-o", "-"]
    done = zig.attempt("clang", words, source.text)
    output = os.fsdecode(done.stderr)
    said = tidied(dependencies.without_search_report(output), bool(nvidia_headers()))
    if done.returncode == 1 and "error" in said:
        raise CompileError(f"{name} does not compile:\n{said}")
    if done.returncode:
        cause = "\n".join(re.findall(r".*(?:error|ERROR): .*", said)[:3])
        raise CompileError(f"Clang crashed on {name}\n{cause}".strip())
    return Product(done.stdout, {}, said), output


def run(flags: Flags, source: Source) -> Product:
    """On source, which may include other files."""
    began = time.time_ns()
    with open(memory_file(), "rb") as file:
        rule = Path(path_of(file.fileno()))
        # The driver's own flags for this have no effect on HIP's device side.
        listing = ("-dependency-file", str(rule), "-MT", "it", "-sys-header-deps", "-v")
        asking = [word for flag in listing for word in ("-Xclang", flag)]
        product, output = _invoke([*flags, *asking], source)
        words = [flag for flag in flags if isinstance(flag, str)]
        macros = "".join(f"#define {word}\n" for word in words)
        inputs = dependencies.of_run(rule, output, [source.text or b"", os.fsencode(macros)], began)
    libraries = [word for word in words if word.endswith(".bc")]
    return product._replace(inputs=inputs | signatures(libraries, began))


def transform(flags: Flags, name: str, code: Product) -> Product:
    """On the output of an earlier run, which needs no further file."""
    made, _ = _invoke(flags, Source(name, code.content))
    warnings = "\n".join(filter(None, [code.warnings, made.warnings]))
    return Product(made.content, code.inputs, warnings)


def cached(flags: Flags, source: Source, make: Callable[[], Product]) -> Product:
    """`make` must depend on nothing but these, and the files that its product lists."""
    words = [*flags, source.name, source.text or b""]
    key = [hashlib.sha256(word).hexdigest() if isinstance(word, bytes) else word for word in words]
    return remembered([key, os.getcwd()], make)


def run_cached(flags: Flags, source: Source) -> Product:
    return cached(flags, source, lambda: run(flags, source))
