"""Finds the wheel's tools, and runs them on files that exist only in memory."""

import importlib.util
import platform
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from softwarp.errors import CompileError
from softwarp.host.memory_files import memory_file
from softwarp.host.progress import progress


@cache
def home() -> Path:
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise CompileError("softwarp needs the ziglang package: pip install ziglang")
    return Path(spec.origin).parent


def host_c_flags(glibc_minor: int | None = None) -> list[str]:
    """For the bare Clang, which starts far sooner than `zig cc` but knows of no headers."""
    machine, libc = platform.machine(), home() / "lib/libc/include"
    family = "x86" if machine == "x86_64" else machine
    folders = (f"{family}-linux-gnu", "generic-glibc", f"{family}-linux-any", "any-linux-any")
    includes = [home() / "lib/include", *(libc / folder for folder in folders)]
    glibc_minor = glibc_minor or int(platform.libc_ver()[1].partition(".")[2] or 17)
    return [
        f"--target={machine}-linux-gnu", "-nostdinc", f"-D__GLIBC_MINOR__={glibc_minor}",
        *(f"-isystem{folder}" for folder in includes),
    ]  # fmt: skip


@contextmanager
def _in_memory(content: bytes) -> Iterator[int]:
    with open(memory_file(), "wb") as file:
        file.write(content)
        file.seek(0)
        yield file.fileno()


def attempt(
    tool: str, arguments: Sequence[str | bytes], given: bytes | None = None
) -> "subprocess.CompletedProcess[bytes]":
    """An argument of bytes stands for a file with that content. `given` is the standard input."""
    with ExitStack() as stack:
        stack.enter_context(progress(f"running {tool}"))
        files = {a: stack.enter_context(_in_memory(a)) for a in arguments if isinstance(a, bytes)}
        words = [a if isinstance(a, str) else f"/proc/self/fd/{files[a]}" for a in arguments]
        stdin = stack.enter_context(_in_memory(given or b""))
        try:
            return subprocess.run(
                [home() / "zig", tool, *words],
                stdin=stdin,
                capture_output=True,
                pass_fds=list(files.values()),
            )
        except OSError as error:
            raise CompileError(f"cannot run {home() / 'zig'}: {error.strerror}") from None
        except ValueError as error:
            raise CompileError(f"cannot run {tool}: {error}") from None


def run(tool: str, arguments: Sequence[str | bytes], given: bytes | None = None) -> bytes:
    """What the tool prints."""
    done = attempt(tool, arguments, given)
    if done.returncode:
        raise CompileError(f"{tool} failed:\n{done.stderr.decode(errors='replace').strip()}")
    return done.stdout
