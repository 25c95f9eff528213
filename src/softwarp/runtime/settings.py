"""The SOFTWARP_* environment variables. An empty one counts as unset."""

import os
import re
from pathlib import Path

from softwarp._abi import GIB
from softwarp.errors import SettingsError

_SIZE = re.compile(r"(\d{1,18}(?:\.\d{1,9})?) *(?:([kmgt])i?)?b?", re.IGNORECASE | re.ASCII)
_MOST_THREADS = 1024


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


def cache_size() -> int:
    return _size("CACHE_SIZE", 2 * GIB)


def memory_size() -> int:
    return _size("MEMORY", os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2)


def threads() -> int:
    text = _get("THREADS")
    if not text:
        return min(len(os.sched_getaffinity(0)), _MOST_THREADS)
    if not (re.fullmatch(r"[0-9]{1,4}", text) and 1 <= int(text) <= _MOST_THREADS):
        raise SettingsError(f"SOFTWARP_THREADS is {text!r}, not a number from 1 to {_MOST_THREADS}")
    return int(text)


def device() -> str:
    return _get("DEVICE") or "cpu"


def compiler_options() -> dict[str, object]:
    """The switches for those who work on the compiler, which checks their values."""
    return {
        "cpu": _get("CPU"),
        "disabled": _names("DISABLE"),
        "print_after": _names("PRINT_AFTER"),
        "verify": _get("VERIFY") not in ("", "0"),
    }
