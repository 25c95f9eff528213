"""The debugger as a user starts it."""

import os
import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).with_name("kernels.cu")
LINES = {
    found[1]: number
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if (found := re.search(r"  // (\w+)$", line))
}
DEBUG = [sys.executable, "-m", "softwarp", "debug"]


def at(name):
    return f"kernels.cu:{LINES[name]}"


def batch(commands, *words, **settings):
    """What each command prints."""
    marked = [word for command in commands for word in ("-ex", command, "-ex", "help help")]
    done = subprocess.run(
        [*DEBUG, "--batch", *marked, *map(str, words)], env=os.environ | settings,
        capture_output=True, text=True, timeout=300, cwd=SOURCE.parent,
    )  # fmt: skip
    *answers, rest = done.stdout.split("help [COMMAND]\n")
    assert len(answers) == len(commands) and not rest, done.stdout + done.stderr
    return [answer.strip() for answer in answers]


def converse(script, *words, **settings):
    """Each command is followed by regular expressions, which its answer must match."""
    answers = batch([command for command, *_ in script], *words, **settings)
    for (command, *patterns), answer in zip(script, answers, strict=True):
        for pattern in patterns:
            assert re.search(pattern, answer, re.M), f"{command}: {pattern} is not in\n{answer}"
