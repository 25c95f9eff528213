"""Runs a program as a child that gets this process's signals, and ends as it did."""

import os
import signal
import subprocess
from contextlib import suppress

_FORWARDED = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_FROM_TERMINAL = (signal.SIGINT, signal.SIGQUIT)  # which sends these to the child too


def run_child(executable: str, command: list[str], variables: dict[str, str]) -> int:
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
    child = subprocess.Popen(command, executable=executable, env=variables, close_fds=False)
    for early in pending:
        child.send_signal(early)
    return child.wait()


def pass_on(status: int) -> int:
    """If a signal ended the child, it ends this process too."""
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    return status


def _has_terminal() -> bool:
    with suppress(OSError), open("/dev/tty", "rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
