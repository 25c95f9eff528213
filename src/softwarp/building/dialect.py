"""Hands nvcc what Clang's dialect of CUDA cannot take."""

import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from softwarp import settings
from softwarp.errors import CompileError, RefusedSource
from softwarp.host import nvidia
from softwarp.host.progress import progress
from softwarp.toolchain import headers

_ERROR = re.compile(r"^(.+?:\d+):\d+: (?:fatal )?error: (.*)", re.M)
# No compiler takes these. A name of CUDA's, though, may be one that only nvcc knows.
_MISTAKE = re.compile(
    r"expected |missing terminating|extraneous |redefinition of|too (many|few) arguments"
    r"|(use of undeclared identifier|unknown type name) '(?!__|cu|CU|tex|surf|make_|atomic)"
    r"|'(?!cu|nv|thrust|coop|mma|crt|device_|sm_|texture|vector_).*' file not found"
)
_ONLY_CLANGS = re.compile(r"__(host|device|global|shared|constant)__")


def may_pass(refusal: RefusedSource) -> bool:
    """Whether nvcc could take what Clang has refused."""
    first = _ERROR.search(str(refusal))
    return bool(first and not _MISTAKE.match(first[2]))


def hand_over(
    refusal: RefusedSource, stand_ins: Path | None, words: Sequence[str], say: Callable[[str], None]
) -> None:
    """Runs nvcc in Clang's place: the one among the stand-ins, if they are given.

    If both fail, only one of them is quoted.
    """
    if not may_pass(refusal):
        raise refusal
    nvcc = nvidia.program("nvcc")
    lacks = {
        "pip install 'softwarp[nvcc]'": not nvcc,
        "install g++": not headers.find_system(),
        "unset SOFTWARP_CUDA": settings.cuda_headers() == "none",
    }
    if not nvcc or any(lacks.values()):
        steps = ", and ".join(step for step, is_needed in lacks.items() if is_needed)
        advice = f"nvcc may accept this. For softwarp to try it, {steps}"
        raise CompileError(f"{refusal}\n{advice}") from None
    if stand_ins:
        nvcc, words = stand_ins / "bin/nvcc", [*words, f"-I{stand_ins / settings.STAND_IN_HEADERS}"]
    with progress("running nvcc"):
        done = subprocess.run([nvcc, *words], stdin=subprocess.DEVNULL, capture_output=True)
    place, cause = _ERROR.findall(str(refusal))[0]
    if not done.returncode:
        say(f"built with nvcc, since Clang refuses {place}: {cause}")
    elif _ONLY_CLANGS.search(cause):
        said = done.stderr.decode(errors="replace").strip()
        raise CompileError(f"the source does not compile with nvcc either:\n{said}") from None
    else:
        raise refusal


def built_instead(
    refusal: RefusedSource, stand_ins: Path | None, words: Sequence[str], say: Callable[[str], None]
) -> bytes:
    """The same, for a product that is wanted in memory."""
    with tempfile.TemporaryDirectory() as folder:
        hand_over(refusal, stand_ins, [*words, "-lineinfo", "-o", f"{folder}/built"], say)
        return Path(folder, "built").read_bytes()
