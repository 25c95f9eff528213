"""What the worker needs of an ELF file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise
from typing import Any

from elftools.elf.elffile import ELFFile

from softwarp.errors import LoadError


@contextmanager
def well_formed(name: str) -> Iterator[None]:
    """The library lets errors of many types out when a file is damaged."""
    try:
        yield
    except LoadError:
        raise
    except Exception as error:
        raise LoadError(f"{name}, offset 0: the ELF file is damaged: {error}") from None


class Elf:
    def __init__(self, content: bytes) -> None:
        self._file: Any = ELFFile(io.BytesIO(content))

    def section(self, name: str) -> bytes:
        found = self._file.get_section_by_name(name)
        return bytes(found.data()) if found else b""

    def address_of(self, symbol: str) -> int:
        return int(
            self._file.get_section_by_name(".dynsym").get_symbol_by_name(symbol)[0]["st_value"]
        )

    @cached_property
    def _lines(self) -> list[tuple[range, int]]:
        dwarf = self._file.get_dwarf_info()
        programs = map(dwarf.line_program_for_CU, dwarf.iter_CUs())
        rows = [entry.state for p in programs for entry in p.get_entries() if entry.state]
        return [
            (range(a.address, b.address), a.line) for a, b in pairwise(rows) if not a.end_sequence
        ]

    def line_at(self, address: int) -> int:
        """0 if it has none."""
        return next((line for addresses, line in self._lines if address in addresses), 0)
