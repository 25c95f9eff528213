"""The SOFTWARP_* environment variables. An empty one counts as unset."""

import os
import re
from enum import StrEnum, auto
from functools import cache
from pathlib import Path

from softwarp.abi.kernels import GIB
from softwarp.abi.protocol import Switches
from softwarp.errors import SettingsError
from softwarp.targets import DEFAULT, TARGETS, Target

_SIZE = re.compile(r"(\d{1,18}(?:\.\d{1,9})?) *(?:([kmgt])i?)?b?", re.IGNORECASE | re.ASCII)
_MOST_THREADS, _MOST_DEVICES = 1024, 64

# How `softwarp run` reaches the programs that it starts.
KERNEL_TIMEOUT, FACTS = "_SOFTWARP_KERNEL_TIMEOUT", "_SOFTWARP_FACTS"
TIMESHEET = "_SOFTWARP_TIMESHEET"  # the file that `--summary` reads
JOURNAL = "_SOFTWARP_JOURNAL"  # the file that `softwarp check` and `softwarp profile` read
OWN_PACKAGES = "_SOFTWARP_PACKAGES"  # where NVIDIA's wheels may be, if the program has none
STAND_IN_MARK = "softwarp-inventory"  # a file in each folder of stand-ins
TOOLKIT_FOR_XLA = "xla"
OPENBLAS_LINK = "openblas"  # among them, since a native program has no site-packages
REAL_TOOLKIT = "toolkit"  # another link there
STAND_IN_HEADERS = "headers"  # their folder among the stand-ins


def _get(name: str) -> str:
    return os.environ.get(f"SOFTWARP_{name}", "").strip()


def _size(name: str, default: int) -> int:
    text = _get(name)
    if not text:
        return default
    match = _SIZE.fullmatch(text)
    if not match:
        raise SettingsError(f"SOFTWARP_{name} is {text!r}, not a size such as 512M or 4GiB")
    return int(float(match[1]) * (1 << 10 * " kmgt".index((match[2] or " ").lower())))


def _names(name: str) -> list[str]:
    return sorted(_get(name).replace(",", " ").split())


def cache_folder() -> Path:
    if folder := _get("CACHE"):
        return Path(os.path.abspath(os.path.expanduser(folder)))
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "softwarp")


def state_folder() -> Path:
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Path(os.path.abspath(home), "softwarp")


def cache_size() -> int:
    return _size("CACHE_SIZE", 2 * GIB)


def memory_size() -> int:
    return _size("MEMORY", os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2)


def _count(name: str, default: int, most: int) -> int:
    text = _get(name) or str(min(default, most))
    if not (re.fullmatch(r"[0-9]{1,4}", text) and 1 <= int(text) <= most):
        raise SettingsError(f"SOFTWARP_{name} is {text!r}, not a number from 1 to {most}")
    return int(text)


def threads() -> int:
    return _count("THREADS", len(os.sched_getaffinity(0)), _MOST_THREADS)


def devices() -> int:
    return _count("DEVICES", 1, _MOST_DEVICES)


def asked_target() -> Target | None:
    name = _get("ARCH")
    if name and name not in TARGETS:
        raise SettingsError(f"SOFTWARP_ARCH is {name!r}, not one of {', '.join(TARGETS)}")
    return TARGETS.get(name)


def target() -> Target:
    """Where there is no code to choose by."""
    return asked_target() or DEFAULT


def hardware_sums() -> bool:
    """Whether tensor cores add up all types as the GPU does, and not only those below a half."""
    name = _get("MMA") or "fast"
    if name not in ("fast", "hardware"):
        raise SettingsError(f"SOFTWARP_MMA is {name!r}, not one of fast, hardware")
    return name == "hardware"


def shuffle_seed() -> int | None:
    text = _get("SHUFFLE")
    if text and not re.fullmatch(r"[0-9]{1,18}", text):
        raise SettingsError(f"SOFTWARP_SHUFFLE is {text!r}, not a number of at most 18 digits")
    return int(text) if text else None


def tunes_all() -> bool:
    """Whether an autotuner tries every configuration, and not only the first that fits."""
    if (choice := _get("AUTOTUNE") or "first") not in ("first", "all"):
        raise SettingsError(f"SOFTWARP_AUTOTUNE is {choice!r}; it must be `first` or `all`")
    return choice == "all"


class Tier(StrEnum):
    AUTO = auto()
    INTERPRETER = auto()
    COMPILED = auto()


def tier() -> Tier:
    """The switches that only concern compiled code ask for that."""
    is_implied = _get("CPU") or _get("DISABLE") or _get("PRINT_AFTER")
    name = _get("TIER") or (Tier.COMPILED if is_implied else Tier.AUTO)
    if name not in [*Tier]:
        raise SettingsError(f"SOFTWARP_TIER is {name!r}, not one of {', '.join(Tier)}")
    return Tier(name)


def check_all() -> None:
    for setting in (
        shuffle_seed,
        cache_size,
        memory_size,
        threads,
        devices,
        target,
        tunes_all,
        tier,
    ):
        setting()


def kernel_timeout() -> float | None:
    return float(os.environ.get(KERNEL_TIMEOUT, 0)) or None


def journal() -> str | None:
    return os.environ.get(JOURNAL)


def is_under_run() -> bool:
    return OWN_PACKAGES in os.environ


def device() -> str:
    return _get("DEVICE") or "cpu"


def emulated_cpu() -> str:
    """The newest CPU that code may be made for, if not this one: valgrind lacks AVX-512."""
    return _cpu_under_valgrind() if "vgpreload" in os.environ.get("LD_PRELOAD", "") else ""


@cache
def _cpu_under_valgrind() -> str:
    return "x86-64-v3" if "avx2" in Path("/proc/cpuinfo").read_text().split() else ""


def compiler_options() -> Switches:
    """The switches for those who work on the compiler, which checks their values."""
    return {
        "cpu": min(filter(None, [_get("CPU"), emulated_cpu()]), default=""),  # the older
        "disabled": _names("DISABLE"),
        "print_after": _names("PRINT_AFTER"),
        "verify": _get("VERIFY") not in ("", "0"),
    }


def cuda_headers() -> str:
    return _get("CUDA")
