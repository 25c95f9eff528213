"""A profile as one HTML page. All of the user's text reaches it as JSON, and stays text."""

import html
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from softwarp.tools.reports.findings import nearby

_FOLDER = Path(__file__).parent
# The makers' peak figures: TFLOP/s in single precision without tensor cores, and GB/s.
_GPUS = {
    "H100 SXM": (67, 3350),
    "RTX 4090": (82.6, 1008),
    "A100 40 GB": (19.5, 1555),
    "T4": (8.1, 320),
}
_CONTEXT = 2  # lines that are shown around those that ran


def _around(kernel: dict[str, Any], sources: dict[str, list[str]]) -> dict[str, dict[int, str]]:
    found: dict[str, dict[int, str]] = {}
    for line in kernel["lines"]:
        text, number = sources.get(line["file"], []), line["line"] or 0
        for near in range(max(number - _CONTEXT, 1), min(number + _CONTEXT, len(text)) + 1):
            found.setdefault(line["file"], {})[near] = text[near - 1]
    return found


def page_for(kernels: Sequence[dict[str, Any]], sources: Sequence[dict[str, list[str]]]) -> str:
    shown = [k | {"context": _around(k, s)} for k, s in zip(kernels, sources, strict=True)]
    names = {line["file"]: nearby(line["file"]) for kernel in kernels for line in kernel["lines"]}
    data = json.dumps({"kernels": shown, "names": [*names.items()], "gpus": _GPUS}).replace(
        "<", r"\u003c"
    )
    scripts = "".join((_FOLDER / name).read_text("utf-8") for name in ("drawing.js", "page.js"))
    style = (_FOLDER / "page.css").read_text("utf-8")
    return (_FOLDER / "page.html").read_text("utf-8").format(style=style, data=data, script=scripts)


def framed(page: str) -> str:
    """For a notebook, whose own styles and scripts it must not meet."""
    attributes = (
        'title="softwarp profile" sandbox="allow-scripts" style="width:100%;height:44em;border:0"'
    )
    return f'<iframe {attributes} srcdoc="{html.escape(page)}"></iframe>'
