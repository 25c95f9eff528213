"""Printing the IR and reading it back."""

import dataclasses
import random
from pathlib import Path

import pytest
from support import ptx
from support.kernel_files import CASES

from softwarp.abi.protocol import Variant
from softwarp.abi.tools import Check
from softwarp.building.modules import compile_text
from softwarp.compiler.options import Compilation, Optimisation, Options, Target
from softwarp.compiler.pipeline import PASSES
from softwarp.compiler.running import run_passes
from softwarp.ir import F32, F64, Builder, Const, Function, Op, Program, Reg, Site
from softwarp.ir.attribute_types import ATTRIBUTE_TYPES
from softwarp.ir.graph import reverse_postorder
from softwarp.ir.nodes import SourceLine
from softwarp.ir.printer import format_program
from softwarp.ir.reader import read_program
from softwarp.ir.tokens import UnreadableIR
from softwarp.ir.tracing import Tracing
from softwarp.worker.formats import open_module

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
TARGET = Target("x86_64-unknown-linux-gnu", "x86-64-v4", "+avx,+avx512bw")
PLAIN, TRACED = {}, {"checks": (1 << len(Check)) - 1, "profile": True}
SCHEDULED = {"disabled": frozenset([Optimisation.BYPASS_SCHEDULER])}


def contents(program):
    """All that a program holds but its names, found without the printer."""
    numbers = {}

    def plain(x):
        if isinstance(x, Function):
            numbers.clear()
            blocks = reverse_postorder(x)
            place = {block: i for i, block in enumerate(blocks)}
            code = [
                [(i.op, plain(i.dests), plain(i.args), i.site, i.marks, [place[t] for t in i.targets]) for i in b.insts]
                for b in blocks
            ]  # fmt: skip
            results = [(reg.type, reg.vector) for reg in x.results]
            signature = x.name, plain(x.params), results, x.frame_size, x.frame_align, x.lanes
            return signature, code, [plain(i.attr) for b in blocks for i in b.insts]
        if isinstance(x, Reg):
            return numbers.setdefault(x, len(numbers)), x.type, x.vector
        if dataclasses.is_dataclass(x):
            return type(x), [plain(getattr(x, field.name)) for field in dataclasses.fields(x)]
        if isinstance(x, dict):
            return [(key, plain(value)) for key, value in x.items()]
        return [plain(each) for each in x] if isinstance(x, tuple | list) else (type(x), x)

    return plain(program)


def assert_read_back(program):
    text = format_program(program)
    again = read_program(text)
    assert format_program(again) == text
    assert contents(again) == contents(program)


def attributes_read_back(content, **options):
    """Checks a module's first kernel after each pass. Returns the attributes' types that it met."""
    options, module = Options(TARGET, (64, 1, 1), **options), open_module([("a file", content)])
    name = module.describe().fields["kernels"][0]
    tracing = Tracing() if options.is_traced else None
    program = module._translate(name, True, Variant(options.block, 0), tracing)
    met, texts = set(), set()

    def check(stage):
        if (text := format_program(program)) not in texts:  # most passes leave most kernels alone
            texts.add(text)
            assert_read_back(program)
            met.update(type(inst.attr) for inst in program.instructions())

    run_passes(Compilation(program, options), PASSES, check)
    assert program.kernel.lanes
    return met


def test_ptx_is_read_back_after_each_pass_with_every_type_of_attribute():
    body = "mov.u64 %d1, %clock64; cvt.rz.f32.u64 %out, %d1;"
    met = attributes_read_back((ptx.HEADER + ptx.kernel_text(body, "")).encode())
    small = [case.ptx().encode() for case in CASES if len(case.body) < 600]
    for i, content in enumerate(small):
        met |= attributes_read_back(content, **(PLAIN, SCHEDULED, PLAIN, TRACED)[i % 4])
    assert set(ATTRIBUTE_TYPES.values()) - met == set()


