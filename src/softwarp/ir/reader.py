"""Reads the text that `printer.py` writes, at either level.

    program argument_size=8
    function scale() per thread
    entry:
        %data:i64 = argument [0]
        %x:f32 = load [global offset=4] %data
        %y:f32 = fmul %x, 2.0:f32                ; 7: the instruction that this stands for
        store [global] %data, %y
        exit

The first function is the kernel. The reader checks only the syntax and the names; the verifier
checks the rest.
"""

import re
from types import NoneType
from typing import cast

from softwarp.ir.attribute_text import AttributeReader, read_member
from softwarp.ir.attribute_types import ATTRIBUTE_TYPES, OPTIONAL_ATTRIBUTE
from softwarp.ir.attributes import Access
from softwarp.ir.marks import NO_MARKS, Marks
from softwarp.ir.nodes import (
    Atomic,
    Attribute,
    Block,
    Const,
    Function,
    Inst,
    Program,
    Reg,
    Site,
    SourceLine,
    Value,
)
from softwarp.ir.ops import Effect, Op
from softwarp.ir.printer import NO_SITE
from softwarp.ir.tokens import Line, UnreadableIR
from softwarp.ir.tracing import SharedVariable
from softwarp.ir.types import Type

_NUMBERING = re.compile(r"(^|\.)\d+$")  # what the printer adds to a name to make it unique
_SITE = re.compile(r"(\d{1,20}): (.*)")


def read_program(text: str) -> Program:
    """Raises `UnreadableIR`, which names the line."""
    lines = [Line(number, line) for number, line in enumerate(text.split("\n"), 1)]
    sections: list[list[Line]] = [[]]  # the heading, and then each function
    for line in filter(Line.peek, lines):
        if line.peek() in ("function", "update") and line.peek(1) != ":":
            sections.append([])
        sections[-1].append(line)
    found: dict[str, dict[str, Function]] = {"function": {}, "update": {}}
    program = _read_heading(sections[0])
    for first, *body in sections[1:]:
        known = found[first.take()]
        function = _FunctionReader(found["update"]).read(first, body)
        if known.setdefault(function.name, function) is not function:
            raise first.error(f"`{function.name}` is defined twice")
    if not found["function"]:
        raise lines[-1].error("the text has no function")
    program.kernel, *callees = found["function"].values()
    program.callees = {callee.name: callee for callee in callees}
    return program


def _read_heading(lines: list[Line]) -> Program:
    """All but the functions."""
    program = Program(Function(""))
    for line in lines:
        if line.accept("program"):
            program.warp_size = _setting(line, "warp_size", program.warp_size)
            program.argument_size = _setting(line, "argument_size", 0)
            program.shared_size = _setting(line, "shared_size", 0)
            program.lockstep = line.accept("lockstep")
            program.strict = line.accept("strict")
        elif line.accept("implicit"):
            offset, size = line.integer(), line.integer()
            meaning = line.integer() if line.peek().lstrip("-")[:1].isdigit() else line.string()
            program.implicit = [*program.implicit, (offset, size, meaning)]
        elif line.accept("shared"):
            offset, size = line.integer(), line.integer()
            variable = SharedVariable(line.string(), offset, size)
            program.shared_variables = [*program.shared_variables, variable]
        else:
            raise line.unexpected("`program`, `implicit`, `shared`, `update` or `function`")
        line.finish()
    return program


def _setting(line: Line, name: str, default: int) -> int:
    if not line.accept(name):
        return default
    line.expect("=")
    return line.integer()


def _register_type(line: Line) -> tuple[Type, bool]:
    """The type, and whether it is a vector."""
    vector = line.accept("<")
    type_ = read_member(line, Type)
    if vector:
        line.expect(">")
    return type_, vector


def _constant(line: Line) -> Const:
    if line.peek(1) != ":":
        raise line.unexpected("a register, or a constant with its type such as `1:i32`")
    text = line.take()
    line.expect(":")
    type_ = read_member(line, Type)
    try:
        if type_.is_float and not text.startswith("0x"):
            return Const.of(type_, float(text))
        number = int(text, 0)
    except ValueError:
        raise line.error(f"`{text}` is not a constant of type {type_}") from None
    if not -type_.sign_bit <= number <= type_.ones:
        raise line.error(f"{text} does not fit in {type_}")
    return Const(type_, number & type_.ones)


