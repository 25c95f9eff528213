"""Every stand-in library."""

from collections.abc import Callable

from softwarp.standins.cuda.descriptor import DRIVER, RUNTIME
from softwarp.standins.nvjitlink.descriptor import NVJITLINK
from softwarp.standins.nvml.descriptor import NVML
from softwarp.standins.nvrtc.descriptor import NVRTC

# The driver holds the bridge and the device core, so all others link to it.
STAND_INS = (DRIVER, RUNTIME, NVJITLINK, NVRTC, NVML)


def look_up(name: str) -> Callable[[bytes], int]:
    """The bridge asks for each function the first time that it is called."""
    return next(each for each in STAND_INS if name.startswith(each.prefixes)).handler(name)
