"""The files that decide what Clang makes of a source: those it read, and those it looked for.

Clang lists only the first kind. The others are worked out from its search path, and from the text
of what it read. Where that text leaves room for doubt, the result is never reused.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from softwarp.building.remembering import UNREPEATABLE, signatures

_SEARCH_REPORT = re.compile(r"\Aclang -cc1 version .*?^End of search list\.\n", re.M | re.S)
_SEARCHED = re.compile(r'^ (?! )(.+)|^ignoring \w+ directory "(.+)"$', re.M)
# One that begins beside its own file, with its name unless a macro gives that.
_LOCAL_INCLUDE = re.compile(rb'#[ \t]*(?:include|import|embed)\w*+[ \t]*+(?:"([^"\n]+)"|[^<])')
_DIRECTIVE = re.compile(rb"#[ \t]*(?:if|elif|define)\b.*")
# Libraries wrap the test in macros of their own, and name those after it.
_TEST = rb"\w*has_(?:include|embed)\w*+"
_NO_PROBE = re.compile(
    rb"//.*|/\*.*?\*/|\bdefined[ \t(]+\w+|#\s*define\s+%s\((\w+)\)\s+(?:%s\(\1\)|0|\(0\))\s*$"
    % (_TEST, _TEST),
    re.I,
)
_PROBE = re.compile(rb'%s\s*(?:\(\s*(?:"([^"]+)"|<([^>]+)>))?' % _TEST, re.I)
_MACRO_WITH_PARAMETERS = re.compile(rb"#\s*define\s+\w+\(")
_CHANGES_BY_ITSELF = (b"__TIME__", b"__DATE__", b".incbin")


class _Unpredictable(Exception):
    pass


def without_search_report(said: str) -> str:
    """Clang's `-v` puts it before the diagnostics."""
    return _SEARCH_REPORT.sub("", said)


def of_run(rule: Path, said: str, own_texts: Sequence[bytes], began: int) -> dict[str, str]:
    """Each file's signature. `own_texts` are the sources and flags that came from no file."""
    read = listed(rule)
    report = _SEARCH_REPORT.match(said)
    searched = ["".join(found) for found in _SEARCHED.findall(report[0] if report else "")]
    # The current folder is where `-include` begins, and an `#include` in a text without a file.
    folders = [".", *searched]
    wanted: defaultdict[str, set[str]] = defaultdict(set)  # the names that were sought in each
    found_names, probed_names, with_any_name = set[str](), set[str](), set[str]()
    try:
        for text in own_texts:
            probed_names.update(_probed_names(text))
        for path in read:
            text, beside = Path(path).read_bytes(), os.path.dirname(path) or "."
            if probed := set(_probed_names(text)):
                probed_names |= probed
                with_any_name.add(beside)
            for name in _LOCAL_INCLUDE.findall(text):
                if name:
                    wanted[beside].add(os.fsdecode(name))
                else:
                    with_any_name.add(beside)
    except (_Unpredictable, OSError):
        return UNREPEATABLE
    for position, folder in enumerate(folders):
        names = _names_within(folder, read)
        found_names |= names
        for earlier in folders[:position]:
            wanted[earlier] |= names
        wanted[folder] |= probed_names
    for folder in with_any_name:
        wanted[folder] |= found_names | probed_names
    return signatures([*read, *_candidates(wanted)], began)


def listed(rule: Path) -> list[str]:
    """The files in a rule for Make."""
    text = os.fsdecode(rule.read_bytes())
    words = re.findall(r"(?:\\.|\S)+", text.partition(": ")[2].replace("\\\n", " "))
    paths = (re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words)
    return [path for path in paths if not path.startswith(("<", "/proc/"))]


def _probed_names(text: bytes) -> Iterator[str]:
    """What `__has_include` may have asked for."""
    if any(word in text for word in _CHANGES_BY_ITSELF):
        raise _Unpredictable
    lowered = text.lower()
    if b"has_include" not in lowered and b"has_embed" not in lowered:
        return
    for directive in _DIRECTIVE.findall(re.sub(rb"\\\r?\n", b"", text)):
        for quoted, bracketed in _PROBE.findall(_NO_PROBE.sub(b"", directive)):
            if not (quoted or (bracketed and not _MACRO_WITH_PARAMETERS.match(directive))):
                raise _Unpredictable
            yield os.fsdecode(quoted or bracketed)


def _names_within(folder: str, paths: Iterable[str]) -> set[str]:
    """How an `#include` would name these files, if it found them there."""
    prefix = re.sub(r"^(\./+)+", "", os.path.join(folder, ""))  # as Clang lists them
    inside = (path for path in paths if path.startswith(prefix) and (prefix or path[0] != "/"))
    return {path[len(prefix) :].lstrip("/") for path in inside}


def _candidates(wanted: Mapping[str, Iterable[str]]) -> set[str]:
    """Each name in its folder. An absent folder stands for all that could be inside it."""

    @cache
    def first_absent(folder: str) -> str | None:
        if os.path.isdir(folder or "."):
            return None
        return first_absent(os.path.dirname(folder)) or folder

    paths = (os.path.join(folder, name) for folder, names in wanted.items() for name in names)
    return {first_absent(path.rpartition("/")[0]) or path for path in paths}
