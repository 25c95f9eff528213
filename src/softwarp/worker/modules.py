"""What can be asked about a module. Each public method answers one kind of `Question`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from softwarp.abi import device_launches
from softwarp.abi.protocol import (
    ANY_BLOCK,
    CodeManifest,
    KernelManifest,
    Message,
    ModuleManifest,
    Place,
    Variant,
)
from softwarp.abi.requests import Compile, CountRegisters, Encode, Locate, LocateInBytecode
from softwarp.compiler.options import Compilation
from softwarp.errors import LoadError
from softwarp.ir import Program, Site
from softwarp.ir.tracing import Tracing, Work
from softwarp.worker import declared_types
from softwarp.worker.demangle import demangle
from softwarp.worker.encoding import encode_kernel
from softwarp.worker.instrumented import points_manifest, tool_manifest


class OpenModule(ABC):
    def __init__(self, name: str, manifest: ModuleManifest, contents: Iterable[bytes] = ()) -> None:
        self._name, self._manifest = name, manifest
        self._kernel_types = declared_types.noted_in(contents)
        # The kernel that was described last is mostly compiled next, so its IR is kept.
        self._described: dict[str, Program] = {}

    @abstractmethod
    def _signature(self, name: str) -> KernelManifest:
        """All that is known of a kernel without translating it."""

    @abstractmethod
    def _translate(
        self, name: str, with_lines: bool, variant: Variant, tracing: Tracing | None
    ) -> Program: ...

    @staticmethod
    @abstractmethod
    def _work_of(text: str) -> Work: ...

    @abstractmethod
    def _position(self, site: Site) -> str:
        """Where an instruction is, in words for a message."""

    @abstractmethod
    def _is_text(self, site: Site) -> bool:
        """Whether the site's file is text, so that `site.line` is a line and not an offset."""

    @abstractmethod
    def describe_data(self) -> Message: ...

    @abstractmethod
    def disassemble(self) -> Message:
        """The blob is the text."""

    def describe(self) -> Message:
        return Message(dict(self._manifest))

    def demangle(self) -> Message:
        names = self._manifest["kernels"] + self._manifest["functions"]
        return Message({"names": {name: demangle(name) for name in names}})

    def ptx(self) -> Message:
        raise LoadError(
            f"{self._name}: the code is for {self._manifest['target']}, not for an NVIDIA GPU"
        )

    def count_registers(self, request: CountRegisters) -> Message:
        return Message({"use": None})

    def _kernel_addresses(self) -> list[tuple[int, str]]:
        return []

    def describe_kernel(self, name: str) -> Message:
        manifest = self._signature(name)
        declared_types.annotate(manifest["parameters"], self._kernel_types.get(name, name))
        try:
            program = self._translate(name, False, Variant(ANY_BLOCK, 0), None)
        except LoadError as error:
            return Message({**manifest, "refusal": str(error)})
        self._described = {name: program}
        sizes = {"shared_size": program.shared_size, "local_size": program.kernel.frame_size}
        if any(callee.startswith(device_launches.PREFIX) for callee in program.callees):
            manifest["launchable"] = self._kernel_addresses()
        return Message({**manifest, **sizes})

    def _program(self, request: Compile | Encode, *, with_lines: bool = False) -> Program:
        name, variant = request.name, request.variant
        tracing = Tracing(variant.spread_from, variant.debugged) if variant.is_traced else None
        if (
            not (variant.partial or variant.hardware_sums or tracing or with_lines)
            and name in self._described
        ):
            return self._described.pop(name)
        return self._translate(name, with_lines or bool(tracing), variant, tracing)

    def _place(self, site: Site) -> Place:
        line = site.line if self._is_text(site) else None
        source = site.source.chain if site.source else []
        return Place(position=self._position(site), line=line, text=site.text, source=source)

    def _answer(self, manifest: CodeManifest, code: bytes, compilation: Compilation) -> Message:
        if compilation.options.is_traced:
            manifest["tools"] = tool_manifest(compilation, self._place, self._work_of)
        if compilation.options.debugged:
            manifest["points"] = points_manifest(compilation, self._place)
        return Message(dict(manifest), code)

    def encode(self, request: Encode) -> Message:
        manifest, code, compilation = encode_kernel(self._program(request), request)
        return self._answer(manifest, code.content(), compilation)

    def locate_in_bytecode(self, request: LocateInBytecode) -> Message:
        _, code, _ = encode_kernel(self._program(request.build, with_lines=True), request.build)
        site = next(filter(None, map(code.site_at, request.positions)), None)
        return Message({"place": site and self._place(site)})

    def compile(self, request: Compile) -> Message:
        # Importing LLVM takes a while, and most requests do not need it.
        from softwarp.worker.compiling import compile_kernel

        return self._answer(*compile_kernel(self._program(request), request))

    def locate(self, request: Locate) -> Message:
        from softwarp.worker.compiling import locate

        site = locate(self._program(request.build, with_lines=True), request)
        return Message({"place": site and self._place(site)})
