"""What nvcc's flags for architectures ask for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from softwarp.targets import TARGETS, Target
from softwarp.targets.compatibility import Versions, usual_target, version_to_run

_OLDEST_IN_ALL = 75


def _named(kinds: str, text: str) -> list[str]:
    return re.findall(rf"\b(?:{kinds})_(\d{{2,3}}[af]?)\b", text)


def number_of(name: str) -> int:
    return int(name.rstrip("af"))


def spelt_out(value: str, own: int) -> list[str]:
    """The values of `-gencode` that one of `-arch` stands for, on a GPU of this architecture."""
    known = [t.architecture for t in TARGETS.values() if t.architecture >= _OLDEST_IN_ALL]
    majors = [n for n in known if n % 10 == 0 or n == _OLDEST_IN_ALL]
    numbers = {"native": [own], "all": known, "all-major": majors}.get(value, [])
    return [f"arch=compute_{n},code=[sm_{n},compute_{n}]" for n in numbers]


class Builds(NamedTuple):
    compiled: list[str]  # each architecture that the source is compiled for, such as "90a"
    asked: Versions

    @staticmethod
    def of(flags: Sequence[tuple[str, str]], own: int) -> "Builds":
        """Each flag is named "arch", "code" or "gencode". `own` is what `native` means."""
        arch = "".join([value for name, value in flags if name == "arch"][-1:])
        code = " ".join(value for name, value in flags if name == "code")
        words = [value for name, value in flags if name == "gencode"] + spelt_out(arch, own)
        pairs = [word.partition("code=")[::2] for word in words]
        pairs.append((arch, code or f"{arch} {arch.replace('sm_', 'compute_')}"))
        compiled = {n for source, _ in pairs for n in _named("sm|compute|lto", source)}
        kept = " ".join(code for _, code in pairs)
        portable, native = ({*map(number_of, _named(k, kept))} for k in ("compute|lto", "sm"))
        return Builds(sorted(compiled, key=number_of), Versions(portable, native))

    def taken_by(self, target: Target | None) -> int:
        architecture = (target or usual_target([self.asked])).architecture
        compiled = [*map(number_of, self.compiled)] or [architecture]
        return version_to_run(compiled, self.asked, architecture)
