"""Runs a program, and all that it starts, with the virtual GPU in place of NVIDIA's driver."""

import argparse
import math
import os
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from softwarp import settings
from softwarp.cli.output import printable, say
from softwarp.clients.installation import environment, installed
from softwarp.errors import CompileError, RefusedSource, SettingsError
from softwarp.host.child import pass_on, run_child
from softwarp.host.memory_files import memory_file
from softwarp.host.timesheet import Timesheet, timed
from softwarp.supervision import Fact, Facts, note

if TYPE_CHECKING:
    from softwarp.building.options import Options
    from softwarp.tools.reports.journal import Journal

USAGE = """%(prog)s [OPTIONS] -- COMMAND...
       %(prog)s [OPTIONS] [FLAGS OF cc] FILE.cu... [-- ARGUMENTS]"""
_NOT_EXECUTABLE, _NOT_FOUND = 126, 127
Conclusion = Callable[[list[dict[str, Any]], str], int]  # is also told why there may be more


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError
    return float(text)


def parser_for(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"softwarp {name}", usage=USAGE, description=description, allow_abbrev=False
    )
    parser.add_argument("--require-launch", action="store_true", help="fail if no kernel ran")
    parser.add_argument(
        "--timeout", type=_seconds, metavar="SECONDS", help="stop a kernel that takes longer"
    )
    parser.add_argument(
        "--summary", action="store_true", help="end with the kernels, and where the time went"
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
    def __init__(self, parser: argparse.ArgumentParser, words: list[str], *flags: str) -> None:
        """`flags` are for the compiler, if the words name sources."""
        self._flags = flags
        end = words.index("--") if "--" in words else len(words)
        self.options, self._for_compiler = parser.parse_known_args(words[:end])
        self.command, self._prog = words[end + 1 :], parser.prog
        if not (self._for_compiler or self.command):
            examples = f"`{parser.prog} -- pytest` or `{parser.prog} a.cu`"
            parser.error(f"give a command or a source, as in {examples}")
        settings.check_all()

    @property
    def sources(self) -> list[str]:
        return [*filter(is_source, self._for_compiler)]

    def executable(self, stand_ins: Path) -> str:
        words = self._for_compiler
        if words and not self.sources:
            advice = f"Put a command after `--`: {self._prog} -- {shlex.join(words)}"
            raise CompileError(f"{words[0]} is no source. {advice}")
        if not words:
            return self.command[0]
        with timed("building the program"):
            return _compiled([*self._flags, *words], stand_ins, self.command)

    def run(self, journal: "Journal | None" = None, conclude: Conclusion | None = None) -> int:
        """However the program ends, `conclude` gets the journal's entries."""
        if not self.options.summary:
            return pass_on(self._run(journal, conclude))
        from softwarp.cli.summary import summary_of

        sheet, began = Timesheet(), time.monotonic_ns()
        os.environ[settings.TIMESHEET] = sheet.address
        status = self._run(journal, conclude)
        print(f"\n{printable(summary_of(sheet, time.monotonic_ns() - began))}", file=sys.stderr)
        return pass_on(status)

    def _run(self, journal: "Journal | None", conclude: Conclusion | None) -> int:
        """Gives a signal as the negative of its number."""
        facts = Facts()
        with installed() as folder:
            executable = self.executable(folder)
            variables = environment(folder) | {settings.FACTS: facts.address}
            if self.options.timeout:
                variables[settings.KERNEL_TIMEOUT] = repr(self.options.timeout)
            if journal:
                variables[settings.JOURNAL] = journal.address
            try:
                status = run_child(executable, self.command, variables)
            except (OSError, ValueError) as error:
                say(f"cannot run {self.command[0]}: {getattr(error, 'strerror', error)}")
                return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE
        noted = facts.noted()
        for fact in noted:  # for a run that encloses this one
            note(fact)
        verdict = 0
        if journal and conclude:
            entries = list(journal.entries())
            gap = journal.gap(status, noted)
            verdict = conclude(entries, gap) | bool(gap)
        elif Fact.REFUSED in noted and status == 0:
            say("the run fails, because softwarp could not run all of its kernels")
            verdict = 1
        if not noted and status == 0 and (journal or self.options.require_launch):
            say("no kernel was launched")
            verdict |= self.options.require_launch
        return status or verdict


def main(words: list[str]) -> int:
    return Invocation(parser_for("run", __doc__), words).run()


def is_source(word: str) -> bool:
    from softwarp.building.programs import LANGUAGES

    return Path(word).suffix in LANGUAGES


def _for_nvcc(words: list[str], options: "Options") -> list[str]:
    """With what our Clang does without being asked."""
    more = ["--extended-lambda", "--expt-relaxed-constexpr"]
    more += ["-O2"] * all(not flag.startswith("-O") for flag in options.for_host[1:])
    more += ["-arch=native"] * (not options.architecture_flags)
    return [*words, *more, *["-x", "cu"] * any(word.endswith(".CU") for word in words)]


def _compiled(words: list[str], stand_ins: Path, arguments: list[str]) -> str:
    """The path of the program, which is only in memory. Its name goes before its arguments."""
    from softwarp.building import dialect, programs
    from softwarp.building.options import parse

    options = parse(["-O2", *words]).with_headers_in(stand_ins / settings.STAND_IN_HEADERS)
    if options.output or options.product != "program":
        raise CompileError("to keep what is compiled, use `softwarp cc`")
    try:
        content = programs.program_to_run(options, stand_ins / "lib", say)
    except RefusedSource as refusal:
        content = dialect.built_instead(refusal, stand_ins, _for_nvcc(words, options), say)
    with open(memory_file(), "wb") as file:
        file.write(content)
        readable = os.open(f"/proc/self/fd/{file.fileno()}", os.O_RDONLY)
    os.set_inheritable(readable, True)
    arguments.insert(0, os.path.splitext(options.inputs[0])[0])
    return f"/proc/self/fd/{readable}"
