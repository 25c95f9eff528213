"""What can be asked about a module. Each public method answers the request of its name."""

from abc import ABC, abstractmethod

from softwarp._protocol import KernelManifest, Message, ModuleManifest, Place
from softwarp.errors import LoadError
from softwarp.ir import Program, Site
from softwarp.worker.demangle import demangle


class OpenModule(ABC):
    def __init__(self, name: str, manifest: ModuleManifest) -> None:
        self._name, self._manifest = name, manifest
        self._described: dict[str, Program] = {}  # the last one, which is mostly compiled next

    @abstractmethod
    def _signature(self, name: str) -> KernelManifest:
        """All that is known of a kernel without translating it."""

    @abstractmethod
    def _translate(
        self, name: str, *, with_lines: bool = False, partial: bool = False
    ) -> Program: ...

    @abstractmethod
    def _position(self, site: Site) -> str: ...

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

    def describe_kernel(self, name: str) -> Message:
        manifest = self._signature(name)
        try:
            program = self._translate(name)
        except LoadError as error:
            return Message({**manifest, "refusal": str(error)})
        self._described = {name: program}
        sizes = {"shared_size": program.shared_size, "local_size": program.kernel.frame_size}
        return Message({**manifest, **sizes})

    def compile(self, name: str, partial: bool, **options: object) -> Message:
        from softwarp.worker.compiling import compile_kernel  # importing LLVM takes a while

        ready = None if partial else self._described.pop(name, None)
        return compile_kernel(ready or self._translate(name, partial=partial), **options)

    def locate(
        self, name: str, code: str, trace: list[int], partial: bool, **options: object
    ) -> Message:
        from softwarp.worker.compiling import locate

        program = self._translate(name, with_lines=True, partial=partial)
        site = locate(program, bytes.fromhex(code), trace, **options)
        if site is None:
            return Message({"place": None})
        chain, source = [], site.source
        while source:
            chain.append((source.file, source.line))
            source = source.inlined_at
        return Message(
            {"place": Place(position=self._position(site), text=site.text, source=chain)}
        )
