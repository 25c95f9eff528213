"""Builds and runs a cell of CUDA C++ as a program of its own."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, NoReturn

from softwarp import settings
from softwarp.errors import Error
from softwarp.supervision import Facts
from softwarp.tools.reports.checking import checks_of
from softwarp.tools.reports.journal import Journal, profile_of, report_of
from softwarp.tools.reports.suppressions import read_rules


class CellError(Error):
    """The cell has said what is wrong, so IPython need not show Python's stack."""

    def _render_traceback_(self) -> list[str]:
        return [f"%%cuda: {self}"]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CellError(message)


def _options(line: str) -> tuple[argparse.Namespace, list[str], list[str]]:
    """Ours, those for `softwarp run` and the compiler, and the program's arguments."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    tools = parser.add_mutually_exclusive_group()
    tools.add_argument("--check", action="store_true")
    tools.add_argument("--profile", action="store_true")
    parser.add_argument("--only")
    parser.add_argument("--suppress")
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise CellError(str(error)) from None
    end = words.index("--") if "--" in words else len(words)
    options, others = parser.parse_known_args(words[:end])
    if (options.only or options.suppress) and not options.check:
        raise CellError("--only and --suppress go with --check")
    return options, others, words[end:]


def _run(words: list[str], variables: dict[str, str], folder: str) -> int:
    """A notebook shows only what goes through Python's own streams."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "softwarp", "run", *words], env=os.environ | variables,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        errors="replace", start_new_session=True,
    ) as program:  # fmt: skip
        try:
            for line in program.stdout or ():
                print(line.replace(f"{folder}/", ""), end="", flush=True)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(program.pid, signal.SIGKILL)
            raise
    return program.returncode


def _without_folder(entry: object, folder: str) -> object:
    """The cell's file is gone by the time that anyone reads its name."""
    match entry:
        case str():
            return entry.replace(f"{folder}/", "")
        case list():
            return [_without_folder(each, folder) for each in entry]
        case dict():
            return {
                _without_folder(k, folder): _without_folder(v, folder) for k, v in entry.items()
            }
    return entry


def run_cell(line: str, cell: str) -> tuple[object, int]:
    """Gives the report or the profile, if one is asked for, and the program's status."""
    options, flags, arguments = _options(line)
    with ExitStack() as stack:
        folder = os.path.realpath(stack.enter_context(tempfile.TemporaryDirectory()))
        source = Path(folder, "cell.cu")
        source.write_text(f"\n{cell}", "utf-8", "replace")  # the cell's first line is the magic
        words = ["-I.", "-Xcompiler", "-g1", str(source), *flags, *arguments]
        if not (options.check or options.profile):
            return None, _run(words, {}, folder)
        rules = read_rules(options.suppress) if options.suppress else []
        checks = {"checks": checks_of(options.only), "rules": rules}
        journal = stack.enter_context(
            closing(Journal(checks if options.check else {"kernels": []}))
        )
        facts = stack.enter_context(closing(Facts()))
        variables = {settings.JOURNAL: journal.address, settings.FACTS: facts.address}
        status, noted = _run(words, variables, folder), facts.noted()
        entries: list[Any] = [_without_folder(entry, folder) for entry in journal.entries()]
    if status and not (noted or entries):  # it did not get as far as the GPU
        return None, status
    gap = journal.gap(status, noted)
    return (report_of(entries, gap) if options.check else profile_of(entries)), status
