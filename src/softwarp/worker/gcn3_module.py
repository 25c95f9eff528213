"""AMD's code objects."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from softwarp.abi.protocol import (
    DataManifest,
    KernelManifest,
    Message,
    ModuleManifest,
    Parameter,
    Variable,
    Variant,
)
from softwarp.errors import CompileError, LoadError
from softwarp.gcn3.code_object import CodeObject
from softwarp.gcn3.instructions import data_share
from softwarp.gcn3.kernels import Kernel, kernel_symbols, read_kernel
from softwarp.gcn3.listing import Listing
from softwarp.gcn3.metadata import Argument, descriptions
from softwarp.gcn3.translate import translate
from softwarp.gcn3.work import work_of
from softwarp.ir import Program, Site
from softwarp.ir.tracing import Tracing
from softwarp.toolchain import amdgpu
from softwarp.worker.demangle import demangle
from softwarp.worker.dwarf import Lines
from softwarp.worker.modules import OpenModule

_PAGE = 4096
_UNLINKED = b"\1\0"  # the ELF header's type
_KINDS = {"global_buffer": "integer", "dynamic_shared_pointer": "local"}


class Gcn3Module(OpenModule):
    _work_of = staticmethod(work_of)

    def __init__(self, files: Sequence[tuple[str, bytes]], format_: str) -> None:
        code = self._code = _linked(files)
        self._listing, self._descriptions = Listing(code), descriptions(code)
        self._kernels = kernel_symbols(code)
        functions = [
            n for n, s in code.symbols.items() if s.kind == "function" and n not in self._kernels
        ]
        manifest = ModuleManifest(
            format=format_, target=code.chip, kernels=[*self._kernels], functions=functions
        )
        super().__init__(code.name, manifest, (content for _, content in files))

    def _kernel(self, name: str) -> Kernel:
        return read_kernel(self._code, name, self._kernels[name], self._descriptions.get(name))

    def _signature(self, name: str) -> KernelManifest:
        kernel = self._kernel(name)
        manifest = KernelManifest(
            name=name, parameters=[], argument_size=kernel.argument_size, max_threads=None,
            required_block=None, refusal=None, shared_size=0, local_size=0,
            implicit=kernel.implicit(), max_shared=data_share.SIZE,
        )  # fmt: skip
        if described := kernel.description:
            given = [
                argument
                for argument in described.arguments
                if not argument.kind.startswith("hidden")
            ]
            manifest["parameters"] = [_parameter(i, argument) for i, argument in enumerate(given)]
            manifest["max_threads"] = described.max_threads
            manifest["required_block"] = described.required_block
        else:
            manifest["undeclared_size"] = kernel.packet
        return manifest

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self._code.elf)

    def _translate(
        self, name: str, with_lines: bool, variant: Variant, tracing: Tracing | None
    ) -> Program:
        return translate(
            self._listing,
            self._kernel(name),
            self._lines.at if with_lines else lambda _: None,
            tracing,
        )

    def _position(self, site: Site) -> str:
        return self._code.position(site.line)

    def _is_text(self, site: Site) -> bool:
        return False

    def describe_data(self) -> Message:
        code = self._code
        variables = [
            Variable(
                name=name,
                demangled=demangle(name),
                type="b8",
                space="global",
                offset=s.address,
                size=s.size,
                align=math.gcd(s.address, _PAGE),  # a symbol does not say what it asked for
                is_managed=False,
            )
            for name, s in code.symbols.items()
            if s.kind == "variable"
            and not name.endswith(".kd")
            and not name.startswith("__hip_cuid")
        ]
        manifest = DataManifest(
            size=data_share.gds_offset(code) + data_share.SIZE, align=_PAGE, variables=variables,
            stretches=[(segment.address, len(segment.content)) for segment in code.segments],
            relocations=code.relocations,
            unnamed=[*_unnamed(code), (data_share.gds_offset(code), data_share.SIZE)],
        )  # fmt: skip
        return Message(dict(manifest), b"".join(segment.content for segment in code.segments))

    def disassemble(self) -> Message:
        heading = f"// {self._code.chip}, code object version {self._code.version}"
        return Message({}, "\n".join([heading, *self._listing.lines(), ""]).encode())


def _unnamed(code: CodeObject) -> Iterator[tuple[int, int]]:
    """What lies between the variables, such as tables and code, unless it is only padding."""
    named = sorted(s[:2] for s in code.symbols.values() if s.kind == "variable")
    for segment in code.segments:
        start, end = segment.address, segment.address + segment.size
        for address, size in [*(each for each in named if start <= each[0] < end), (end, 0)]:
            is_relocated = any(start <= relocation[0] < address for relocation in code.relocations)
            length = address - start
            if length > 0 and (length >= _PAGE or is_relocated or any(code.read(start, length))):
                yield start, length
            start = max(start, address + size)


def _linked(files: Sequence[tuple[str, bytes]]) -> CodeObject:
    name, contents = ", ".join(name for name, _ in files), [content for _, content in files]
    if all(content[16:18] == _UNLINKED for content in contents):
        try:
            return CodeObject(name, amdgpu.link(*contents))
        except CompileError as error:
            raise LoadError(f"{name}, offset 0: {error}") from None
    if len(files) > 1:
        raise LoadError(f"{name}: code objects that are linked already cannot be linked together")
    return CodeObject(name, contents[0])


def _parameter(index: int, argument: Argument) -> Parameter:
    kind = _KINDS.get(argument.kind) or ("bits" if argument.size in (1, 2, 4, 8) else "bytes")
    if kind == "bits" and argument.type in ("half", "float", "double"):
        kind = "float"
    elif kind == "bits" and re.fullmatch("u?(char|short|int|long)", argument.type):
        kind = "integer"
    spelling = argument.type or ("pointer" if argument.kind in _KINDS else f"b{8 * argument.size}")
    return Parameter(
        name=argument.name or f"argument{index}", type="local " * (kind == "local") + spelling,
        kind=kind, offset=argument.offset, size=argument.size,
        pointee_align=max(argument.pointee_align, 1),
    )  # fmt: skip
