"""libnccl."""

from softwarp.standins.bridge.stand_in import Statuses
from softwarp.standins.routines.library import computing_library

NCCL = computing_library(
    "nccl",
    [2],
    "nccl",
    "entries collectives",
    Statuses(4, not_supported=5, out_of_memory=2, of_error=lambda _: 3, failed=1),
)._replace(is_versioned=False)
