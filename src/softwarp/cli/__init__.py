"""The `softwarp` command. Each subcommand is a module with `configure` and `run`, or with a
`main` that reads its own arguments.
"""

import argparse
import importlib
import os
import re
import sys
from collections.abc import Sequence

from softwarp._version import __version__
from softwarp.cli.output import say
from softwarp.errors import Error, KernelFault

_COMMANDS = {
    "run": "run CUDA source, or any CUDA program, on the virtual GPU",
    "check": "the same, and find memory errors, races and unset reads",
    "profile": "the same, and count sectors, bank conflicts and divergence for each line",
    "debug": "the same, and stop in a kernel to look at its threads",
    "cc": "compile CUDA C++, with nvcc's everyday flags",
    "launch": "run one kernel on .npy files and numbers",
    "inspect": "list a module's kernels, their parameters and resources, and what cannot run",
    "disasm": "print a binary module as text",
    "asm": "turn assembly text into a binary module",
    "jupyter": "register a Jupyter kernel that runs under softwarp",
    "doctor": "show what is installed, what is missing and how to get it",
}
_NEGATIVE_NUMBER = re.compile(r"-(\.?\d|inf|nan)")
_FAULT, _BAD_INPUT, _INTERRUPTED, _BROKEN_PIPE = 1, 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        status = _run(sys.argv[1:] if arguments is None else list(arguments))
        sys.stdout.flush()
    except Error as error:
        say(str(error))
        return _FAULT if isinstance(error, KernelFault) else _BAD_INPUT
    except KeyboardInterrupt:
        say("interrupted")
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python complains again when it exits
        return _BROKEN_PIPE
    return status


def _run(arguments: list[str]) -> int:
    top = argparse.ArgumentParser(prog="softwarp", description="A virtual GPU.")
    top.add_argument("--version", action="version", version=f"softwarp {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    name = top.parse_args(arguments[:1]).command

    # A parser of its own, since a subparser cannot mix options with a list of positionals.
    command = importlib.import_module(f"softwarp.cli.{name}")
    if hasattr(command, "main"):
        return int(command.main(arguments[1:]))
    parser = argparse.ArgumentParser(prog=f"softwarp {name}", description=command.__doc__)
    command.configure(parser)
    # The space keeps argparse from taking a number such as -1e5 for an option.
    words = [f" {word}" if _NEGATIVE_NUMBER.match(word) else word for word in arguments[1:]]
    return int(command.run(parser.parse_intermixed_args(words)))
