"""Generates the page of the libraries' functions."""

import re
from functools import partial
from pathlib import Path

from softwarp.standins.bridge.entries import ENTRIES
from softwarp.standins.libraries import COMPUTING
from softwarp.standins.routines.library import lacking_symbols

PAGE = Path(__file__).parents[2] / "docs/library-functions.md"
INTRODUCTION = """\
# The libraries' functions

These are supported. Every other function of NVIDIA's headers is exported, returns the library's
"not supported", and prints its name once. Names are without their prefix, and without `_v2`, `_64` and
`_bufferSize`. A `?` is any of S, D, C and Z. `make docs` generates this page, and a test checks it.
"""


def group_of(function):
    is_variant = isinstance(function, partial) and function.func.__name__ == "_perform"
    if is_variant and "from_host" not in function.func.__module__:
        function = function.args[0]
    module = getattr(function, "func", function).__module__.split(".")[-1]
    return {"parameters": "versions", "entries": "others"}.get(module, module).replace("_", " ")


def folded(names):
    for name in sorted(names):
        for at in (i for i, letter in enumerate(name) if letter == "S"):
            family = {name[:at] + letter + name[at + 1 :] for letter in "SDCZ"}
            if family <= names:
                names = names - family | {f"{name[:at]}?{name[at + 1 :]}"}
    return sorted(names)


def page():
    text = INTRODUCTION
    for library in COMPUTING:
        groups, names = {}, [name for name in library.entry_names() if "@" not in name]
        for name in names:
            short = re.sub(rf"^{library.name}(Dn)?|_v2|_64|_bufferSize", "", name)
            groups.setdefault(group_of(ENTRIES[name].function), set()).add(short)
        total = len({*names, *lacking_symbols(library)})
        text += f"\n## lib{library.name}: {len(names)} of {total:,} symbols\n\n| Group | Functions |\n|---|---|\n"
        for group in sorted(groups):
            text += f"| {group} | {', '.join(f'`{name}`' for name in folded(groups[group]))} |\n"
    return text


if __name__ == "__main__":
    PAGE.write_text(page())
