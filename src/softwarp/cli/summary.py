"""The last words of `--summary`."""

from softwarp.host.timesheet import Timesheet
from softwarp.tools.reports.summary import short, table

_MOST_KERNELS = 20


def _seconds(nanoseconds: int) -> str:
    return f"{nanoseconds / 1e9:,.3f}"


def summary_of(sheet: Timesheet, nanoseconds: int) -> str:
    """Activities overlap, so their times need not add up to the whole."""
    kernels, activities = sheet.totals()
    slowest = sorted(kernels.items(), key=lambda each: -each[1].nanoseconds)
    rows = [
        (short(name), f"{row.times:,}", f"{row.interpreted:,}", _seconds(row.nanoseconds))
        for name, row in slowest[:_MOST_KERNELS]
    ]
    listed = table([("kernel", "launches", "interpreted", "seconds"), *rows])
    listed += f"\nand {len(kernels) - len(rows):,} more" * (len(kernels) > len(rows))
    spent = {name: row.nanoseconds for name, row in activities.items()}
    spent["running kernels"] = sum(row.nanoseconds for row in kernels.values())
    spent["the whole command"] = nanoseconds
    times = table(
        [("where the time went", "seconds"), *((n, _seconds(t)) for n, t in spent.items())]
    )
    return f"{listed if kernels else 'no kernel ran'}\n\n{times}"
