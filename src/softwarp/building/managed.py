"""Gives `__managed__` variables their attribute in PTX, which Clang does not do for CUDA."""

import re

_MARKED = re.compile(r'^((@(?:[-\w.$]+|"[^"]*")) = .*), section "softwarp\.managed"', re.M)
_FIRST_NODE = 1 << 30  # beyond the numbers of Clang's own metadata


def annotate(code: str) -> str:
    """Exchanges the section that our headers give them for the annotation that LLVM looks for."""
    for node, (_, name) in enumerate(_MARKED.findall(code), _FIRST_NODE):
        code += f'\n!{node} = !{{ptr addrspace(1) {name}, !"managed", i32 1}}'
        code += f"\n!nvvm.annotations = !{{!{node}}}\n"  # a repeated name appends
    return _MARKED.sub(r"\1", code)
