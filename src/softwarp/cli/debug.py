"""Runs a program, and stops in its kernels so that you can look at them, as cuda-gdb does."""

import argparse
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import Any

from softwarp import settings
from softwarp.cli import run
from softwarp.cli.output import printable
from softwarp.clients.installation import environment, installed
from softwarp.debugger.adapter import Adapter
from softwarp.debugger.commands import Quit
from softwarp.debugger.program import Command
from softwarp.debugger.prompt import Prompt
from softwarp.debugger.session import Session
from softwarp.errors import DebuggerError
from softwarp.tools.reports.checking import checks_of
from softwarp.tools.reports.findings import KINDS
from softwarp.tools.reports.suppressions import read_rules

_FLAGS = ("-G", "-Xcompiler", "-g1")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="softwarp debug", usage=run.USAGE, description=__doc__, allow_abbrev=False
    )
    add = parser.add_argument
    add("-ex", "--ex", action="append", default=[], metavar="COMMAND", help="do this first")
    add("--batch", "-batch", action="store_true", help="end after those, with no prompt")
    add("--check", action="store_true", help="stop at each finding of `softwarp check`")
    add("--only", metavar="KINDS", help=f"check only some of: {', '.join(KINDS)}")
    add("--suppress", metavar="FILE", help="findings that are intended")
    add("--dap", action="store_true", help="speak the Debug Adapter Protocol, for an editor")
    return parser


def _command(words: list[str], stand_ins: Path) -> tuple[Command, run.Invocation]:
    invocation = run.Invocation(_parser(), words, *_FLAGS)
    options, checks = invocation.options, {}
    if options.check or options.only:
        rules = read_rules(options.suppress) if options.suppress else []
        checks = {"checks": checks_of(options.only), "rules": rules}
    executable, variables = invocation.executable(stand_ins), environment(stand_ins)
    variables.pop(settings.KERNEL_TIMEOUT, None)
    return Command(executable, invocation.command, variables, checks), invocation


def _words_for(launch: dict[str, Any], given: Sequence[str]) -> list[str]:
    """The command line that a configuration of the editor stands for."""
    program, arguments = launch.get("program"), launch.get("args", [])
    if not (program or given):
        raise DebuggerError("the configuration needs a `program`")
    checks = ["--check"] * bool(launch.get("check"))
    if not program:
        return [*checks, *given]
    if run.is_source(program):
        return [*checks, *launch.get("flags", []), program, "--", *arguments]
    return [*checks, "--", *[sys.executable] * program.endswith(".py"), program, *arguments]


def _serve_editor(given: list[str], stand_ins: Path) -> int:
    def prepare(launch: dict[str, Any]) -> Command:
        try:
            os.chdir(launch.get("cwd") or ".")
        except OSError as error:
            raise DebuggerError(f"cannot use {launch['cwd']} as `cwd`: {error.strerror}") from None
        os.environ.update(launch.get("env") or {})
        try:
            return _command(_words_for(launch, given), stand_ins)[0]
        except SystemExit:
            raise DebuggerError("the configuration's `flags` are wrong") from None

    Adapter(sys.stdout.buffer, prepare).serve(sys.stdin.buffer)
    return 0


def _converse(words: list[str], stand_ins: Path) -> int:
    command, invocation = _command(words, stand_ins)
    options, went_well = invocation.options, True
    # The prompt has the terminal, and a program in another session could not read that anyway.
    has_input = options.batch and not os.isatty(0)
    with closing(
        Session(command._replace(input=None if has_input else subprocess.DEVNULL))
    ) as session:
        prompt = Prompt(session, _show, next(iter(invocation.sources), None))
        with suppress(Quit):
            for line in options.ex:
                with nullcontext() if options.batch else prompt.interrupting():
                    went_well = prompt.execute(line)
            if not options.batch:
                prompt.converse()
    return int(options.batch and not went_well)


def _show(text: str) -> None:
    print(printable(text), flush=True)


def main(words: list[str]) -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that the program is ended too
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    own = words[: words.index("--")] if "--" in words else words
    if {"-h", "--help"} & {*own}:
        _parser().parse_args(["--help"])
    with installed() as stand_ins:
        if "--dap" in own:
            return _serve_editor([word for word in words if word != "--dap"], stand_ins)
        return _converse(words, stand_ins)
