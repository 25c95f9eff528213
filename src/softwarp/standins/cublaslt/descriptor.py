"""libcublasLt."""

from softwarp.standins.cublas.descriptor import STATUSES
from softwarp.standins.routines.library import computing_library

CUBLASLT = computing_library("cublasLt", [13, 12], "cublasLt", "descriptions entries", STATUSES)