@pytest.mark.parametrize("options", [PLAIN, TRACED], ids=["plain", "traced"])
@pytest.mark.parametrize("front_end", ["gcn3", "hsail"])
def test_amds_code_is_read_back_after_each_pass(front_end, options):
    if front_end == "gcn3":
        source = (BENCHMARKS / "workloads/histogram.cu").read_text()
        content = compile_text(source, "gcn3", "cuda", [])
    else:
        content = min((path.read_bytes() for path in BENCHMARKS.glob("hsail/*.hsail")), key=len)
    assert ATTRIBUTE_TYPES[Op.QUERY] in attributes_read_back(content, **options)


def test_awkward_names_sites_and_constants_are_read_back():
    b = Builder(Function('a "kernel"; really', frame_size=8, frame_align=16))
    floats = [Const(F32, 0xFFC00001), Const(F32, 1), Const(F64, 1 << 63), Const.of(F64, -1e999)]
    texts = ["", " two\nlines ", '"quoted"', "no site"]
    for value, text, name in zip(floats, texts, ["%", "7", "a b.1", "é"], strict=True):
        b.site = Site("dir/a;b.ptx", 3, text, SourceLine("a.h", 1, SourceLine("b c.cu", 2)))
        b.emit(Op.FADD, [Reg(value.type, name)], [value, Reg(value.type, "unset")])
        b.site = None
        b.jump(block := b.new_block(name))
        b.block = block
    b.end(Op.EXIT)
    assert_read_back(Program(b.function, implicit=[(0, 4, "block_x"), (4, 4, 7)]))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("%x:i32 = frobnicate 1:i32", "expected a member of Op, but found `frobnicate`"),
        ("%x:i33 = mov 1:i32", "a member of Type"),
        ("%x:i32 = mov 1", "a constant with its type"),
        ("%x:i8 = mov 256:i8", "does not fit in i8"),
        ("%x:i32 = mov 1.5:i32", "not a constant of type i32"),
        ("%x:i32 = mov %y", "`%y` is never given a type"),
        ("%x:i32 = mov %x:i64", "already has another type"),
        ("%x:i32 = mov [1] 1:i32", "takes no attribute"),
        ("fence", "needs an attribute of type Fence"),
        ("fence [relaxed]", "a member of Scope"),
        ("%x:i32 = load [global colour=1] 0:i64", "another field of Access"),
        ("%x:i32 = load [global offset=1 offset=2] 0:i64", "another field of Access"),
        ("%x:i32 = atomic [global update=@nothing] 0:i64, 1:i32", "no update `nothing`"),
        ('call ["\\q"]', "is malformed"),
        ("jump -> nowhere\nnext:", "no block `nowhere`"),
        ("next:", "has no terminator"),
        ("poll 1:i32 2:i32", "expected the end of the line"),
    ],
)
def test_bad_text_is_refused_with_its_line(line, cause):
    with pytest.raises(UnreadableIR, match=rf"^line 4: .*{cause}") as caught:
        read_program(f"; a comment\nfunction f() per thread\nentry:\n{line}\nexit\n")
    assert caught.value.line == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the text has no function"),
        ("exit", "line 1: expected `program`"),
        ("function f() per thread\nexit", "line 2: expected a label"),
        ("function f() per thread\na:\npoll", "line 3: the function ends without"),
        ("function f() per thread\na:\nexit\na:\nexit", "line 4: the block `a` is defined twice"),
        ("function f() per thread\na:\nexit\n" * 2, "line 4: `f` is defined twice"),
    ],
)
def test_bad_structure_is_refused_with_its_line(text, message):
    with pytest.raises(UnreadableIR, match=message):
        read_program(text)


def test_damaged_text_raises_only_the_readers_error():
    generator, refused = random.Random(0), 0
    texts = [path.read_text() for path in sorted(Path(__file__).parent.glob("passes/*.ir"))]
    for _ in range(1000):
        text = generator.choice(texts)
        at = generator.randrange(text.index("function"), len(text))
        junk = generator.choice(["", *'%:,=[](){}<>@"-0\n'])
        try:
            read_program(text[:at] + junk + text[at + generator.randrange(6) :])
        except UnreadableIR:
            refused += 1
    assert refused > 300
