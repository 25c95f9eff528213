"""libnvidia-ml."""

from softwarp.standins.bridge.stand_in import StandIn, Statuses

NVML = StandIn(
    "nvidia-ml",
    [1],
    "nvml",
    [f"{__package__}.entries"],
    Statuses(invalid_value=2, not_supported=3, out_of_memory=20, of_error=lambda _: 999),
    is_versioned=False,
)
