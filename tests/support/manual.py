"""Follows a page of the manual as a reader would. Run it with a page, to try an installation."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PROMPT = "(softwarp) "


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def _patched(text, diff):
    before, after = (
        "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] != left_out)
        for left_out in "+-"
    )
    assert text.count(before) == 1, before
    return text.replace(before, after)


def _alike(lines):
    """Addresses and times differ between runs."""
    return {" ".join(re.sub(r"0x\w+|\b\d+\.\d{3}\b", "", line).split()) for line in lines}


def _require_output(session, folder):
    command, *shown = session.splitlines()
    words = shlex.split(command, comments=True)
    if words[0] != "softwarp":
        return
    if typed := [line.removeprefix(PROMPT) for line in shown if line.startswith(PROMPT)]:
        words[2:2] = ["--batch", *(word for line in typed for word in ("-ex", line))]
    done = subprocess.run(
        [sys.executable, "-m", *words], cwd=folder, env=os.environ | {"PWD": str(folder)},
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600,
    )  # fmt: skip
    printed = (done.stdout + done.stderr).replace(f"{folder}/", "")
    promised = _alike(line for line in shown if not line.startswith((PROMPT, "...")))
    assert promised and promised <= _alike([*printed.splitlines(), ""]), f"{command}\n{printed}"


def follow(page, folder):
    """A source is saved under the name in its first line, and a diff changes the latest one."""
    (folder / "examples").symlink_to(ROOT / "examples")
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "cuda" and text.startswith("// "):
            source = folder / text.split()[1]
            source.write_text(text)
        elif language == "diff":
            source.write_text(_patched(source.read_text(), text))
        elif language == "console":
            for session in re.split(r"^\$ ", text, flags=re.M)[1:]:
                _require_output(session, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        follow(Path(sys.argv[1]), Path(scratch).resolve())
