"""libcufft."""

from softwarp.standins.bridge.stand_in import Statuses
from softwarp.standins.routines.library import computing_library

CUFFT = computing_library(
    "cufft",
    [12, 11],
    "cufft",
    "entries spread",
    Statuses(4, not_supported=16, out_of_memory=2, of_error=lambda _: 5, failed=6),
)
