"""Checks what may stand where, and what each name refers to."""

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator
from itertools import pairwise

from softwarp._text import quoted
from softwarp.hsail import entries as e
from softwarp.hsail import enumerations as brig
from softwarp.hsail.enumerations import Kind, Linkage, Segment, Version
from softwarp.hsail.lexer import IDENTIFIER
from softwarp.hsail.opcodes import Opcode
from softwarp.hsail.rules import agree
from softwarp.hsail.spelling import spell
from softwarp.hsail.validation.controls import check_control
from softwarp.hsail.validation.declarations import Language, check_constant, check_variable
from softwarp.hsail.validation.instructions import check_instruction

Found = Iterator[tuple[int, str]]  # places and causes

_CALLS = (Opcode.CALL, Opcode.SCALL, Opcode.ICALL)
_AT_TOP_LEVEL = (Segment.GLOBAL, Segment.READONLY, Segment.GROUP, Segment.PRIVATE)
_MOST_CONTROL_REGISTERS, _MOST_WORDS, _MOST_PARAMETERS = 128, 2048, 0xFFFF


def _at(entry: e.Entry, causes: Iterable[str]) -> Found:
    return ((entry.place, cause) for cause in causes)


def check_module(module: e.Module) -> Found:
    statements = [entry for entry in module.entries if not isinstance(entry, e.ANNOTATIONS)]
    if not statements or not isinstance(header := statements[0], e.Header):
        yield (statements[0].place if statements else 1), "the module's header must come first"
        return
    if (header.major, header.minor) != (Version.HSAIL_MAJOR, Version.HSAIL_MINOR):
        yield header.place, f"HSAIL {header.major}.{header.minor} is unknown; only 1.0 is supported"
    is_undefined = brig.Profile.UNDEF in (header.profile, header.model)
    if is_undefined or not brig.Round.FLOAT_DEFAULT <= header.round <= brig.Round.FLOAT_ZERO:
        yield header.place, "the header needs a profile, a machine model and a default rounding"
    extensions = {entry.text for entry in statements if isinstance(entry, e.Extension)}
    for before, entry in pairwise(statements):
        if isinstance(entry, e.Extension):
            if not isinstance(before, e.Header | e.Extension):
                yield entry.place, "extensions must follow the header"
            if "CORE" in extensions and entry.text not in ("CORE", ""):
                yield entry.place, "the extension `CORE` allows no other"
    yield from _Scopes(Language(header, extensions), module).at_top_level()


