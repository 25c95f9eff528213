"""Each parser, with the project's own samples for it. Only typed errors may come out of one."""

import io
import json
import struct
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

from softwarp import gcn3, hsail
from softwarp.building import chevrons
from softwarp.building.options import parse
from softwarp.debugger import c_types
from softwarp.debugger.adapter import Adapter
from softwarp.debugger.dwarf_types import type_of
from softwarp.debugger.expressions import Expressions
from softwarp.debugger.scopes import Unit
from softwarp.debugger.values import Value, number
from softwarp.errors import DebuggerError, Error
from softwarp.worker.formats import open_module

TESTS = Path(__file__).parents[1]
WORKLOADS = TESTS.parent / "benchmarks/workloads"


def read_module(content):
    with suppress(Error):
        module = open_module([("input", content)])
        for kernel in module.describe().fields["kernels"][:2]:
            with suppress(Error):
                module.describe_kernel(kernel)
        for question in (module.demangle, module.describe_data, module.disassemble):
            with suppress(Error):
                question()


def read_words(content):
    with suppress(Error):
        for instruction in gcn3.decode(content):
            str(instruction)


def read_dwarf(content):
    def visit(scope):
        for entry in scope.variables:
            scope.unit.locations(entry)
            getattr(type_of(entry), "members", None)
        for child in scope.children:
            _ = child.name, child.call
            visit(child)

    with suppress(Error):
        if scope := Unit(content.decode(errors="replace")).function("k"):
            visit(scope)


def read_expression(content):
    """Every name is an integer, but for a pointer `p`."""
    integer = Value(c_types.INT, computed=number(3))
    pointer = Value(c_types.Pointer(c_types.FLOAT), computed=number(64))
    names = SimpleNamespace(
        value=lambda name: pointer if name == "p" else integer,
        evaluate=lambda formula: 2,
        type=c_types.NAMED.get,
        is_variable=lambda name: name in "ip",
    )
    with suppress(Error):
        Expressions(names, [integer]).condition(content.decode(errors="replace"))


def read_requests(content):
    def refuse(launch):
        raise DebuggerError("nothing is run here")

    with suppress(Error):
        Adapter(io.BytesIO(), refuse).serve(io.BytesIO(content))


def read_flags(content):
    words = [word for word in content.decode(errors="replace").split() if "optf" not in word]
    with suppress(Error):
        _ = parse([word for word in words if "options-file" not in word]).gpu


def read_chevrons(content):
    assert len(chevrons.closed_up(content)) == len(content)


def _with_dwarf():
    from softwarp.building.modules import compile_text

    source = """enum E { A }; struct S { int x : 3; float y[2]; S *next; E e; };
        extern "C" __global__ void k(S *s) { S own = *s; for (int i = 0; i < 2; i++) s->x += own.y[i]; }"""
    return [compile_text(source, "ptx", "cuda", ["-G"])]


def _expressions():
    return [b"p[i + 1]@4", b"(unsigned char)i << 2 > 1.5f ? *p : -'a'", b"&p[2] - p != sizeof(int) && !$1"]  # fmt: skip


def _requests():
    arguments = {"source": {"path": "a.cu"}, "breakpoints": [{"line": 3, "name": "k"}], "expression": "1", "threadId": 1}  # fmt: skip
    commands = "initialize launch setBreakpoints setFunctionBreakpoints threads stackTrace evaluate next pause"
    bodies = (json.dumps({"seq": 1, "command": each, "arguments": arguments}) for each in commands.split())  # fmt: skip
    return [f"Content-Length: {len(body)}\r\n\r\n{body}".encode() for body in bodies]


def _flags():
    return [b"-O2 -arch=sm_80 -DA=1,B -Xcompiler -fPIC,'-g' -MMD -MF a.d a.cu", b"-gencode arch=compute_90a,code=[sm_90a] -maxrregcount 32 --ftz=true"]  # fmt: skip


def _sources():
    return [(WORKLOADS / f"{name}.cu").read_text() for name in ("saxpy", "histogram", "nearest_k")]


def _ptx():
    from support.kernel_files import CASES

    return [case.ptx().encode() for case in CASES]


def _fatbins():
    from support import oracles

    flags = [(), ("--compress-mode=none",), ("--compress-mode=speed",)]
    return [oracles.nvcc(s, *f, output="-fatbin") for s, f in zip(_sources(), flags, strict=True)]


def _code_objects():
    from support import amd

    from softwarp.building.modules import compile_text

    old = [amd.from_opencl((WORKLOADS / "saxpy.cl").read_text(), version) for version in (2, 3)]
    return [*old, *(compile_text(source, "gcn3", "cuda", []) for source in _sources())]


def _words():
    from softwarp.gcn3.code_object import CodeObject

    segments = (s for content in _code_objects() for s in CodeObject("", content).segments)
    code = b"".join(segment.content for segment in segments if segment.is_code)
    return [struct.unpack_from("32s", code, at)[0] for at in range(0, len(code) - 32, 32)]


def _hsail():
    paths = [
        TESTS / "hsail/sample.hsail",
        *sorted((TESTS.parent / "benchmarks/hsail").glob("*.hsail")),
    ]
    return [path.read_bytes() for path in paths]


def _brig():
    return [hsail.write(hsail.parse(text)) for text in _hsail()]


TARGETS = {
    "ptx": (read_module, _ptx),
    "fatbin": (read_module, _fatbins),
    "code_object": (read_module, _code_objects),
    "gcn3_words": (read_words, _words),
    "brig": (read_module, _brig),
    "hsail": (read_module, _hsail),
    "dwarf": (read_dwarf, _with_dwarf),
    "expression": (read_expression, _expressions),
    "protocol": (read_requests, _requests),
    "flags": (read_flags, _flags),
    "chevrons": (read_chevrons, lambda: [b'k << <1, 2 >> >(R"x(<)x", \'"\'); /* > > > */ // <']),
}
