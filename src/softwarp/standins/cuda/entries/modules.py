"""Modules and libraries."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from softwarp.abi.fatbin import MAGIC
from softwarp.abi.ptxas_options import PtxasOptions
from softwarp.errors import LoadError
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import UInt, entry
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda.fatbins import images_at
from softwarp.standins.cuda.libraries import Function, Library, Module
from softwarp.standins.cuda.machine import machine
from softwarp.standins.cuda.status import Status, require

T = TypeVar("T")
# Of CUjit_option. Each log is followed by its size.
_MAX_REGISTERS, _INFO_LOG, _ERROR_LOG = 0, 3, 5
_LAZY_LOADING = 2


class JitOptions:
    """A caller's JIT options, which mostly name buffers."""

    def __init__(self, count: int = 0, names: int = 0, values: int = 0) -> None:
        self._options = dict(
            zip(raw.get(names, f"{count}i"), raw.get(values, f"{count}P"), strict=True)
        )
        self._write(_INFO_LOG, "")
        self._write(_ERROR_LOG, "")

    @property
    def for_ptxas(self) -> PtxasOptions:
        return PtxasOptions(self._options.get(_MAX_REGISTERS, 0) & 0xFFFF or None)

    def images_at(self, address: int) -> list[bytes]:
        comment = self.for_ptxas.comment
        return [each if each.startswith(MAGIC) else each + comment for each in images_at(address)]

    def _write(self, which: int, text: str) -> None:
        address, room = self._options.get(which), self._options.get(which + 1, 0) & 0xFFFF_FFFF
        if address and room:
            raw.put_text(address, room, text)

    def around(self, action: Callable[[], T]) -> T:
        try:
            return action()
        except LoadError as error:
            self._write(_ERROR_LOG, str(error))
            raise


def read_file(path: int) -> bytes:
    try:
        return Path(raw.get_text(path)).read_bytes()
    except OSError:
        raise Refusal(Status.FILE_NOT_FOUND) from None


def _load(out: int, library: Library, options: JitOptions) -> None:
    try:
        raw.put(out, "P", options.around(lambda: library.binary) and library.handle)
    except BaseException:
        library.destroy()
        raise


@entry("cuModuleLoad")
def load_module_file(out: int, path: int) -> None:
    _load(out, Module(lambda: [read_file(path)], raw.get_text(path)), JitOptions())


@entry("cuModuleLoadData cuModuleLoadFatBinary")
def load_module(out: int, image: int) -> None:
    load_module_with_options(out, image, 0, 0, 0)


@entry("cuModuleLoadDataEx")
def load_module_with_options(out: int, image: int, count: UInt, names: int, values: int) -> None:
    options = JitOptions(count, names, values)
    _load(out, Module(lambda: options.images_at(image)), options)


@entry("cuLibraryLoadData cudaLibraryLoadData")
def load_library(out: int, image: int, names: int, values: int, count: UInt) -> None:
    machine()
    options = JitOptions(count, names, values)
    _load(out, Library(lambda: options.images_at(image)), options)


@entry("cuLibraryLoadFromFile cudaLibraryLoadFromFile")
def load_library_file(out: int, path: int, names: int, values: int, count: UInt) -> None:
    machine()
    _load(
        out,
        Library(lambda: [read_file(path)], raw.get_text(path)),
        JitOptions(count, names, values),
    )


@entry("cuModuleUnload cuLibraryUnload cudaLibraryUnload")
def unload(library: Library) -> None:
    library.destroy()


@entry("cuModuleGetLoadingMode")
def get_loading_mode(out: int) -> None:
    raw.put(out, "i", _LAZY_LOADING)


@entry("cuModuleGetFunction cuLibraryGetKernel cudaLibraryGetKernel")
def get_function(out: int, library: Library, name: int) -> None:
    symbol = raw.get_text(name)
    require(symbol in library.binary.manifest["kernels"], Status.NOT_FOUND)
    raw.put(out, "P", library.function(symbol).handle)


@entry("cuModuleGetFunctionCount cuLibraryGetKernelCount cudaLibraryGetKernelCount")
def count_functions(out: int, library: Library) -> None:
    raw.put(out, "I", len(library.binary.manifest["kernels"]))


@entry("cuModuleEnumerateFunctions cuLibraryEnumerateKernels cudaLibraryEnumerateKernels")
def list_functions(out: int, room: UInt, library: Library) -> None:
    handles = [library.function(name).handle for name in library.binary.manifest["kernels"][:room]]
    raw.put(out, f"{len(handles)}P", *handles)


@entry("cuLibraryGetModule")
def get_module(out: int, library: Library) -> None:
    raw.put(out, "P", library.handle)


@entry("cuKernelGetFunction cudaGetKernel cudaGetFuncBySymbol __cudaGetKernel")
def get_same_function(out: int, function: Function) -> None:
    raw.put(out, "P", function.handle)


@entry("cuFuncGetModule cuKernelGetLibrary")
def get_library_of(out: int, function: Function) -> None:
    raw.put(out, "P", function.library.handle)


@entry(
    "cuModuleGetGlobal_v2 cuLibraryGetGlobal cuLibraryGetManaged cudaLibraryGetGlobal"
    " cudaLibraryGetManaged"
)
def get_variable(address: int, size: int, library: Library, name: int) -> None:
    found, variable = library.variable(raw.get_text(name))
    raw.put_if_wanted(address, "P", found)
    raw.put_if_wanted(size, "N", variable["size"])
