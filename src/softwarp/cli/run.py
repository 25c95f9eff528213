"""Runs a program, and all that it starts, with the virtual GPU in place of NVIDIA's driver."""

import argparse
import math
import os
import shlex
import signal
import tempfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from softwarp._memory_files import memory_file
from softwarp.cli.child import pass_on, run_child
from softwarp.cli.output import say
from softwarp.cuda.installation import environment, install
from softwarp.errors import CompileError, SettingsError
from softwarp.runtime import settings

_USAGE = """%(prog)s [OPTIONS] -- COMMAND...
       %(prog)s [OPTIONS] [FLAGS OF cc] FILE.cu... [-- ARGUMENTS]"""
_NOT_EXECUTABLE, _NOT_FOUND = 126, 127
Conclusion = Callable[[Iterator[dict[str, Any]]], int]


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError
    return float(text)


def parser_for(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"softwarp {name}", usage=_USAGE, description=description, allow_abbrev=False
    )
    parser.add_argument("--require-launch", action="store_true", help="fail if no kernel ran")
    parser.add_argument(
        "--timeout", type=_seconds, metavar="SECONDS", help="stop a kernel that takes longer"
    )
    add_shuffle(parser)
    return parser


def add_shuffle(parser: argparse.ArgumentParser) -> None:
    def seed(text: str) -> None:
        os.environ["SOFTWARP_SHUFFLE"] = text.strip() or "?"
        try:
            settings.shuffle_seed()
        except SettingsError:
            raise ValueError from None

    parser.add_argument(
        "--shuffle", type=seed, metavar="SEED", help="vary the order of blocks and warps"
    )


class Invocation:
    def __init__(self, parser: argparse.ArgumentParser, words: list[str]) -> None:
        end = words.index("--") if "--" in words else len(words)
        self.options, self._for_compiler = parser.parse_known_args(words[:end])
        self._command, self._prog = words[end + 1 :], parser.prog
        if not (self._for_compiler or self._command):
            examples = f"`{parser.prog} -- pytest` or `{parser.prog} a.cu`"
            parser.error(f"give a command or a source, as in {examples}")
        settings.check_all()

    def _prepare(self, *flags: str) -> tuple[str, dict[str, str]]:
        folder, words = install(), self._for_compiler
        if words and not any(Path(word).suffix in _languages() for word in words):
            advice = f"Put a command after `--`: {self._prog} -- {shlex.join(words)}"
            raise CompileError(f"{words[0]} is no source. {advice}")
        executable = (
            _compiled([*flags, *words], folder, self._command) if words else self._command[0]
        )
        variables = environment(folder)
        if self.options.timeout:
            variables[settings.KERNEL_TIMEOUT] = repr(self.options.timeout)
        return executable, variables

    def _cannot_run(self, error: Exception) -> int:
        say(f"cannot run {self._command[0]}: {getattr(error, 'strerror', error)}")
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE

    def replace_this_process(self) -> int:
        executable, variables = self._prepare()
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        try:
            os.execvpe(executable, self._command, variables)
        except (OSError, ValueError) as error:
            return self._cannot_run(error)

    def observed(
        self, wanted: dict[str, Any] | None = None, conclude: Conclusion | None = None
    ) -> int:
        """Runs it as a child. However that ends, `conclude` gets the journal."""
        from softwarp.reports import journal

        executable, variables = self._prepare(
            *["-Xcompiler", "-gline-tables-only"] * ("checks" in (wanted or ()))
        )
        with tempfile.TemporaryDirectory() as folder:
            marker, path = Path(folder, "launched"), Path(folder, "journal")
            variables[settings.LAUNCH_MARKER] = str(marker)
            if wanted:
                journal.begin(path, **wanted)
                variables[settings.JOURNAL] = str(path)
            try:
                status = run_child(executable, self._command, variables)
            except (OSError, ValueError) as error:
                return self._cannot_run(error)
            verdict = conclude(journal.entries(path)) if conclude else 0
            if not marker.exists() and status == 0:
                say("no kernel was launched")
                verdict |= self.options.require_launch
        return pass_on(status) or verdict


def main(words: list[str]) -> int:
    invocation = Invocation(parser_for("run", __doc__), words)
    return (
        invocation.observed()
        if invocation.options.require_launch
        else invocation.replace_this_process()
    )


def _languages() -> Collection[str]:
    from softwarp.building.programs import LANGUAGES

    return LANGUAGES


def _compiled(words: list[str], stand_ins: Path, arguments: list[str]) -> str:
    """The path of the program, which is only in memory. Its name goes before its arguments."""
    from softwarp.building import programs
    from softwarp.building.options import parse

    options = parse(["-O2", *words])
    if options.output or options.product != "program":
        raise CompileError("to keep what is compiled, use `softwarp cc`")
    content = programs.program_to_run(options, stand_ins / "lib", say)
    with open(memory_file(), "wb") as file:
        file.write(content)
        readable = os.open(f"/proc/self/fd/{file.fileno()}", os.O_RDONLY)
    os.set_inheritable(readable, True)
    arguments.insert(0, os.path.splitext(options.inputs[0])[0])
    return f"/proc/self/fd/{readable}"
