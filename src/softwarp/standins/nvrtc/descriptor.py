"""libnvrtc."""

from softwarp.standins.bridge.stand_in import StandIn, Statuses

_INTERNAL = 11

NVRTC = StandIn(
    "nvrtc",
    [13, 12],
    "nvrtc",
    [f"{__package__}.entries"],
    Statuses(
        invalid_value=3, not_supported=_INTERNAL, out_of_memory=1, of_error=lambda _: _INTERNAL
    ),
    is_preloaded=True,
)
