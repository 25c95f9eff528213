"""Text to a module. Names are resolved here, and the validator checks the rest."""

import re
from collections import ChainMap

from softwarp._text import quoted
from softwarp.hsail import entries as e
from softwarp.hsail import enumerations as brig
from softwarp.hsail.constants import alignment, parse_constant, size_of
from softwarp.hsail.enumerations import Kind, Linkage, Segment
from softwarp.hsail.forms import Role, Slot, slots
from softwarp.hsail.lexer import Tokens
from softwarp.hsail.rules import CONTROL_TYPES, address_bits, default_allocation
from softwarp.hsail.spelling import TYPES, has_length, parse_mnemonic, spellings
from softwarp.hsail.types import Type

_SEGMENTS = spellings([*Segment][2:9])
_CONTROLS = spellings(brig.ControlDirective)
_QUALIFIERS = ("decl", "prog", "alloc", "align", "const", "fbarrier")
_EXECUTABLES = {
    "kernel": Kind.DIRECTIVE_KERNEL,
    "function": Kind.DIRECTIVE_FUNCTION,
    "indirect": Kind.DIRECTIVE_INDIRECT_FUNCTION,
    "signature": Kind.DIRECTIVE_SIGNATURE,
}
_NAMING = (Role.LABEL, Role.FUNCTION, Role.SIGNATURE, Role.FBARRIER)
_LISTS = {Role.LABELS: "[]", Role.FUNCTIONS: "[]", Role.ARGUMENTS: "()"}


def parse_text(text: str, file: str) -> e.Module:
    return _Parser(text, file).parse()


