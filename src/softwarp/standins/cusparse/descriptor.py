"""libcusparse."""

from softwarp.standins.bridge.stand_in import Statuses
from softwarp.standins.routines.library import computing_library

NOT_SUPPORTED = 10
_STATUSES = Statuses(3, NOT_SUPPORTED, NOT_SUPPORTED, lambda _: NOT_SUPPORTED)
CUSPARSE = computing_library("cusparse", [12], "cusparse", "entries", _STATUSES)
