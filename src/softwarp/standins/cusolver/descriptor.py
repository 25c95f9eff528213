"""libcusolver."""

from softwarp.standins.bridge.stand_in import Statuses
from softwarp.standins.routines.library import computing_library

CUSOLVER = computing_library(
    "cusolver",
    [12, 11],
    "cusolver",
    "handles linear orthogonal eigen singular",
    Statuses(3, not_supported=9, out_of_memory=2, of_error=lambda _: 7, failed=6),
)
