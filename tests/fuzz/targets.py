"""Each parser, with the project's own samples for it. Only typed errors may come out of one."""

import struct
from contextlib import suppress
from pathlib import Path

from softwarp import gcn3, hsail
from softwarp.errors import Error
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
}