class _Scopes:
    def __init__(self, language: Language, module: e.Module) -> None:
        self.language, self.module = language, module
        self.names: ChainMap[str, e.Named] = ChainMap()
        self.globals = set(module.entries)
        self.labels: dict[e.Entry, e.Entry | None] = {}  # each with its argument block

    def at_top_level(self) -> Found:
        for entry in self.module.entries:
            if isinstance(entry, e.Variable | e.Fbarrier | e.Executable):
                is_signature = getattr(entry, "kind", None) is Kind.DIRECTIVE_SIGNATURE
                linkages = [Linkage.NONE] if is_signature else [Linkage.PROGRAM, Linkage.MODULE]
                yield from _at(entry, self.declaration(entry, "&", linkages, _AT_TOP_LEVEL))
                if isinstance(entry, e.Executable):
                    yield from self.executable(entry)
            elif entry is self.language.header:
                yield from _at(entry, self.declare(self.language.header, "&"))
            elif not isinstance(entry, e.Extension):
                yield from _at(entry, self.annotation(entry))
        for entry in self.names.values():
            if getattr(entry, "linkage", None) is not Linkage.PROGRAM and not _is_defined(entry):
                yield entry.place, f"{quoted(entry.name)} is neither `prog` nor defined"

    def declare(self, entry: e.Named, prefix: str) -> Iterator[str]:
        name, earlier = quoted(entry.name), self.names.maps[0].get(entry.name)
        if not re.fullmatch(prefix + IDENTIFIER, entry.name):
            yield f"the name {name} must be `{prefix}` and an identifier"
        if earlier and _is_defined(earlier) and _is_defined(entry):
            yield f"{name} is defined twice"
        elif earlier and not agree(earlier, entry):
            yield f"{name} does not match its declaration at {self.module.position(earlier.place)}"
        if not earlier or _is_defined(entry):
            self.names[entry.name] = entry

    def declaration(
        self,
        entry: e.Variable | e.Fbarrier | e.Executable,
        prefix: str,
        linkages: Iterable[Linkage],
        segments: Iterable[Segment],
        *,
        may_be_flexible: bool = False,
    ) -> Iterator[str]:
        if entry.name or entry.linkage is not Linkage.NONE or prefix == "&":
            yield from self.declare(entry, prefix)
        if entry.linkage not in linkages or (prefix == "%" and not entry.is_definition):
            yield f"{quoted(entry.name)} has a linkage that it cannot have here"
        if isinstance(entry, e.Variable):
            if entry.segment not in segments:
                yield f"a variable of the {spell(entry.segment)} segment cannot be declared here"
            if entry.is_flexible and entry.is_definition and not may_be_flexible:
                yield f"the array {quoted(entry.name)} needs a length"
            yield from check_variable(self.language, entry)

    def annotation(self, entry: e.Entry) -> Iterator[str]:
        if isinstance(entry, e.Pragma):
            if not entry.operands:
                yield "a pragma needs an operand"
            for operand in entry.operands:
                if not isinstance(operand, e.String | e.Register | e.Wavesize | e.Reference):
                    yield from check_constant(self.language, operand)
                if isinstance(operand, e.Register) and len(self.names.maps) == 1:
                    yield "there are no registers outside a body"
            yield from self.references(entry.operands)
        elif isinstance(entry, e.Location):
            if not entry.line or not entry.column:
                yield "lines and columns count from 1"
        elif not isinstance(entry, e.Comment):
            yield f"an entry of the class {type(entry).__name__} cannot stand here"
        elif not re.fullmatch("//[^\n\r]*", entry.text):
            yield "a comment must be one line that begins with `//`"

    def references(self, operands: list[e.Operand]) -> Iterator[str]:
        for target in (target for operand in operands for target in e.targets(operand)):
            if not isinstance(target, e.Named):
                yield "an operand refers to an entry that has no name"
            elif not (
                target in self.labels
                or self.names.get(target.name) is target
                or (target in self.globals and target.name in self.names)
            ):
                yield f"{quoted(target.name)} is not in scope"

    def executable(self, owner: e.Executable) -> Found:
        outer, self.names = self.names, self.names.new_child()
        if len(owner.outputs) > (not owner.is_kernel) or len(owner.inputs) > _MOST_PARAMETERS:
            yield owner.place, f"{quoted(owner.name)} has too many parameters"
        if owner.body and not owner.has_body:
            yield owner.place, f"{quoted(owner.name)} cannot have a body"
        linkages = [Linkage.FUNCTION if owner.has_body else Linkage.NONE]
        segments = [Segment.KERNARG if owner.is_kernel else Segment.ARG]
        for each in owner.outputs + owner.inputs:
            is_last = [each] == owner.inputs[-1:] and not owner.is_kernel
            causes = self.declaration(each, "%", linkages, segments, may_be_flexible=is_last)
            yield from _at(each, causes)
            if not each.name and owner.kind is not Kind.DIRECTIVE_SIGNATURE:
                yield each.place, "a parameter needs a name"
        yield from self.body(owner)
        yield from _at(owner, _check_registers(owner))
        self.names, self.labels = outer, {}

    def body(self, owner: e.Executable) -> Found:
        blocks: dict[e.Entry, e.Entry | None] = {}
        block: e.Entry | None = None
        outer = self.names
        for entry in owner.body:
            blocks[entry] = block = entry if isinstance(entry, e.ArgBlockStart) else block
            block = None if isinstance(entry, e.ArgBlockEnd) else block
            if isinstance(entry, e.Label):
                self.labels[entry] = block
                yield from _at(entry, self.declare(entry, "@"))
        if block:
            yield block.place, "the argument block is not closed"
        inside: list[e.Entry] = []
        stage = 0  # controls come first, then definitions, and then the rest
        for entry in owner.body:
            block = blocks[entry]
            inside.append(entry)
            if isinstance(entry, e.ArgBlockStart) and self.names is outer:
                self.names, inside, stage = outer.new_child(), [], 1
            elif isinstance(entry, e.ArgBlockEnd) and block:
                yield from _at(block, _check_block(inside))
                self.names, stage = outer, 2
            elif isinstance(entry, e.Control):
                yield from _at(entry, check_control(self.language, entry))
                yield from _at(entry, ["control directives must come first"] * (stage > 0))
            elif isinstance(entry, e.Variable) or (isinstance(entry, e.Fbarrier) and not block):
                segments = [Segment.ARG] if block else [*_AT_TOP_LEVEL, Segment.SPILL]
                linkages = [Linkage.ARG if block else Linkage.FUNCTION]
                yield from _at(entry, self.declaration(entry, "%", linkages, segments))
                yield from _at(entry, ["definitions must precede instructions"] * (stage > 1))
                stage = max(stage, 1)
            elif isinstance(entry, e.Instruction):
                yield from _at(entry, self.instruction(entry, owner, block))
                stage = 2
            elif isinstance(entry, e.Label):
                stage = 2
            else:
                yield from _at(entry, self.annotation(entry))

    def instruction(
        self, instruction: e.Instruction, owner: e.Executable, block: e.Entry | None
    ) -> Iterator[str]:
        opcode, operands = instruction.opcode, instruction.operands
        yield from check_instruction(self.language, instruction)
        yield from self.references(operands)
        if opcode in ((Opcode.RET, Opcode.ALLOCA) if block else _CALLS):
            yield f"`{spell(opcode)}` {'cannot' if block else 'must'} be in an argument block"
        for target in (target for operand in operands for target in e.targets(operand)):
            if self.labels.get(target, block) is not block:
                yield "a branch cannot enter or leave an argument block"
            if opcode is Opcode.ST and target in owner.inputs:
                yield "an input parameter cannot be written"
            if opcode is Opcode.LD and target in owner.outputs:
                yield "an output parameter cannot be read"


