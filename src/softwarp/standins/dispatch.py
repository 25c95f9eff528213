"""What the C side imports. It asks for each function the first time that it is called."""

import importlib
import re
from collections.abc import Callable

from softwarp.tools import observers
from softwarp.standins.cuda import allocations, machine
from softwarp.standins.cuda.api import ENTRIES, Entry, bind, lacking

# By the prefix of the names that they implement. Those that most programs need come first.
_MODULES = {
    "nvml": ["nvml.entries"],
    "nvJitLink": ["nvjitlink.entries"],
    "nvrtc": ["nvrtc.entries"],
    "": [
        f"cuda.entries.{name}"
        for name in (
            "registration", "devices", "contexts", "memory", "copies", "launches", "streams",
            "fills", "events", "services", "modules", "functions", "pointers", "pools", "hints",
            "arrays", "textures", "signalling", "linker", "graphs", "nodes", "capture", "sharing",
            "virtual_memory", "legacy_launches",
        )
    ],
}  # fmt: skip


def implementation(name: str) -> Entry | None:
    name = re.sub(r"^__(nvJitLink[A-Za-z]+)_\d+_\d+$", r"\1", re.sub(r"_pt(sz|ds)$", "", name))
    for module in next(modules for prefix, modules in _MODULES.items() if name.startswith(prefix)):
        importlib.import_module(f"softwarp.standins.{module}")
        if name in ENTRIES:
            return ENTRIES[name]
    return None


def _report_leaks(_: bytes) -> int:
    """When a native program has run all of its destructors."""
    if machine.is_usable() and (checker := observers.current and observers.current.checker):
        observers.collect(checker)
        for region in allocations.unfreed():
            checker.left_allocated(region)
    return 0


def look_up(name: str) -> Callable[[bytes], int]:
    if name == "softwarpExit":
        return _report_leaks
    return bind(name, implementation(name) or lacking(name))
