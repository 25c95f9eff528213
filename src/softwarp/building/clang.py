"""One run of Clang, through the cache."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from softwarp.building.diagnostics import tidied
from softwarp.building.remembering import Product, remembered, signatures
from softwarp.errors import CompileError
from softwarp.runtime import settings
from softwarp.toolchain import headers, zig


class Source(NamedTuple):
    """A file, or else text that only has a name."""

    name: str
    text: bytes | None = None


def nvidia_headers() -> headers.Nvidia | None:
    return headers.find_nvidia(settings.cuda_headers())


def _listed(rule: str) -> list[str]:
    """The files in a rule for Make."""
    words = re.findall(r"(?:\\.|\S)+", rule.partition(": ")[2].replace("\\\n", " "))
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words]


def _rivals(read: list[str], flags: Sequence[str | bytes]) -> Iterator[str]:
    """The files that would be found instead of those that were read, if they existed."""
    following = dict(zip(flags[1:], flags, strict=False))
    own = {
        os.path.abspath(word)
        for word, flag in following.items()
        if flag == "-I" and isinstance(word, str)
    }
    system = [os.fsdecode(word) + "/" for word, flag in following.items() if flag == "-isystem"]
    is_system = (*system, str(headers.INCLUDE), "/usr/", str(zig.home()))
    beside = {os.path.dirname(path) or "." for path in read if not path.startswith(is_system)}
    names = {part for path in read for part in path.split("/")[-2:]} - {"", ".", ".."}
    for folder in own | beside:
        yield from (path for name in names if not os.path.lexists(path := f"{folder}/{name}"))


def run(flags: Sequence[str | bytes], source: Source) -> Product:
    """A flag of bytes stands for a file with that content."""

    def make(began: int) -> Product:
        with tempfile.TemporaryDirectory() as folder:
            rule, name = Path(folder, "rule"), source.name
            path = os.path.join(".", name) if name[0] in "-@" else name  # or it would be a flag
            # The driver's own flags for this have no effect on HIP's device side.
            listing = ("-dependency-file", str(rule), "-MT", "it", "-sys-header-deps")
            words = [
                *flags,
                *(w for flag in listing for w in ("-Xclang", flag)),
                "-fno-crash-diagnostics",
            ]
            words += [path if source.text is None else "-", "-o", "-"]
            done = zig.attempt("clang", words, source.text)
            said = tidied(done.stderr.decode(errors="replace"), bool(nvidia_headers()))
            if done.returncode == 1 and "error" in said:
                raise CompileError(f"{name} does not compile:\n{said}")
            if done.returncode:
                cause = "\n".join(re.findall(r".*(?:error|ERROR): .*", said)[:3])
                raise CompileError(f"Clang crashed on {name}\n{cause}".strip())
            read = _listed(os.fsdecode(rule.read_bytes())) if rule.exists() else []
        read = [path for path in read if not path.startswith(("<", "/proc/"))]
        return Product(done.stdout, signatures([*read, *_rivals(read, flags)], began), said)

    words = [*flags, source.name, source.text or b""]
    key = [hashlib.sha256(word).hexdigest() if isinstance(word, bytes) else word for word in words]
    return remembered([key, os.getcwd()], make)
