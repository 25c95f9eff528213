"""Makes Clang's messages point at the user's own lines, and say what to install."""

import re

from softwarp.toolchain.headers import INCLUDE

EXTRA = "pip install 'softwarp[cuda]'"
_MESSAGE = re.compile(r"^(?=.+?:\d+:\d+: (?:fatal error|error|warning): )", re.MULTILINE)
_NOTE = re.compile(r"^(?=.+?:\d+:\d+: note: )", re.MULTILINE)
_PLACE = re.compile(r".+?:\d+:\d+: ")
_NOISE = re.compile(
    rf"^(In file included from (<built-in>|{re.escape(str(INCLUDE))})|\d+ \w+ .*generated).*\n?",
    re.MULTILINE,
)
_OF_THE_EXTRA = re.compile(
    r"'(cuda_\w+\.h|cooperative_groups.*|mma\.h|(thrust|cub|cuda|nv)/.*|math_constants\.h"
    r"|cuComplex\.h|builtin_types\.h|driver_functions\.h)' file not found"
    r"|(undeclared identifier|type name|template named) '(cu(da)?[A-Z]|CU|(tex|surf)[123C])"
)
_BEFORE_VOLTA = re.compile(
    r"undeclared identifier '(__(?:shfl(?:_up|_down|_xor)?|any|all|ballot))'"
)


def _is_ours(part: str) -> bool:
    return part.startswith((str(INCLUDE), "<built-in>", "<scratch space>"))


def _for_the_user(message: str) -> str:
    """One that arises in our headers moves to the first note in the user's code."""
    first, *notes = _NOTE.split(message)
    notes = [note for note in notes if not _is_ours(note)]
    if _is_ours(first) and notes:
        place, cause = _PLACE.findall(notes[0])[0], _PLACE.sub("", first.partition("\n")[0], 1)
        first = f"{place}{cause}\n" + notes.pop(0).partition("\n")[2]
    return "".join([first, *notes])


def tidied(output: str, has_extra: bool) -> str:
    text = "".join(map(_for_the_user, _MESSAGE.split(_NOISE.sub("", output)))).strip()
    if not has_extra and _OF_THE_EXTRA.search(output):
        text += f"\nThis may need NVIDIA's headers: {EXTRA}"
    if old := _BEFORE_VOLTA.search(output):
        text += f"\nGPUs from sm_70 on lack `{old[1]}`. Use `{old[1]}_sync`, or -arch=sm_60"
    return text
