"""libnvJitLink."""

from collections.abc import Iterator

from softwarp.standins.bridge.stand_in import Export, StandIn, Statuses

ASAN_OPTIONS = "verify_asan_link_order=0"  # preloaded.c tells why
_INTERNAL = 6


def _exports(major: int) -> Iterator[Export]:
    """NVIDIA's header calls each function by a name that holds the toolkit's version."""
    for name in NVJITLINK.entry_names():
        yield Export(name, name, [f"__{name}_{major}_{minor}" for minor in range(10)])


NVJITLINK = StandIn(
    "nvJitLink",
    [13, 12],
    "nvJitLink",
    [f"{__package__}.entries"],
    Statuses(3, not_supported=_INTERNAL, out_of_memory=_INTERNAL, of_error=lambda _: _INTERNAL),
    _exports,
    sources=["standins/nvjitlink/preloaded.c"],
    is_linked_to=False,
    is_preloaded=True,
)
