"""Writes a library's headers: its templates, with declarations made from its entries."""

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from pathlib import Path
from typing import Any, ClassVar, Self

from softwarp.standins.bridge.entries import ENTRIES, Spelt
from softwarp.standins.bridge.refusals import InvalidValue
from softwarp.standins.bridge.stand_in import StandIn

_enumerations: list[type["Enumeration"]] = []


class Enumeration(IntEnum):
    """One of C's. As a parameter, it refuses numbers that it lacks."""

    SPELT: ClassVar[Spelt]
    PREFIX: ClassVar[str]

    def __init_subclass__(cls, name: str = "", prefix: str = "", **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.SPELT, cls.PREFIX = Spelt(name, like="int"), prefix
        _enumerations.append(cls)

    @classmethod
    def find(cls, number: int) -> Self:
        try:
            return cls._value2member_map_[number]  # type: ignore[return-value]
        except KeyError:
            raise InvalidValue from None


def enumeration_text(name: str, prefix: str, members: Mapping[str, int]) -> str:
    listed = "".join(f"    {prefix}{member} = {int(value)},\n" for member, value in members.items())
    return f"typedef enum {{\n{listed}}} {name};\n"


def _declarations(library: StandIn, status: str) -> Iterator[str]:
    for name in library.entry_names():
        if "@" not in name:
            found = ENTRIES[name]
            listed = ", ".join(f"{each.spelling} /*{each.name}*/" for each in found.parameters)
            yield f"{found.result or status} {name}({listed or 'void'});\n"
        if "_v2" in name and "@" not in name:
            yield f"#define {name.replace('_v2', '')} {name}\n"


def headers_of(library: StandIn, folder: Path) -> dict[str, str]:
    """A template asks for its parts by `#pragma enumerations` and `#pragma functions STATUS`."""

    def part(asked: re.Match[str]) -> str:
        if asked[1] == "functions":
            listed = "".join(_declarations(library, asked[2].strip()))
            return (
                f'#ifdef __cplusplus\nextern "C" {{\n#endif\n{listed}#ifdef __cplusplus\n}}\n#endif'
            )
        own = (each for each in _enumerations if library.owns(each.SPELT.text))
        return "".join(enumeration_text(e.SPELT.text, e.PREFIX, e.__members__) for e in own)

    library.entry_names()  # which defines the enumerations too
    return {
        path.name: re.sub(r"#pragma (functions|enumerations)(.*)", part, path.read_text())
        for path in sorted(folder.glob("*.h"))
    }
