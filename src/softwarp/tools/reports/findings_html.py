"""Findings for a notebook. All of the user's text is escaped."""

import re
from collections.abc import Iterable
from html import escape

from softwarp.tools.reports.findings import Finding, Location

_COLOURS = {"error": "#d1242f", "warning": "#bf8700"}
_SOURCE = "margin:.2em 0 .4em 1em;padding:.3em .6em;background:#8882;white-space:pre-wrap"


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def _place(word: str, where: Location, kernel: str | None) -> str:
    heading, *rest = where._described(word, kernel)
    source = f'<pre style="{_SOURCE}">{escape(chr(10).join(map(str.strip, rest)))}</pre>'
    return f"<div>{_prose(heading)}</div>{source * bool(rest)}"


def _section(finding: Finding) -> str:
    colour, (kind, _, message) = _COLOURS[finding.level], finding._headline.partition(": ")
    parts = [
        f'<div><strong style="color:{colour}">{escape(kind)}</strong>: {_prose(message)}</div>',
        _place("at", finding, finding.kernel),
        _place("and at", finding.other, None) if finding.other else "",
        *(f"<div>{_prose(note)}</div>" for note in finding.notes),
        f"<div><em>Hint:</em> {_prose(finding.hint)}</div>",
    ]
    style = f"border-left:3px solid {colour};margin:.8em 0;padding-left:.8em"
    return f'<section style="{style}">{"".join(parts)}</section>'


def as_html(findings: Iterable[Finding], last_words: str = "") -> str:
    """The classes keep MathJax from the dollar signs of a source."""
    body = "".join(map(_section, findings)) + f"<p>{escape(last_words)}</p>" * bool(last_words)
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
