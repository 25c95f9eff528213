"""The IR as text, for people."""

from enum import Enum

from softwarp.ir.graph import reverse_postorder
from softwarp.ir.nodes import Block, Const, Function, Inst, Program, Reg, Value


def format_program(program: Program) -> str:
    return "\n".join(format_function(function) for function in program.functions)


def format_function(function: Function) -> str:
    return _Printer(function).text()


class _Printer:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.blocks = reverse_postorder(function)
        self.labels = {block: f"{block.name or 'b'}.{i}" for i, block in enumerate(self.blocks)}
        self.names: dict[Reg, str] = {}

    def text(self) -> str:
        function = self.function
        level = f"per warp of {function.lanes}" if function.lanes else "per thread"
        params = ", ".join(map(self.definition, function.params))
        lines = [f"function {function.name}({params}) {level}"]
        for block in self.blocks:
            lines += self.block(block)
        return "\n".join(lines) + "\n"

    def block(self, block: Block) -> list[str]:
        lines = [f"{self.labels[block]}:"]
        site = None
        for inst in block.insts:
            line = f"    {self.instruction(inst)}"
            if inst.site and inst.site != site:
                site = inst.site
                line = f"{line:<64} ; {site.line}: {site.text}"
            lines.append(line)
        return lines

    def instruction(self, inst: Inst) -> str:
        words = [str(inst.op)]
        if inst.attr is not None:
            words.append(
                f"[{inst.attr.name.lower() if isinstance(inst.attr, Enum) else inst.attr}]"
            )
        if inst.args:
            words.append(", ".join(map(self.value, inst.args)))
        if inst.targets:
            words.append("-> " + ", ".join(self.labels[target] for target in inst.targets))
        if inst.dests:
            words.insert(0, ", ".join(map(self.definition, inst.dests)) + " =")
        return " ".join(words)

    def definition(self, reg: Reg) -> str:
        return f"{self.value(reg)}:" + (f"<{reg.type}>" if reg.vector else str(reg.type))

    def value(self, value: Value) -> str:
        if isinstance(value, Const):
            if value.type.is_float:
                return repr(value.real)
            return str(value.signed if value.type.bits > 1 else value.bits)
        prefix = f"{value.name.lstrip('%')}." if value.name else ""
        return self.names.setdefault(value, f"%{prefix}{len(self.names)}")
