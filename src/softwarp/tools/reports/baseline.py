"""Compares a profile with an earlier one."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from softwarp.errors import LoadError
from softwarp.tools.reports.counters import COSTS
from softwarp.tools.reports.profile import VERSION, KernelProfile
from softwarp.tools.reports.summary import short, table

Baseline = dict[str, tuple[str, dict[str, float]]]  # each kernel's name and counters, by its symbol


def read_baseline(path: str) -> Baseline:
    try:
        stored: Any = json.loads(Path(path).read_bytes())
        if (version := stored["version"]) != VERSION:
            advice = "; a newer softwarp wrote it" * (
                isinstance(version, int) and version > VERSION
            )
            raise LoadError(
                f"{path} has the version {version!r}, and this softwarp reads {VERSION}{advice}"
            )
        return {
            str(each["symbol"]): (
                str(each["kernel"]),
                {n: _count(each["counters"][n]) for n in COSTS},
            )
            for each in stored["kernels"]
        }
    except OSError as error:
        raise LoadError(f"cannot read {path}: {error.strerror}") from None
    except KeyError as error:
        raise LoadError(f"{path} is no profile from `--json`: it lacks {error}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise LoadError(f"{path} is no profile from `--json`: {error}") from None


def _count(value: object) -> int:
    if type(value) is not int or not 0 <= value < 2**80:
        raise ValueError(f"{value!r:.40} is no count")
    return value


def compare(
    baseline: Baseline, kernels: Sequence[KernelProfile], tolerance: float
) -> tuple[str, bool]:
    """What has changed, and whether anything is worse by more than that share."""
    rows, notes = [], []
    for kernel in kernels:
        if kernel.symbol not in baseline:
            notes.append(f"`{kernel.kernel}` is new")
            continue
        for name, old in baseline[kernel.symbol][1].items():
            if (new := kernel.counters[name]) != old:
                change = (new - old) / old if old else math.inf
                shown, verdict = f"{change:+.1%}" if old else "new", "worse" * (change > tolerance)
                rows.append([short(kernel.kernel), name, f"{old:,}", f"{new:,}", shown, verdict])
    ran = {kernel.symbol for kernel in kernels}
    notes += [
        f"`{name}` did not run" for symbol, (name, _) in baseline.items() if symbol not in ran
    ]
    worse = sum(bool(row[-1]) for row in rows)
    changes = table([["kernel", "counter", "baseline", "now", "change", ""], *rows], left=2)
    verdict = f"{worse or 'no'} counter{'s are' if worse > 1 else ' is'} worse than the baseline"
    return "\n".join(
        [*[changes] * bool(rows), *notes, f"{verdict} by more than {100 * tolerance:g}%"]
    ), bool(worse)