class _FunctionReader:
    def __init__(self, updates: dict[str, Function]) -> None:
        self.updates = updates
        self.regs: dict[str, Reg] = {}
        self.blocks: dict[str, Block] = {}
        # Names may be used before they are defined. These hold the line of the first such use.
        self.untyped: dict[str, int] = {}
        self.unplaced: dict[str, int] = {}
        self.file = ""
        self.source: SourceLine | None = None
        self.site: Site | None = None

    def read(self, first: Line, body: list[Line]) -> Function:
        function = self.signature(first)
        is_open = False  # whether the last block still lacks its terminator
        for line in body:
            if line.peek(1) == ":" and not line.peek().startswith("%"):
                if is_open:
                    raise line.error("the block before this label has no terminator")
                function.blocks.append(self.label(line))
                is_open = True
            elif line.accept("origin"):
                self.origin(line)
            elif is_open:
                function.blocks[-1].insts.append(inst := self.instruction(line))
                is_open = inst.op.effect is not Effect.ENDS
            else:
                raise line.unexpected("a label")
            line.finish()
        if is_open or not function.blocks:
            raise [first, *body][-1].error("the function ends without a terminator")
        for name, number in self.untyped.items():
            raise UnreadableIR(number, f"`{name}` is never given a type")
        for name, number in self.unplaced.items():
            raise UnreadableIR(number, f"there is no block `{name}`")
        return function

    def signature(self, line: Line) -> Function:
        function = Function(line.string())
        line.expect("(")
        function.params = tuple(line.list_of(lambda: self.register(line), ")"))
        if line.accept("->"):
            line.expect("(")
            types = line.list_of(lambda: _register_type(line), ")")
            function.results = tuple(Reg(type_, "", vector) for type_, vector in types)
        line.expect("per")
        if line.accept("warp"):
            line.expect("of")
            function.lanes = line.integer()
        elif not line.accept("thread"):
            raise line.unexpected("`thread` or `warp`")
        function.frame_size = _setting(line, "frame_size", 0)
        function.frame_align = _setting(line, "frame_align", 1)
        line.finish()
        return function

    def label(self, line: Line) -> Block:
        name, block = line.peek(), self.target(line)
        if self.unplaced.pop(name, None) is None:
            raise line.error(f"the block `{name}` is defined twice")
        line.expect(":")
        self.site = None
        return block

    def target(self, line: Line) -> Block:
        name = line.word("a label")
        if name not in self.blocks:
            self.blocks[name], self.unplaced[name] = Block(_NUMBERING.sub("", name)), line.number
        return self.blocks[name]

    def origin(self, line: Line) -> None:
        self.file, self.source, chain = line.string(), None, []
        while line.peek():
            file = line.string()
            line.expect(":")
            chain.append((file, line.integer()))
        for file, number in reversed(chain):
            self.source = SourceLine(file, number, self.source)

    def instruction(self, line: Line) -> Inst:
        dests: list[Reg] = []
        if line.peek().startswith("%"):
            dests = line.list_of(lambda: self.register(line))
            line.expect("=")
        op = read_member(line, Op)
        attr = self.attribute(line, op)
        marks = AttributeReader(line, {}).read(Marks, "}") if line.accept("{") else NO_MARKS
        args = line.list_of(lambda: self.operand(line)) if line.peek() not in ("", "->") else []
        targets = line.list_of(lambda: self.target(line)) if line.accept("->") else []
        self.follow_site(line)
        return Inst(op, tuple(dests), tuple(args), attr, self.site, tuple(targets), marks)

    def attribute(self, line: Line, op: Op) -> Attribute:
        type_ = ATTRIBUTE_TYPES[op]
        if not line.accept("["):
            if type_ is not NoneType and op not in OPTIONAL_ATTRIBUTE:
                raise line.error(f"`{op}` needs an attribute of type {type_.__name__}")
            return None
        if type_ is NoneType:
            raise line.error(f"`{op}` takes no attribute")
        reader = AttributeReader(line, self.updates, Atomic if op is Op.ATOMIC_LANES else Access)
        return cast(Attribute, reader.read(type_, "]"))

    def follow_site(self, line: Line) -> None:
        """A comment that gives no site leaves the last one in force."""
        if line.comment == NO_SITE:
            self.site = None
        elif match := _SITE.fullmatch(line.comment):
            text = line.unquoted(match[2]) if match[2].startswith('"') else match[2]
            self.site = Site(self.file, int(match[1]), text, self.source)

    def operand(self, line: Line) -> Value:
        return self.register(line) if line.peek().startswith("%") else _constant(line)

    def register(self, line: Line) -> Reg:
        if not line.peek().startswith("%") or line.peek() == "%":
            raise line.unexpected("a register")
        name = line.take()
        if name not in self.regs:
            self.regs[name] = Reg(Type.I1, _NUMBERING.sub("", name[1:]))
            self.untyped[name] = line.number
        reg = self.regs[name]
        if line.accept(":"):
            type_ = _register_type(line)
            if self.untyped.pop(name, None) is None and type_ != (reg.type, reg.vector):
                raise line.error(f"`{name}` already has another type")
            reg.type, reg.vector = type_
        return reg
