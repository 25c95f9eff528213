"""Finds the loops with several entries in LLVM's text, which its back end for AMD can miscompile.

It gets them right if no value goes round them in a register, as in code that is not optimised.
"""

import re

_FUNCTION = re.compile(
    r'^(?:; Function Attrs: (?P<attributes>.*)\n)?define [^@]*@"?(?P<name>[^"(]+)(?s:.*?)^}', re.M
)
_BLOCK = re.compile(r"^(?P<label>\S+): +; preds = (?P<sources>.*)\n(?P<phi>.* = phi )?", re.M)


def functions_at_risk(code: str) -> list[str]:
    found = []
    for function in _FUNCTION.finditer(code):
        blocks = {block["label"]: block for block in _BLOCK.finditer(function[0])}
        # The entry has no line of its own. Blocks that nothing leads to count as part of it.
        sources = {
            label: {
                each if each in blocks else "" for each in re.findall(r"%([^,]+)", block["sources"])
            }
            for label, block in blocks.items()
        }
        is_optimised = "optnone" not in (function["attributes"] or "")
        if any(is_optimised or blocks[label]["phi"] for label in _unreduced(sources)):
            found.append(function["name"])
    return found


def _unreduced(sources: dict[str, set[str]]) -> list[str]:
    """What is left if each block with one source joins it. Of a reducible graph, nothing is."""
    joined: dict[str, str] = {}

    def leader(label: str) -> str:
        path = []
        while label in joined:
            path.append(label)
            label = joined[label]
        joined.update(dict.fromkeys(path, label))
        return label

    left = list(sources)
    while True:
        for label in left:
            others = set(map(leader, sources[label])) - {label}
            if len(others) == 1:
                joined[label] = others.pop()
        before, left = left, [label for label in left if label not in joined]
        if left == before:
            return left
