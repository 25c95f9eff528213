"""Runs a program, and all that it starts, with the virtual GPU in place of NVIDIA's driver."""

import argparse
import math
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from softwarp.cli.output import say
from softwarp.cuda.installation import environment
from softwarp.runtime import settings

TAKES_COMMAND = True
_NOT_EXECUTABLE, _NOT_FOUND = 126, 127
_FORWARDED = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_FROM_TERMINAL = (signal.SIGINT, signal.SIGQUIT)  # which sends these to the child too


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError
    return float(text)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--require-launch", action="store_true", help="fail if no kernel ran")
    add("--timeout", type=_seconds, metavar="SECONDS", help="for each kernel")
    add("command", nargs=argparse.REMAINDER, metavar="-- COMMAND")
    parser.set_defaults(usage_error=parser.error)


def run(options: argparse.Namespace) -> int:
    command = options.command[options.command[:1] == ["--"] :]
    if not command:
        options.usage_error("give a command, as in `softwarp run -- pytest`")
    settings.check_all()
    variables = environment()
    if options.timeout:
        variables[settings.KERNEL_TIMEOUT] = repr(options.timeout)
    try:
        if options.require_launch:
            return _run_and_watch(command, variables)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvpe(command[0], command, variables)
    except OSError as error:
        say(f"cannot run {command[0]}: {error.strerror}")
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE


def _run_and_watch(command: list[str], variables: dict[str, str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        marker = Path(folder, "launched")
        child: subprocess.Popen[bytes] | None = None
        pending: list[int] = []

        def forward(number: int, _: object) -> None:
            if child is None:
                pending.append(number)
            elif number not in _FROM_TERMINAL or not _has_terminal():
                child.send_signal(number)

        for number in (*_FORWARDED, *_FROM_TERMINAL):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, forward)
        variables[settings.LAUNCH_MARKER] = str(marker)
        child = subprocess.Popen(command, env=variables, close_fds=False)
        for early in pending:
            child.send_signal(early)
        status, launched = child.wait(), marker.exists()
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    if status == 0 and not launched:
        say("no kernel was launched")
        return 1
    return status


def _has_terminal() -> bool:
    with suppress(OSError), open("/dev/tty", "rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