class _Parser:
    def __init__(self, text: str, file: str) -> None:
        self.module = e.Module(file, [])
        self.tokens = Tokens(text, self.module)
        self.names: ChainMap[str, e.Named] = ChainMap()
        self.labels: dict[str, e.Label] = {}  # their places are those of first uses, until defined
        self.undefined: set[str] = set()
        self.uses: list[e.Operand] = []
        self.model, self.source_file = brig.MachineModel.LARGE, ""

    def parse(self) -> e.Module:
        tokens, entries = self.tokens, self.module.entries
        entries += tokens.next.comments
        while tokens.next.kind != "end":
            line = tokens.next.line
            entries.append(self.annotation() or self.at_top_level())
            entries[-1].place = line
            tokens.expect(";")
            entries += tokens.next.comments
        self.refer_to_definitions()
        return self.module

    def refer_to_definitions(self) -> None:
        """As BRIG requires, even where a use comes before the definition."""

        def definition(entry: e.Entry) -> e.Entry:
            if isinstance(entry, e.Named) and entry.name.startswith("&"):
                return self.names.get(entry.name, entry)
            return entry

        for use in self.uses:
            if isinstance(use, e.Reference):
                use.target = definition(use.target)
            elif isinstance(use, e.References):
                use.targets = [*map(definition, use.targets)]
            elif isinstance(use, e.Address) and use.symbol:
                use.symbol = definition(use.symbol)

    def declare(self, entry: e.Named) -> None:
        if entry.name not in self.names.maps[0] or getattr(entry, "is_definition", True):
            self.names[entry.name] = entry

    def annotation(self) -> e.Entry | None:
        tokens = self.tokens
        if tokens.accept("pragma"):
            return e.Pragma(tokens.separated(self.in_pragma))
        if not tokens.accept("loc"):
            return None
        line = tokens.integer(32)
        column = tokens.integer(32) if tokens.next.kind == "number" else 1
        if tokens.next.kind == "string":
            self.source_file = tokens.string()
        return e.Location(self.source_file, line, column)

    def in_pragma(self) -> e.Operand:
        return e.String(self.tokens.string()) if self.tokens.next.kind == "string" else self.value()

    def at_top_level(self) -> e.Entry:
        tokens = self.tokens
        if tokens.accept("module"):
            return self.header()
        if tokens.accept("extension"):
            return e.Extension(tokens.string())
        if tokens.next.text == "version":
            raise self.module.error(tokens.next.line, "HSAIL before 1.0 is not supported")
        is_definition = not tokens.accept("decl")
        linkage = Linkage.PROGRAM if tokens.accept("prog") else Linkage.MODULE
        if tokens.next.text in _EXECUTABLES:
            return self.executable(is_definition, linkage)
        return self.storage(is_definition, linkage)

    def header(self) -> e.Header:
        tokens = self.tokens

        def number() -> int:
            tokens.expect(":")
            return tokens.integer(32)

        def word(members: list[brig.Profile] | list[brig.MachineModel] | list[brig.Round]) -> int:
            words = {f"${word}": member for word, member in spellings(members).items()}
            tokens.expect(":")
            return tokens.choice(words, " or ".join(f"`{word}`" for word in words))

        name, major, minor = tokens.take("name"), number(), number()
        profile = brig.Profile(word([*brig.Profile]))
        self.model = brig.MachineModel(word([*brig.MachineModel]))
        rounding = brig.Round(word([*brig.Round][1:4]))
        self.declare(header := e.Header(name, major, minor, profile, self.model, rounding))
        return header

    def storage(self, is_definition: bool, linkage: Linkage) -> e.Variable | e.Fbarrier:
        if self.tokens.accept("fbarrier"):
            self.declare(found := e.Fbarrier(self.tokens.take("name"), is_definition, linkage))
            return found
        return self.variable(is_definition, linkage)

    def variable(self, is_definition: bool, linkage: Linkage) -> e.Variable:
        tokens, line = self.tokens, self.tokens.next.line
        if is_on_agent := tokens.accept("alloc"):
            tokens.expect("(", "agent", ")")
        align = alignment(tokens) if tokens.accept("align") else None
        modifier = brig.VariableModifier(is_definition | tokens.accept("const") << 1)
        segment_name, _, type_name = tokens.next.text.partition("_")
        if segment_name not in _SEGMENTS or type_name not in TYPES:
            raise tokens.unexpected("a declaration")
        tokens.take("word")
        segment, type_ = _SEGMENTS[segment_name], TYPES[type_name]
        if type_name == "b1":
            raise tokens.error("a variable cannot be of the type b1")
        is_unnamed = linkage is Linkage.NONE and tokens.next.kind != "name"
        variable = e.Variable(
            "" if is_unnamed else tokens.take("name"), type_, segment,
            align or brig.Alignment(type_.size.bit_length()), 0, modifier, linkage,
            brig.Allocation.AGENT if is_on_agent else default_allocation(segment), place=line,
        )  # fmt: skip
        if is_on_agent and segment is not Segment.GLOBAL:
            raise tokens.error("only global variables can have `alloc(agent)`")
        if tokens.accept("["):
            variable.type = type_.array
            if tokens.next.text != "]":
                variable.dim = tokens.integer()
                if not variable.dim:
                    raise tokens.error("an array cannot be empty")
            tokens.expect("]")
        if tokens.accept("="):
            variable.initial = self.constant(variable.type)
            if variable.is_flexible:
                variable.dim = size_of(variable.initial) // type_.size
        self.declare(variable)
        return variable

    def executable(self, is_definition: bool, linkage: Linkage) -> e.Executable:
        tokens, kind = self.tokens, self.tokens.choice(_EXECUTABLES, "")
        if kind is Kind.DIRECTIVE_INDIRECT_FUNCTION:
            tokens.expect("function")
        if kind is Kind.DIRECTIVE_SIGNATURE and linkage is Linkage.MODULE:
            linkage = Linkage.NONE
        self.declare(found := e.Executable(tokens.take("name"), kind, is_definition, linkage))
        self.names = self.names.new_child()

        def parameters() -> list[e.Variable]:
            inner = Linkage.FUNCTION if found.has_body else Linkage.NONE
            return tokens.enclosed("()", lambda: self.variable(True, inner), optional=True)

        found.outputs = [] if found.is_kernel else parameters()
        found.inputs = parameters()
        if found.has_body:
            self.body(found.body)
        self.names = self.names.parents
        return found

    def body(self, entries: list[e.Entry]) -> None:
        tokens, outer = self.tokens, self.names
        tokens.expect("{")
        while True:
            entries += tokens.next.comments
            line = tokens.next.line
            if tokens.accept("}"):
                if self.names is outer:
                    break
                entry: e.Entry = e.ArgBlockEnd()
                self.names = outer
            elif tokens.accept("{"):
                if self.names is not outer:
                    raise tokens.error("argument blocks cannot be nested")
                entry, self.names = e.ArgBlockStart(), outer.new_child()
            elif tokens.next.text.startswith("@"):
                entry = self.label_definition()
            else:
                linkage = Linkage.FUNCTION if self.names is outer else Linkage.ARG
                entry = self.annotation() or self.statement(linkage)
                tokens.expect(";")
            entry.place = line
            entries.append(entry)
        self.check_labels()

    def check_labels(self) -> None:
        for name, label in self.labels.items():
            if name in self.undefined:
                raise self.module.error(label.place, f"the label {quoted(name)} is not defined")
        self.labels = {}

    def label_definition(self) -> e.Label:
        name = self.tokens.take("name")
        self.tokens.expect(":")
        if name in self.labels and name not in self.undefined:
            raise self.tokens.error(f"the label {quoted(name)} is defined twice")
        self.undefined.discard(name)
        return self.labels.setdefault(name, e.Label(name))

    def statement(self, linkage: Linkage) -> e.Entry:
        tokens, word = self.tokens, self.tokens.next.text
        if word in _CONTROLS:
            control = tokens.choice(_CONTROLS, "")
            types = CONTROL_TYPES[control]
            return e.Control(
                control, tokens.separated(lambda: self.value(types[0])) if types else []
            )
        if word in _QUALIFIERS or word.partition("_")[0] in _SEGMENTS:
            return self.storage(True, linkage)
        found = parse_mnemonic(tokens.take("word", "a statement"))
        if isinstance(found, str):
            where = f"{quoted(word)} has the unknown or misplaced modifier"
            raise tokens.error(f"{where if found[0] == '_' else 'unknown opcode'} {quoted(found)}")
        modifiers, length = found
        made = e.Instruction(modifiers, self.operands(modifiers))
        if has_length(made.opcode) and made.length != length:
            raise tokens.error(f"{quoted(word)} is for {length} values, not for {made.length}")
        return made

    def operands(self, modifiers: e.Modifiers) -> list[e.Operand]:
        tokens, wanted = self.tokens, slots(modifiers)
        if wanted and wanted[0].role is Role.ARGUMENTS:
            target = self.operand(wanted[1], modifiers)
            outputs, *rest = (self.operand(slot, modifiers) for slot in (wanted[0], *wanted[2:]))
            return [outputs, target, *rest]
        operands: list[e.Operand] = []
        while tokens.next.text != ";":
            slot = wanted[len(operands)] if len(operands) < len(wanted) else None
            if operands and not (slot and slot.role is Role.LABELS):
                tokens.expect("," if tokens.next.text == "," else ";")
            operands.append(self.operand(slot, modifiers))
        return operands

    def operand(self, slot: Slot | None, modifiers: e.Modifiers) -> e.Operand:
        tokens = self.tokens
        if slot and slot.role in _LISTS:
            optional = slot.role is Role.ARGUMENTS
            targets = tokens.enclosed(_LISTS[slot.role], self.named, optional=optional)
            self.uses.append(e.References([*targets]))
            return self.uses[-1]
        if tokens.next.text == "[":
            return self.address(modifiers.segment)
        type_ = slot.type if slot and slot.type and slot.role not in _NAMING else None
        if tokens.next.text == "(":
            return e.Vector(tokens.enclosed("()", lambda: self.value(type_)))
        return self.value(type_)

    def value(self, type_: Type | None = None) -> e.Operand:
        if self.tokens.next.kind == "register":
            return self.register()
        if self.tokens.next.kind == "name":
            self.uses.append(e.Reference(self.named()))
            return self.uses[-1]
        return e.Wavesize() if self.tokens.accept("WAVESIZE") else self.constant(type_)

    def constant(self, type_: Type | None) -> e.Operand:
        found = parse_constant(self.tokens, type_)
        return e.Constant(found.type.stored, found.data) if isinstance(found, e.Constant) else found

    def register(self) -> e.Register:
        text = self.tokens.take("register")
        if not re.fullmatch("0|[1-9][0-9]{0,3}", text[2:]):
            raise self.tokens.error(f"there is no register {quoted(text)}")
        return e.Register(brig.RegisterKind("csdq".index(text[1])), int(text[2:]))

    def named(self) -> e.Entry:
        name = self.tokens.take("name")
        if name.startswith("@") and len(self.names.maps) > 1:
            if name not in self.labels:
                self.labels[name] = e.Label(name, place=self.tokens.line)
                self.undefined.add(name)
            return self.labels[name]
        if name not in self.names:
            raise self.tokens.error(f"{quoted(name)} is not declared")
        return self.names[name]

    def address(self, segment: Segment) -> e.Address:
        tokens, address = self.tokens, e.Address()
        self.uses.append(address)
        tokens.expect("[")
        if tokens.next.kind == "name":
            address.symbol = self.named()
            tokens.expect("]")
            if not tokens.accept("["):
                return address
        if tokens.next.kind == "register":
            address.register = self.register()
        if tokens.accept("-"):
            address.offset = -tokens.integer()
        elif tokens.accept("+") or not address.register:
            address.offset = tokens.integer()
        address.offset %= 1 << address_bits(segment, self.model)
        tokens.expect("]")
        return address
