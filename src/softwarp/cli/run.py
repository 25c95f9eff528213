"""Runs a program, and all that it starts, with the virtual GPU in place of NVIDIA's driver."""

import argparse
import math
import os
import shlex
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from softwarp._memory_files import memory_file
from softwarp.cli.output import say
from softwarp.cuda.installation import environment, install
from softwarp.errors import CompileError
from softwarp.runtime import settings

_USAGE = """softwarp run [OPTIONS] -- COMMAND...
       softwarp run [OPTIONS] [FLAGS OF cc] FILE.cu... [-- ARGUMENTS]"""
_NOT_EXECUTABLE, _NOT_FOUND = 126, 127
_FORWARDED = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_FROM_TERMINAL = (signal.SIGINT, signal.SIGQUIT)  # which sends these to the child too


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError
    return float(text)


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="softwarp run", usage=_USAGE, description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--require-launch", action="store_true", help="fail if no kernel ran")
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="for each kernel")
    end = words.index("--") if "--" in words else len(words)
    (options, for_compiler), command = parser.parse_known_args(words[:end]), words[end + 1 :]
    if not (for_compiler or command):
        parser.error(
            "give a command or a source, as in `softwarp run -- pytest` or `softwarp run a.cu`"
        )
    settings.check_all()
    folder = install()
    executable = command[0] if not for_compiler else _compiled(for_compiler, folder, command)
    variables = environment(folder)
    if options.timeout:
        variables[settings.KERNEL_TIMEOUT] = repr(options.timeout)
    try:
        if options.require_launch:
            return _run_and_watch(executable, command, variables)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvpe(executable, command, variables)
    except (OSError, ValueError) as error:
        say(f"cannot run {command[0]}: {getattr(error, 'strerror', error)}")
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE


def _compiled(words: list[str], stand_ins: Path, arguments: list[str]) -> str:
    """The path of the program, which is only in memory. Its name goes before its arguments."""
    from softwarp.building import programs
    from softwarp.building.options import parse

    if not any(Path(word).suffix in programs.LANGUAGES for word in words):
        advice = f"Put a command after `--`: softwarp run -- {shlex.join(words)}"
        raise CompileError(f"{words[0]} is no source. {advice}")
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


def _run_and_watch(executable: str, command: list[str], variables: dict[str, str]) -> int:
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
        child = subprocess.Popen(command, executable=executable, env=variables, close_fds=False)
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
