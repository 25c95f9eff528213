"""The rules for Make that `-M` and its kin ask for."""

import re
from collections.abc import Iterable

from softwarp.building import clang, for_ptx, programs
from softwarp.building.clang import Source
from softwarp.building.options import Options
from softwarp.toolchain import headers


def _escaped(paths: Iterable[str]) -> list[str]:
    return [re.sub(r"([ #])", r"\\\1", path).replace("$", "$$") for path in paths]


def rule_for(path: str, target: str, options: Options) -> str:
    """Each side of a source may include files of its own."""
    language, wanted = programs.language_of(path, options) or "", options.rules
    sides: list[clang.Flags] = [programs.host_flags(language, options)]
    if language == "cu":
        own = headers.for_cuda(clang.nvidia_headers(), headers.find_system())
        sides += (for_ptx.flags_for(own, each) for each in for_ptx.for_each_architecture(options))
    read = (clang.files_read(flags, Source(path), wanted.with_system) for flags in sides)
    users = (file for files in read for file in files if not file.startswith(str(headers.INCLUDE)))
    files = _escaped(dict.fromkeys(file for file in users if not file.endswith(".bc")))
    rule = " \\\n    ".join([f"{wanted.target or _escaped([target])[0]} :", *files])
    return "\n\n".join([rule, *(f"{file}:" for file in files[1:] if wanted.has_phonies)]) + "\n"
