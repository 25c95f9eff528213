"""The entries that are written in C, as their declarations in native/ give them."""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from softwarp.standins.cuda import records, status

_DECLARATION = re.compile(r'^(BARE_)?ENTRY\(((?:"[^"]*"\s*)+),\s*(\w+)(.*?)\) \{', re.M | re.S)


class Native(NamedTuple):
    number: int  # its place in the gate's table
    function: str
    parameters: list[str]
    bare: bool  # as for `Entry`
    file: str


@cache
def natives() -> dict[str, Native]:
    found: dict[str, Native] = {}
    for path in sorted(Path(__file__).with_name("native").glob("*.c")):
        for bare, names, function, rest in _DECLARATION.findall(path.read_text()):
            parameters = [" ".join(each.split()) for each in rest.split(",")[1:]]
            for name in re.findall(r"\w+", names):
                found[name] = Native(len(found) + 1, function, parameters, bool(bare), path.stem)
    return found


def _error_text(code: int) -> str:
    names = (status.name_of(code, for_runtime) for for_runtime in (False, True))
    texts = [json.dumps(text) if text else "0" for text in (*names, status.description_of(code))]
    return f"{{{code}, {', '.join(texts)}}}"


def source() -> str:
    """The device core and these entries, as one unit."""
    from softwarp.toolchain.own_c import unit_of

    faults = (f"[{fault}] = {code}" for fault, code in status.STATUS_OF_FAULT.items())
    codes = filter(status.description_of, range(status.Status.UNKNOWN + 1))
    table = "".join(f", (native){each.function}" for each in natives().values())
    return (
        f"#define STATUSES_OF_FAULTS {', '.join(faults)}\n"
        f"#define ERROR_TEXTS {', '.join(map(_error_text, codes))}\n"
        f"{unit_of(['devices/native', 'standins/cuda/native'], records, status)}"
        f"const native natives[] = {{NULL{table}}};\n"
    )
