"""libcudnn."""

from softwarp.standins.bridge.stand_in import Statuses
from softwarp.standins.routines.library import computing_library

NOT_SUPPORTED = 3000
_STATUSES = Statuses(2000, NOT_SUPPORTED, NOT_SUPPORTED, lambda _: NOT_SUPPORTED)
CUDNN = computing_library("cudnn", [9], "cudnn", "entries", _STATUSES)
