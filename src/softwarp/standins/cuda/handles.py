"""Objects that programs know by number. No number is used twice, so a stale one is always seen."""

import itertools
from typing import ClassVar, Self

from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda.status import Status

_numbers = itertools.count(0x5_0000_0000, 16)
_objects: dict[int, "Handled"] = {}


class Handled:
    UNKNOWN: ClassVar[Status] = Status.INVALID_HANDLE

    def __init__(self, handle: int = 0) -> None:
        """An object of the core brings its own number."""
        self.handle = handle or next(_numbers)
        _objects[self.handle] = self

    @classmethod
    def find(cls, handle: int) -> Self:
        found = _objects.get(handle)
        if not isinstance(found, cls):
            raise Refusal(cls.UNKNOWN)
        return found

    @property
    def is_live(self) -> bool:
        return self.handle in _objects

    def destroy(self) -> None:
        _objects.pop(self.handle, None)