def _is_defined(entry: e.Named) -> bool:
    return getattr(entry, "is_definition", True)


def _check_block(inside: list[e.Entry]) -> Iterator[str]:
    calls = [each for each in inside if isinstance(each, e.Instruction) and each.opcode in _CALLS]
    if len(calls) != 1:
        yield f"an argument block needs one call, not {len(calls)}"
        return
    passed = [target for operand in calls[0].operands[::2] for target in e.targets(operand)]
    defined = [entry for entry in inside if isinstance(entry, e.Variable)]
    if len(passed) != len(defined) or set(passed) != set(defined):
        yield "the call must pass each variable of its argument block once, and no other"


def _check_registers(owner: e.Executable) -> Iterator[str]:
    counts = dict.fromkeys(brig.RegisterKind, 0)
    for entry in owner.body:
        for register in e.registers(getattr(entry, "operands", [])):
            counts[register.kind] = max(counts[register.kind], register.number + 1)
    if counts[brig.RegisterKind.CONTROL] > _MOST_CONTROL_REGISTERS:
        yield f"{quoted(owner.name)} uses more than {_MOST_CONTROL_REGISTERS} `$c` registers"
    if sum(kind.bits // 32 * count for kind, count in counts.items()) > _MOST_WORDS:
        yield f"{quoted(owner.name)} uses more than {_MOST_WORDS:,} words of registers"
