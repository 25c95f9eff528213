"""Writes docs/hsail-coverage.md from the tables of the front end: `make docs`."""

from pathlib import Path

from softwarp.hsail import Opcode
from softwarp.hsail.instructions import FOR_FLOATS, HANDLERS, REFUSALS
from softwarp.hsail.spelling import spell

PAGE = Path(__file__).parents[2] / "docs/hsail-coverage.md"
INTRODUCTION = """\
# HSAIL coverage

Every opcode is assembled, validated and printed, and either runs or is refused by name.
[HSAIL](hsail.md) has the details. `make docs` generates this page from the code, and a test checks it.

| Extension | Outcome | Count | Opcodes |
|---|---|---|---|
"""
RUNNING = HANDLERS.keys() | FOR_FLOATS.keys()


def page():
    rows = {}
    for opcode in Opcode:
        outcome = "runs" if opcode in RUNNING else f"refused: {REFUSALS[opcode]}"
        rows.setdefault((opcode.extension or "none", outcome), []).append(f"`{spell(opcode)}`")
    lines = (
        f"| {extension} | {outcome} | {len(names)} | {', '.join(names)} |\n"
        for (extension, outcome), names in rows.items()
    )
    return INTRODUCTION + "".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page())
