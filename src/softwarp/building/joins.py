"""Keeps LLVM's back end for AMD from hoisting a value that a join takes.

Its structuriser hoists an instruction that costs nothing out of an `else` block. If more than two
paths meet, the value then leaks into the others. So each such value goes through a selection whose
condition LLVM cannot see.
"""

import re

_FUNCTION = re.compile(r"^define .*?^}", re.M | re.S)
_NAME = r"%[\w.$-]+"
_JOIN = re.compile(r"= phi (?:(?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc) )*(.+?) (\[ .*)")
_FREE = (
    "zext|sext|trunc|bitcast|addrspacecast|ptrtoint|inttoptr|getelementptr|fneg|shufflevector"
    "|extractelement|insertelement|extractvalue|insertvalue"
)
_DEFINITION = re.compile(rf"^  ({_NAME}) = ((?:{_FREE}) .*)$", re.M)
_LABEL = re.compile(r"^([\w.$-]+):", re.M)
_OPAQUE_ONE = 'call i32 asm "", "=s,0"(i32 1) nounwind willreturn memory(none)'


def _joined_types(function: str) -> dict[str, str]:
    """Of the values that joins take. A plain loop's head is left out: it follows no `else`."""
    starts = {f"%{label[1]}": label.start() for label in _LABEL.finditer(function)}
    types: dict[str, str] = {}
    for join in _JOIN.finditer(function):
        sources = re.findall(rf"\[ (.*?), ({_NAME}) \]", join[2])
        head = function.rfind("\n\n", 0, join.start())
        if len(sources) > 2 or all(starts.get(block, 0) < head for _, block in sources):
            types |= {value: join[1] for value, _ in sources}
    return types


def _pinned(function: re.Match[str]) -> str:
    types = _joined_types(function[0])

    def selected(definition: re.Match[str]) -> str:
        name, made = definition.groups()
        if not (type_ := types.get(name)):
            return definition[0]
        own = f"%pinned.{name[1:]}"
        return (
            f"  {own} = {made}\n  {own}.one = {_OPAQUE_ONE}\n"
            f"  {own}.holds = icmp ne i32 {own}.one, 0\n"
            f"  {name} = select i1 {own}.holds, {type_} {own}, {type_} zeroinitializer"
        )

    return _DEFINITION.sub(selected, function[0])


def rewrite(code: str) -> str:
    return _FUNCTION.sub(_pinned, code)
