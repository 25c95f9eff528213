"""Runs a program as a child that behaves, towards signals, as if it were this process."""

import ctypes
import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

# Job control stops this process together with the child, and the others cannot be caught.
_FORWARDED = signal.valid_signals() - {
    signal.SIGKILL, signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU,
}  # fmt: skip
_PR_SET_PDEATHSIG = 1
_DELIVERY_SECONDS = 0.02  # within which a signal for a group has reached all its members
_libc = ctypes.CDLL(None)


def end_with_parent() -> None:
    _libc.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


def run_child(executable: str, command: list[str], variables: dict[str, str]) -> int:
    """Its status. A signal that ended it gives the negative of its number."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _FORWARDED)
    for_children = signal.signal(signal.SIGCHLD, signal.SIG_DFL)

    def become_the_program() -> None:
        end_with_parent()
        signal.signal(signal.SIGCHLD, for_children)
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    try:
        with _witness() as group_got:
            child = subprocess.Popen(
                command, executable=executable, env=variables, close_fds=False,
                preexec_fn=become_the_program,
            )  # fmt: skip
            while child.poll() is None:
                sent = signal.sigwaitinfo(_FORWARDED)
                if sent.si_signo == signal.SIGCHLD:
                    continue
                has_it = group_got(sent.si_signo) and os.getpgid(child.pid) == os.getpgrp()
                if not has_it and sent.si_pid != child.pid:
                    child.send_signal(sent.si_signo)
            return child.returncode
    finally:
        while signal.sigtimedwait(_FORWARDED, 0):  # these were meant for the program
            pass
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def _witness() -> Iterator[Callable[[int], bool]]:
    """Tells whether a signal went to the whole process group, as Ctrl-C does, so that the child
    does not get it twice. Nothing in a signal says so, but another member of the group knows."""
    (questions, ask), (answers, answer) = os.pipe(), os.pipe()
    if not (witness := os.fork()):
        os.close(ask)
        _testify(questions, answer)
    os.close(answer)

    def group_got(number: int) -> bool:
        os.write(ask, bytes([number]))
        return os.read(answers, 1) == b"\1"

    try:
        yield group_got
    finally:
        for descriptor in (questions, ask, answers):
            os.close(descriptor)
        os.waitpid(witness, 0)


def _testify(questions: int, answer: int) -> NoReturn:
    try:
        while asked := os.read(questions, 1):
            os.write(answer, bytes([bool(signal.sigtimedwait(asked, _DELIVERY_SECONDS))]))
    finally:
        os._exit(0)


def pass_on(status: int) -> int:
    """If a signal ended the child, it ends this process too."""
    if status < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # or our core replaces the program's
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [-status])
        signal.raise_signal(-status)
    return status
