"""The IR as text, which `reader.py` reads back. Blocks that cannot be reached are left out."""

import json
import math
import re

from softwarp.ir.attribute_text import format_attribute
from softwarp.ir.attributes import IndexedAccess
from softwarp.ir.graph import reverse_postorder
from softwarp.ir.marks import NO_MARKS
from softwarp.ir.nodes import Atomic, Block, Const, Function, Inst, Program, Reg, Site, Value
from softwarp.ir.tokens import quoted

NO_SITE = "no site"  # the comment that ends the reach of the last site
_NOT_IN_A_NAME = re.compile(r"^(?=\d)|[^\w$.]", re.ASCII)


def format_program(program: Program) -> str:
    parts = [_heading(program)]
    parts += [_Printer(update).text("update") for update in _updates_in(program)]
    parts += [_Printer(function).text("function") for function in program.functions]
    return "\n".join(parts)


def _heading(program: Program) -> str:
    lines = [
        f"program warp_size={program.warp_size} argument_size={program.argument_size}"
        f" shared_size={program.shared_size}{' lockstep' * program.lockstep}"
        + " strict"
        * program.strict
    ]
    for offset, size, meaning in program.implicit:
        shown = quoted(meaning) if isinstance(meaning, str) else int(meaning)
        lines.append(f"implicit {offset} {size} {shown}")
    lines += [f"shared {v.offset} {v.size} {quoted(v.name)}" for v in program.shared_variables]
    return "\n".join(lines) + "\n"


def _updates_in(program: Program) -> list[Function]:
    """The functions that atomics apply. As in the back end, one name means one function."""
    found: dict[str, Function] = {}
    for block in (b for function in program.functions for b in reverse_postorder(function)):
        for inst in block.insts:
            access = inst.attr.access if isinstance(inst.attr, IndexedAccess) else inst.attr
            if isinstance(access, Atomic):
                updates = (access.update, access.shared_update)
                found |= {each.name: each for each in updates if isinstance(each, Function)}
    return list(found.values())


def _plain(name: str) -> str:
    """The name as one word. Names only help people, since a number makes each one unique."""
    return _NOT_IN_A_NAME.sub("_", name.lstrip("%"))


def _type_of(reg: Reg) -> str:
    return f"<{reg.type}>" if reg.vector else str(reg.type)


def _constant(value: Const) -> str:
    if not value.type.is_float:
        return f"{value.signed if value.type.bits > 1 else value.bits}:{value.type}"
    # A NaN is written as its bits, which keeps its sign and payload.
    return f"{hex(value.bits) if math.isnan(value.real) else repr(value.real)}:{value.type}"


def _comment(site: Site | None) -> str:
    if site is None:
        return NO_SITE
    text = site.text
    is_plain = text.isprintable() and text == text.strip() and not text.startswith('"')
    return f"{site.line}: {text if text and is_plain else json.dumps(text)}"


def _origin(site: Site) -> str:
    """The file of the loaded module, the source's line, and the calls that were inlined."""
    chain = site.source.chain if site.source else []
    return " ".join(["origin", quoted(site.file), *(f"{quoted(f)}:{line}" for f, line in chain)])


class _Printer:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.blocks = reverse_postorder(function)
        self.labels = {b: f"{_plain(b.name) or 'b'}.{i}" for i, b in enumerate(self.blocks)}
        self.names: dict[Reg, str] = {}
        self.defined = {dest for b in self.blocks for inst in b.insts for dest in inst.dests}
        self.defined.update(function.params)
        self.origin = ""

    def text(self, keyword: str) -> str:
        function = self.function
        params = ", ".join(map(self.definition, function.params))
        words = [keyword, f"{quoted(function.name)}({params})"]
        if function.results:
            words.append(f"-> ({', '.join(map(_type_of, function.results))})")
        words.append(f"per warp of {function.lanes}" if function.lanes else "per thread")
        if (function.frame_size, function.frame_align) != (0, 1):
            words.append(f"frame_size={function.frame_size} frame_align={function.frame_align}")
        lines = [" ".join(words)]
        for block in self.blocks:
            lines += self.block(block)
        return "\n".join(lines) + "\n"

    def block(self, block: Block) -> list[str]:
        """A site is written only where it changes within the block."""
        lines = [f"{self.labels[block]}:"]
        site = None
        for inst in block.insts:
            line = f"    {self.instruction(inst)}"
            if inst.site != site:
                site = inst.site
                line = f"{line:<64} ; {_comment(site)}"
                if site and (origin := _origin(site)) != self.origin:
                    self.origin = origin
                    lines.append(f"  {origin}")
            lines.append(line)
        return lines

    def instruction(self, inst: Inst) -> str:
        words = [str(inst.op)]
        if inst.attr is not None:
            words.append(f"[{format_attribute(inst.attr)}]")
        if inst.marks != NO_MARKS:
            words.append(f"{{{format_attribute(inst.marks)}}}")
        if inst.args:
            words.append(", ".join(map(self.operand, inst.args)))
        if inst.targets:
            words.append("-> " + ", ".join(self.labels[target] for target in inst.targets))
        if inst.dests:
            words.insert(0, ", ".join(map(self.definition, inst.dests)) + " =")
        return " ".join(words)

    def name(self, reg: Reg) -> str:
        if reg not in self.names:
            prefix = _plain(reg.name)
            self.names[reg] = f"%{prefix}{'.' * bool(prefix)}{len(self.names)}"
        return self.names[reg]

    def definition(self, reg: Reg) -> str:
        return f"{self.name(reg)}:{_type_of(reg)}"

    def operand(self, value: Value) -> str:
        if isinstance(value, Const):
            return _constant(value)
        # A register that is never written shows its type where it is read.
        return self.name(value) if value in self.defined else self.definition(value)
