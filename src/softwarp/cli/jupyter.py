"""Registers a Jupyter kernel that runs under softwarp."""

import argparse
import json
import os
import re
import sys
from pathlib import Path

from softwarp.cli.output import say
from softwarp.errors import Error
from softwarp.host.writing import write_whole


def _name(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]*", text):
        raise argparse.ArgumentTypeError("a name has lower-case letters, digits, `.`, `_` and `-`")
    return text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", type=_name, default="softwarp", help="softwarp unless given")
    parser.add_argument(
        "--python", default=sys.executable, help="one that has ipykernel; this one unless given"
    )


def run(options: argparse.Namespace) -> int:
    shared = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
    data = Path(os.environ.get("JUPYTER_DATA_DIR") or Path(shared, "jupyter"))
    kernel = [options.python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    specification = {
        "argv": [sys.executable, "-m", "softwarp", "run", "--", *kernel],
        "display_name": f"Python ({options.name})",
        "language": "python",
    }
    path = data / "kernels" / options.name / "kernel.json"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
    write_whole(str(path), f"{json.dumps(specification, indent=2)}\n".encode())
    say(f"wrote {path}")
    return 0
