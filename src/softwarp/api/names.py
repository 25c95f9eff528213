"""Finds the symbol that a user means."""

import difflib
import re
from collections.abc import Mapping

_BRACKET = re.compile(r"\(anonymous namespace\)|[<>() ]")


def spellings(demangled: str) -> set[str]:
    """`void a::f<int>(int*)` is also `a::f<int>` and `a::f`, each with or without namespaces."""
    depth, start, template, end = 0, 0, None, len(demangled)
    for mark in _BRACKET.finditer(demangled):
        if depth == 0 and mark[0] == "(":
            end = mark.start()
            break
        if depth == 0 and mark[0] == " ":
            start, template = mark.end(), None
        elif depth == 0 and mark[0] == "<":
            template = mark.start()
        depth += (mark[0] in "<(") - (mark[0] in ">)")
    bare = template if template is not None and demangled[end - 1] == ">" else end
    starts = [
        0,
        start,
        *(start + scope.end() for scope in re.finditer("::", demangled[start:bare])),
    ]
    return {_squeezed(demangled[first:last]) for first in starts for last in (bare, end, None)}


def _squeezed(name: str) -> str:
    return "".join(name.split())


def matching(wanted: str, demangled: Mapping[str, str]) -> list[str]:
    return [symbol for symbol, name in demangled.items() if _squeezed(wanted) in spellings(name)]


def suggestion(wanted: str, demangled: Mapping[str, str]) -> str:
    """The end of a sentence that says that there is no such name."""
    short = {min(spellings(name), key=len): name for name in demangled.values()}
    nearest = difflib.get_close_matches(wanted[:200], short, 1, 0)
    return f"; the nearest is `{short[nearest[0]]}`" if nearest else "; it has none"
