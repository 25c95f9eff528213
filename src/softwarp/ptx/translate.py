"""Turns a kernel and its callees into per-thread IR."""

from softwarp.ir import Function, Op, Program, Site
from softwarp.ir.nodes import SourceLine
from softwarp.ir.tracing import Tracing
from softwarp.ptx.environment import Environment
from softwarp.ptx.fusion import fused_terms
from softwarp.ptx.instructions import translate_instruction
from softwarp.ptx.instructions.control import leave_function
from softwarp.ptx.module import LinkedFunction, Module
from softwarp.ptx.parser import parse_body
from softwarp.ptx.program import Gathering
from softwarp.ptx.storage import Place
from softwarp.ptx.syntax import Instruction, Label, Location, Scope, Variable


def translate(
    module: Module,
    kernel: LinkedFunction,
    tracing: Tracing | None = None,
    hardware_sums: bool = False,
) -> Program:
    if "blocksareclusters" in kernel.signature().tuning:
        cause = "not supported: `.blocksareclusters`"
        raise kernel.unit.source.error(kernel.text.signature[0], cause)
    gathering = Gathering(module, kernel, tracing, hardware_sums)
    functions = []
    while gathering.untranslated:
        functions.append(_FunctionTranslator(gathering, gathering.untranslated.pop()).run())
    return gathering.program(functions[0], functions[1:])


class _FunctionTranslator:
    def __init__(self, gathering: Gathering, linked: LinkedFunction) -> None:
        assert linked.text.body
        self.body = linked.text.body
        self.outline = linked.unit.outline
        self.env = Environment(gathering, linked)
        self.counted_to, self.line = 0, 1
        self.source_line: SourceLine | None = None
        self.source_lines: dict[tuple[int, int, int], SourceLine] = {}

    def run(self) -> Function:
        b = self.env.b
        first = b.block = b.new_block()
        body = parse_body(self.outline.source, *self.body)
        if self.env.unit.fuses:
            self.env.fused_terms = fused_terms(body)
            self.env.factors = {term.product: [] for term in self.env.fused_terms.values()}
        self.scope(body)
        leave_function(self.env)
        b.block, b.site = self.env.prologue, None
        b.end(Op.JUMP, targets=(first,))
        return self.env.function

    def scope(self, scope: Scope) -> None:
        env, b = self.env, self.env.b
        with env.scope():
            places = {
                s: Place(b.new_block(s.name), s.names)
                for s in scope.statements
                if isinstance(s, Label)
            }
            for label, place in places.items():
                env.bind(label.at, label.name, place)
            for statement in scope.statements:
                if isinstance(statement, Instruction):
                    b.site = self.site(statement)
                    translate_instruction(env, statement)
                elif isinstance(statement, Label):
                    b.jump(places[statement].block)
                    b.block = places[statement].block
                elif isinstance(statement, Variable):
                    env.declare(statement)
                elif isinstance(statement, Location):
                    self.locate(statement)
                else:
                    self.scope(statement)

    def site(self, instruction: Instruction) -> Site:
        source = self.outline.source
        self.line += source.text.count("\n", self.counted_to, instruction.at)
        self.counted_to = instruction.at
        text = " ".join(source.text[instruction.at : instruction.end].split())
        return Site(source.name, self.line, text, self.source_line)

    def locate(self, location: Location) -> None:
        def line(place: tuple[int, int, int], caller: SourceLine | None = None) -> SourceLine:
            return SourceLine(self.outline.files.get(place[0], "?"), place[1], caller)

        call = location.inlined_at
        caller = (self.source_lines.get(call) or line(call)) if call else None
        for file, number in reversed(() if call else location.calls_in_comment):
            path = next((p for p in self.outline.files.values() if p.endswith(f"/{file}")), file)
            caller = SourceLine(path, number, caller)
        self.source_lines[location.place] = line(location.place, caller)
        if location.place[1]:  # line 0 is for code that several lines share
            self.source_line = self.source_lines[location.place]
