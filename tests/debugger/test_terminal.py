"""The prompt on a terminal: editing, Ctrl-C, and what is left afterwards."""

import os
import secrets
import signal
import time
from contextlib import suppress
from pathlib import Path

import pexpect
import pytest

from debugger.driving import DEBUG, LINES, SOURCE, at

pytestmark = pytest.mark.xdist_group("debugger")
PROMPT = r"\(softwarp\) "


def started(*words):
    mark = secrets.token_hex(8)
    variables = os.environ | {"TERM": "dumb", "DEBUGGED_BY_TEST": mark}
    terminal = pexpect.spawn(DEBUG[0], [*DEBUG[1:], *map(str, words)], env=variables, timeout=120)
    return terminal, mark.encode()


def survivors(mark):
    for _ in range(100):
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                found += [path] * (mark in path.read_bytes())
        if not found:
            break
        time.sleep(0.05)
    return found


def test_completion_history_and_repetition():
    terminal, mark = started(SOURCE)
    for keys, expected in [
        (f"bre\t {at('reads')}\n", "Breakpoint 1 at"),
        ("run\n", "// reads"),
        ("print own.ma\t\n", r"\$1 = 1.5"),
        ("\x1b[A\n", r"\$2 = 1.5"),
        ("nonsense\n", "Undefined command"),
        ("next\n", f"{LINES['reads'] + 1}\t"),
        ("\n", "// stores"),
        ("info cu\t th\t\n", "BlockIdx"),
    ]:
        terminal.expect(PROMPT)
        terminal.send(keys)
        terminal.expect(expected)
    terminal.sendline("quit")
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0 and not survivors(mark)


@pytest.mark.parametrize("ending", ["input", signal.SIGTERM, signal.SIGKILL])
def test_ctrl_c_stops_a_kernel_that_spins(ending):
    terminal, mark = started(
        "-ex", "break flawed", "-ex", "run", "-ex", "delete", SOURCE, "--", "s"
    )
    terminal.expect(PROMPT)
    terminal.sendline("continue")
    time.sleep(1)
    terminal.sendintr()
    terminal.expect("(?s)Interrupted.*// spins")
    terminal.expect(PROMPT)
    terminal.sendeof() if ending == "input" else terminal.kill(ending)
    terminal.expect(pexpect.EOF)
    assert not survivors(mark)


def test_ctrl_c_ends_a_batch_with_all_that_it_started():
    terminal, mark = started("--batch", "-ex", "run", "--", "sh", "-c", "sleep 99 & echo up; wait")
    terminal.expect("up")
    terminal.sendintr()
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 130 and not survivors(mark)
