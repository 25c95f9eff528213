"""Generates the page of CUDA's functions."""

import re
from pathlib import Path

from softwarp.standins.cuda import status
from softwarp.standins.cuda.descriptor import DIRECT, DRIVER, RENAMED, driver_symbols
from softwarp.standins.cuda.natives import natives

PAGE = Path(__file__).parents[2] / "docs/cuda-functions.md"
INTRODUCTION = """\
# CUDA's functions

Every function below is exported. One that is not supported returns 801 and prints its name once.
A function counts as supported if its newest version is. `make docs` generates this page from the
code, and a test checks it.
"""
TITLES = {
    "copies": "transfers",
    "registration": "symbols",
    "services": "entry points",
    "sharing": "sharing between processes",
}


def newest(symbols):
    """Each function's symbol, by its plain name."""
    return {re.sub(r"_v\d$", "", symbol): symbol for symbol in sorted(symbols) if symbol[0] != "_"}


def group_of(symbol):
    name = RENAMED[13].get(symbol, symbol)
    module = "textures" if symbol in DIRECT else None
    if name in natives():
        module = natives()[name].file
    elif found := DRIVER.entry(name):
        module = found.function.__module__.split(".")[-1]
    return TITLES.get(module, module).replace("_", " ") if module else "**not supported**"


def page():
    text = INTRODUCTION
    for title, symbols in (
        ("driver", driver_symbols()),
        ("runtime", status.listed("runtime").split()),
    ):
        groups = {}
        for name, symbol in newest(symbols).items():
            groups.setdefault(group_of(symbol), []).append(f"`{name}`")
        text += f"\n## The {title} API\n\n| Group | Functions |\n|---|---|\n"
        for group in sorted(groups, key=lambda group: (group[0] == "*", group)):
            text += f"| {group} | {', '.join(groups[group])} |\n"
    return text


if __name__ == "__main__":
    PAGE.write_text(page())
