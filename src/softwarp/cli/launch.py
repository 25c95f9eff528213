"""Runs one kernel. Each .npy file that the kernel changes is written back."""

import argparse
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from softwarp.api.arguments import LocalMemory
from softwarp.api.device import load
from softwarp.api.module import WorkItems
from softwarp.cli.output import say
from softwarp.cli.reporting import Checks, Counts, add_json
from softwarp.cli.run import add_shuffle
from softwarp.errors import ArrayError, KernelFault, LaunchError, SettingsError
from softwarp.host.writing import keep_access
from softwarp.tools.reports.checking import checking
from softwarp.tools.reports.profiling import profiling

Result = TypeVar("Result")


def _extent(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[0-9]{1,20}([,x][0-9]{1,20}){0,2}", text):
        raise argparse.ArgumentTypeError(f"{text.strip()!r} is not like 256, 16,16 or 8x8x4")
    return tuple(map(int, re.split("[,x]", text)))


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a module: PTX, a fatbin, a GCN3 code object, HSAIL or BRIG")
    add("kernel", metavar="KERNEL", help="its name, as `softwarp inspect` lists it")
    add("args", nargs="*", metavar="ARG", help="a .npy file, a number, or local:BYTES")
    size = parser.add_mutually_exclusive_group(required=True).add_argument
    size("--grid", type=_extent, metavar="G", help="blocks, as in 64 or 8,8")
    size("--items", type=_extent, metavar="N", help="or else the grid's threads")
    add("--block", type=_extent, required=True, metavar="B", help="threads in each block")
    add("--shared", type=int, default=0, metavar="BYTES", help="dynamic shared memory")
    add("--timeout", type=float, metavar="SECONDS", help="stop a kernel that takes longer")
    add("--out", type=Path, metavar="DIR", help="write changed arrays here, not over their files")
    tool = parser.add_mutually_exclusive_group().add_argument
    tool("--check", action="store_true", help="find memory errors, races and unset reads")
    tool("--profile", action="store_true", help="count what each line does")
    for configure_more in (add_shuffle, Checks.configure, Counts.configure, add_json):
        configure_more(parser)


def run(options: argparse.Namespace) -> int:
    allowed = {
        "only": "check",
        "suppress": "check",
        "sarif": "check",
        "html": "profile",
        "baseline": "profile",
    }
    for name, tool in (allowed | {"json": "profile" if options.profile else "check"}).items():
        if getattr(options, name) and not getattr(options, tool):
            raise SettingsError(f"--{name} needs --{tool}")
    if options.check:
        return _observed(
            options, checking(options.only, suppress=options.suppress), Checks(options).conclude
        )
    if options.profile:
        return _observed(options, profiling(), Counts(options).conclude)
    _launch(options)
    return 0


def _observed(
    options: argparse.Namespace,
    tool: AbstractContextManager[Result],
    conclude: Callable[[Result], int],
) -> int:
    """A fault or Ctrl-C still gets the report so far."""
    result: Result | None = None
    try:
        with tool as result:
            _launch(options)
    except (KernelFault, KeyboardInterrupt):
        if result is not None:
            conclude(result)
        raise
    return conclude(result)


def _launch(options: argparse.Namespace) -> None:
    kernel, files = load(options.file)[options.kernel], _Files()
    kinds = {i: parameter["kind"] for i, parameter in enumerate(kernel._manifest["parameters"])}
    values = [
        files.value(word, by_value=kinds.get(i) == "bytes") for i, word in enumerate(options.args)
    ]
    grid = options.grid or WorkItems(*options.items)
    kernel.launch(grid, options.block, *values, shared=options.shared, timeout=options.timeout)
    files.write_changed(options.out)


class _Files:
    """A file that is named twice is one array."""

    def __init__(self) -> None:
        self.arrays: dict[Path, NDArray[Any]] = {}
        self.originals: dict[Path, bytes] = {}

    def value(self, word: str, by_value: bool) -> object:
        for parse in (int, lambda text: int(text, 0), float):
            with suppress(ValueError):
                return parse(word)
        if local := re.fullmatch(r"local:([0-9]{1,20})", word):
            return LocalMemory(int(local[1]))
        path = Path(os.path.realpath(word))
        if path not in self.arrays:
            self.arrays[path] = _read(word)
            self.originals[path] = self.arrays[path].tobytes()
        return self.originals[path] if by_value else self.arrays[path]

    def write_changed(self, folder: Path | None) -> None:
        changed = [
            path for path, array in self.arrays.items() if array.tobytes() != self.originals[path]
        ]
        targets = {folder / path.name if folder else path: path for path in changed}
        if len(targets) < len(changed):
            raise LaunchError(
                f"two changed arrays have the same name, so {folder} cannot hold both"
            )
        try:
            with ExitStack() as stack:  # no file is replaced before all are written
                drafts = {
                    target: self._draft(stack, target, path) for target, path in targets.items()
                }
                for target, draft in drafts.items():
                    draft.replace(target)
                    say(f"wrote {target}")
        except OSError as error:
            raise ArrayError(f"cannot write the results: {error}") from None

    def _draft(self, stack: ExitStack, target: Path, source: Path) -> Path:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(
            stack.enter_context(tempfile.TemporaryDirectory(dir=target.parent)), "draft.npy"
        )
        np.save(draft, self.arrays[source])
        keep_access(target if target.exists() else source, draft)
        return draft


def _read(name: str) -> NDArray[Any]:
    try:
        with open(name, "rb") as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except OSError as error:
        raise ArrayError(
            f"{name} is neither a number nor a readable file: {error.strerror}"
        ) from None
    except Exception as error:  # NumPy raises many kinds for a damaged header
        raise ArrayError(f"{name} is not a .npy file of numbers: {error}") from None
    return np.asarray(array, array.dtype.newbyteorder("="))
