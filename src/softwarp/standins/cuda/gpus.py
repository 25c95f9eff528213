"""What the virtual GPUs are called, and which of them a program sees."""

import os

from softwarp import settings
from softwarp.abi.core import Device
from softwarp.targets import Target

CUDA_VERSION, CUDA_RELEASE, DRIVER_VERSION = 13_050, "13.5", "600.0.0"


class Gpu:
    def __init__(self, ordinal: int, physical: int, target: Target | None = None) -> None:
        self.ordinal, self.physical = ordinal, physical
        self.target = target or settings.target()
        self.architecture, self.capacity = self.target.architecture, settings.memory_size()
        self.memory = Device()  # the core's own, once the driver is initialised

    @property
    def used(self) -> int:
        return self.memory.used

    @property
    def name(self) -> str:
        return f"softwarp virtual GPU (sm_{self.architecture})"

    @property
    def uuid(self) -> bytes:
        return _uuid_of(self.physical)

    @property
    def uuid_text(self) -> str:
        return _uuid_text(self.physical)

    @property
    def bus_id(self) -> str:
        return f"0000:{self.physical + 1:02X}:00.0"


def _uuid_of(physical: int) -> bytes:
    return bytes([physical]) + b"softwarp".ljust(15, b"\0")


def _uuid_text(physical: int) -> str:
    digits = _uuid_of(physical).hex()
    return f"GPU-{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def visible(count: int) -> list[int]:
    """As in CUDA, the list ends at the first entry that names no device."""
    chosen: list[int] = []
    for word in os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count)))).split(","):
        word = word.strip()
        named = [
            i
            for i in range(count)
            if word == str(i) or (len(word) > 4 and _uuid_text(i).startswith(word))
        ]
        if len(named) != 1 or named[0] in chosen:
            break
        chosen += named
    return chosen
