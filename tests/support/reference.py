"""Writes docs/reference.md from the public names' signatures and docstrings."""

import ast
import enum
import inspect
import re
import textwrap
from pathlib import Path

import softwarp
from softwarp import gcn3, hsail, types

PAGE = Path(__file__).parents[2] / "docs/reference.md"
INTRODUCTION = """# Reference

The public names, from their docstrings. `make docs` writes this page. [Python](python.md) shows how they fit together.
Other submodules, and members that begin with an underscore, are internal.
"""
MADE_BY_USERS = "ElementwiseKernel ReductionKernel Texture Image Sampler Signal Queue"


def _node(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def _signature(node):
    arguments = re.sub(r"^self,? ?", "", ast.unparse(_without_annotations(node.args)))
    is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
    return "" if is_property else f"({arguments})"


def _without_annotations(arguments):
    for each in ast.walk(arguments):
        if isinstance(each, ast.arg):
            each.annotation = None
    return arguments


def _member(node):
    """None for what is no public member."""
    if isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_"):
        return f"`{node.target.id}`", ""
    if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
        return f"`{node.name}{_signature(node)}`", " ".join((ast.get_docstring(node) or "").split())
    return None


def _class(name, node):
    makers = [each for each in node.body if getattr(each, "name", "") == "__init__"]
    signature = _signature(makers[0]) if name in MADE_BY_USERS.split() else ""
    members = dict(filter(None, map(_member, node.body)))
    bases = [base for base in map(ast.unparse, node.bases) if base in softwarp.__all__]
    parts = [f"### `{name}{signature}`", ast.get_docstring(node)]
    parts += [f"It derives from `{base}`." for base in bases]
    parts += ["\n".join(f"- {member}: {words}" for member, words in members.items() if words)]
    if others := [member for member, words in members.items() if not words]:
        parts.append(f"Members: {', '.join(others)}.")
    return "\n\n".join(filter(None, parts))


def _section(module):
    parts, plain = [f"## `{module.__name__}`"], []
    for name in sorted(module.__all__, key=lambda name: (name[0].isupper(), name)):
        thing = getattr(module, name)
        is_described = inspect.isfunction(thing) or (
            inspect.isclass(thing) and not issubclass(thing, enum.Enum)
        )
        node = _node(thing) if is_described else None
        if not (node and ast.get_docstring(node)):
            plain.append(f"`{name}`")
        elif isinstance(node, ast.ClassDef):
            parts.append(_class(name, node))
        else:
            parts.append(f"### `{name}{_signature(node)}`\n\n{ast.get_docstring(node)}")
    return "\n\n".join(parts + [f"### Other names\n\n{', '.join(plain)}."] * bool(plain))


def page():
    return "\n".join([INTRODUCTION, *(f"{_section(m)}\n" for m in (softwarp, types, gcn3, hsail))])


if __name__ == "__main__":
    PAGE.write_text(page())
