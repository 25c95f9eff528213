"""Runs of Clang."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from softwarp import settings
from softwarp.building import chevrons, dependencies
from softwarp.building.diagnostics import tidied
from softwarp.building.remembering import Product, remembered, signatures
from softwarp.errors import CompileError, RefusedSource
from softwarp.host.memory_files import memory_file, path_of
from softwarp.toolchain import headers, zig

Flags = Sequence[str | bytes]  # a flag of bytes stands for a file with that content
_MAY_BE_SPACED = re.compile(rb"<\s+<|>\s+>")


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
        raise RefusedSource(f"{name} does not compile:\n{said}")
    if done.returncode:
        cause = "\n".join(re.findall(r".*(?:error|ERROR): .*", said)[:3])
        raise CompileError(f"Clang crashed on {name}\n{cause}".strip())
    return Product(done.stdout, {}, said), output


def _invoke_mending(flags: Flags, source: Source) -> tuple[Product, str]:
    """A file that an error points into gets another try, if it has launches to mend."""
    mended: dict[str, str] = {}
    if source.text and _MAY_BE_SPACED.search(source.text):
        source = source._replace(text=chevrons.closed_up(source.text))
    with ExitStack() as files:
        while True:
            remapped = (("-remap-file", f"{path};{copy}") for path, copy in mended.items())
            try:
                return _invoke([*flags, *_for_cc1(*(w for pair in remapped for w in pair))], source)
            except RefusedSource as error:
                blamed = {*re.findall(r"^(.+?):\d+:\d+: ", str(error), re.M)} - {*mended}
                if not (more := dict(filter(None, map(_closed_up, blamed)))):
                    raise
            for path, text in more.items():
                copy = files.enter_context(_scratch_file())
                copy.write_bytes(text)
                mended[path] = str(copy)


def _closed_up(path: str) -> tuple[str, bytes] | None:
    with suppress(OSError):
        text = Path(path).read_bytes() if os.path.isfile(path) else b""
        if _MAY_BE_SPACED.search(text) and (mended := chevrons.closed_up(text)) != text:
            return path, mended
    return None


def _for_cc1(*flags: str) -> list[str]:
    return [word for flag in flags for word in ("-Xclang", flag)]


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with open(memory_file(), "rb") as file:
        yield Path(path_of(file.fileno()))


def _listing_into(rule: Path, with_system: bool) -> list[str]:
    """The driver's own flags for this have no effect on HIP's device side."""
    return _for_cc1("-dependency-file", str(rule), "-MT", "it", *["-sys-header-deps"] * with_system)


def files_read(flags: Flags, source: Source, with_system: bool) -> list[str]:
    with _scratch_file() as rule:
        _invoke([*flags, *_listing_into(rule, with_system), "-E", "-w"], source)
        return dependencies.listed(rule)


def run(flags: Flags, source: Source) -> Product:
    """On source, which may include other files."""
    began = time.time_ns()
    with _scratch_file() as rule:
        asking = [*_listing_into(rule, with_system=True), *_for_cc1("-v")]
        product, output = _invoke_mending([*flags, *asking], source)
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
