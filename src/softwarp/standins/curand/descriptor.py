"""libcurand. It has no status for what is not supported, so that is a wrong type of generator."""

from softwarp.standins.bridge.stand_in import Statuses
from softwarp.standins.routines.library import computing_library

CURAND = computing_library(
    "curand",
    [10],
    "curand",
    "entries",
    Statuses(104, not_supported=103, out_of_memory=102, of_error=lambda _: 999, failed=201),
)
