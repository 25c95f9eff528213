"""Writes docs/gcn3-coverage.md from the tables of the front end: `make docs`."""

from pathlib import Path

from softwarp.gcn3.instructions import find_handler
from softwarp.gcn3.opcodes import FORMATS, opcodes

PAGE = Path(__file__).parents[2] / "docs/gcn3-coverage.md"
INTRODUCTION = """\
# GCN3 coverage

Every instruction is decoded, and either runs or is refused by name. [GCN3](gcn3.md) has the
details. Those of VOP1, VOP2 and VOPC are listed once, though they have VOP3, SDWA and DPP forms.
`make docs` generates this page from the code, and a test checks it.

| Format | Outcome | Count | Instructions |
|---|---|---|---|
"""


def outcomes():
    for format_ in FORMATS:
        for opcode in opcodes(format_).values():
            if opcode.family == format_:
                found = find_handler(opcode.mnemonic)
                yield format_, opcode.mnemonic, found if isinstance(found, str) else None


def page():
    rows = {}
    for format_, name, refusal in outcomes():
        rows.setdefault((format_, f"refused: {refusal}" if refusal else "runs"), []).append(
            f"`{name}`"
        )
    lines = (
        f"| {format_} | {outcome} | {len(names)} | {', '.join(names)} |\n"
        for (format_, outcome), names in rows.items()
    )
    return INTRODUCTION + "".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page())
