"""What a kernel receives by a handle."""

from collections.abc import Mapping
from typing import TypeVar

from softwarp.devices.backend import Backend
from softwarp.errors import ArrayError

T = TypeVar("T")


class Handled:
    _backend: Backend
    _address: int
    _types: tuple[str, ...] = ()  # of HSAIL's opaque parameters, those that it fits

    @property
    def handle(self) -> int:
        """What a kernel receives. It is valid for as long as this object lives."""
        return self._address


def one_of(what: str, given: object, choices: Mapping[str, T]) -> T:
    if not isinstance(given, str) or given not in choices:
        raise ArrayError(f"`{what}` is one of {', '.join(choices)}, not {given!r}")
    return choices[given]
