"""libcublas."""

from softwarp.standins.bridge.stand_in import Statuses
from softwarp.standins.routines.library import computing_library

STATUSES = Statuses(7, not_supported=15, out_of_memory=3, of_error=lambda _: 14, failed=13)
CUBLAS = computing_library(
    "cublas",
    [13, 12],
    "cublas(?!Lt)",
    "handles products copies level1 level2 level3 mixed factorisations from_host",
    STATUSES,
)._replace(needs="cublasLt")
