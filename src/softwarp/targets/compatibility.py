"""Which GPUs run which code, and which of a fatbin's versions they take."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from softwarp.targets import DEFAULT, NEWEST, TARGETS, Target


class Versions(NamedTuple):
    """The architectures that some code was built for."""

    portable: Collection[int]  # as PTX, which every later GPU can compile
    native: Collection[int] = ()  # as machine code

    def native_for(self, architecture: int) -> int | None:
        """Machine code runs on later GPUs of the same major version."""
        usable = (n for n in self.native if n <= architecture and n // 10 == architecture // 10)
        return max(usable, default=None)

    def runs_on(self, architecture: int) -> bool:
        return bool(self.native_for(architecture)) or any(n <= architecture for n in self.portable)

    def __str__(self) -> str:
        names = [f"sm_{n}" for n in sorted(self.native)]
        return ", ".join(names + [f"compute_{n}" for n in sorted(self.portable)])


def has_features_of(name: str, architecture: int) -> bool:
    """Code for "90a" is for that GPU alone, and code for "100f" for its family."""
    number = int(name[:-1])
    is_in_family = number <= architecture and number // 10 == architecture // 10
    return number == architecture or (name.endswith("f") and is_in_family)


def version_to_run(texts: Collection[int], built: Versions, architecture: int) -> int:
    """Among these versions of PTX, the one nearest to what this GPU would run."""
    native = built.native_for(architecture)
    if native and native in texts:
        return native
    taken = [n for n in texts if n <= architecture and n in built.portable]
    return max(taken or [n for n in texts if n <= architecture], default=min(texts))


def usual_target(code: Iterable[Versions]) -> Target:
    """The default GPU, or else the oldest that runs all of the code, or else the newest."""
    needs = list(code)
    candidates = (DEFAULT, *TARGETS.values())
    return next((t for t in candidates if all(v.runs_on(t.architecture) for v in needs)), NEWEST)


def mismatch(built: Versions, architecture: int) -> str:
    """Why this GPU cannot run the code, and what to do."""
    other = usual_target([built])
    way_out = f", or set SOFTWARP_ARCH={other.name}" * built.runs_on(other.architecture)
    return (
        f"the code is for {built}, which a GPU of sm_{architecture} cannot run."
        f" Build it with -arch=sm_{architecture}{way_out}"
    )
