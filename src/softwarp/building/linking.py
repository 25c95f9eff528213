"""Links a program with the system's C++ compiler, or else with Zig's libraries."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from softwarp import settings
from softwarp.building.options import Options
from softwarp.errors import CompileError
from softwarp.host import libc
from softwarp.toolchain import headers, zig

_USES_CXX = re.compile(
    rb"\0(_ZN?K?St|_ZT[ISTV]N?(St|10__cxx)|_Z[nd][walx]|__cxa_(?!atexit)|__gxx_|_Unwind_|__dynamic_cast)"
)
_ALSO_FOR_LINKER = re.compile(r"-(fsanitize|pthread|Wl,|[Ll])")
_IN_THE_STAND_IN = ("-lcudart_static", "-lcudadevrt")
_FIRST_REPORT, _BETWEEN_REPORTS = 3, 10  # seconds


def _needs_cxx(inputs: Sequence[str | bytes]) -> bool:
    """Building libc++ takes a minute, and many programs do without."""
    return any(isinstance(item, str) or _USES_CXX.search(item) for item in inputs)


def _is_library(item: str | bytes) -> bool:
    return isinstance(item, str) and not item.endswith(".o")


def _libgomp(system: headers.System | None) -> str:
    """Without GCC, a machine has the library only under the name that the loader knows."""
    try:
        return "-lgomp" if system else libc.library_path("libgomp.so.1")
    except OSError:
        raise CompileError("OpenMP needs libgomp: install it, as Debian's `libgomp1`") from None


def names_other_files(options: Options) -> bool:
    """Whether flags may make the linker read more than the inputs."""
    return bool(options.for_linker) or any(w.startswith(("-Wl,", "-l")) for w in options.for_host)


def link(
    inputs: Sequence[str | bytes], options: Options, libraries: Path, say: Callable[[str], None]
) -> bytes:
    try:
        return _link(inputs, options, libraries, say)
    except OSError as error:
        raise CompileError(f"cannot link in the temporary folder: {error}") from None


def _link(
    inputs: Sequence[str | bytes], options: Options, libraries: Path, say: Callable[[str], None]
) -> bytes:
    system, cxx = headers.find_system(), _needs_cxx(inputs)
    by_zig = [str(zig.home() / "zig"), "c++" if cxx else "cc", "-target", headers.ZIG_TARGET, "-O2"]
    by_zig.append("-Wl,--allow-shlib-undefined")  # the machine's libraries may need a newer glibc
    command = [system.compiler] if system else by_zig
    command += [f"-L{libraries}", *options.for_linker]
    with tempfile.TemporaryDirectory() as folder:
        # As with nvcc, libraries come after all objects, and may refer to each other in any order.
        command.append("-Wl,--start-group")
        for i, item in enumerate(sorted(inputs, key=_is_library)):
            if isinstance(item, bytes):
                Path(folder, f"{i}.o").write_bytes(item)
                command.append(f"{folder}/{i}.o")
            elif item not in _IN_THE_STAND_IN:
                command.append(_libgomp(system) if item == "-lgomp" else item)
        command += filter(_ALSO_FOR_LINKER.match, options.for_host)
        command += [_libgomp(system)] if options.uses_openmp else []
        command += ["-Wl,--end-group", "-lcudart", "-lm", "-lpthread"]
        command += ["-shared"] * (options.product == "shared") + ["-o", f"{folder}/linked"]
        cache = settings.cache_folder()
        kept = str(cache / "zig") if os.access(cache, os.W_OK) else folder
        variables = {"ZIG_GLOBAL_CACHE_DIR": kept, "ZIG_LOCAL_CACHE_DIR": folder}
        what = "libc++" if cxx else "the C library's start-up code"
        _run(command, variables, None if system else say, what)
        return Path(folder, "linked").read_bytes()


def archive(objects: dict[str, bytes]) -> bytes:
    """A static library, from its members by their names."""
    with tempfile.TemporaryDirectory() as folder:
        members = [Path(folder, str(i), os.path.basename(name)) for i, name in enumerate(objects)]
        for member, content in zip(members, objects.values(), strict=True):
            member.parent.mkdir()
            member.write_bytes(content)
        zig.run("ar", ["qcs", f"{folder}/made.a", *map(str, members)])
        return Path(folder, "made.a").read_bytes()


def _run(
    command: list[str], variables: dict[str, str], say: Callable[[str], None] | None, what: str
) -> None:
    began, patience = time.monotonic(), _FIRST_REPORT
    with subprocess.Popen(
        command, env=os.environ | variables, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as linker:
        while True:
            try:
                complaints = linker.communicate(timeout=patience if say else None)[1]
                break
            except subprocess.TimeoutExpired:
                patience = _BETWEEN_REPORTS
                assert say
                say(f"building {what}, which happens only once ({time.monotonic() - began:.0f} s)")
    if linker.returncode:
        raise CompileError(f"linking failed:\n{complaints.decode(errors='replace').strip()}")
