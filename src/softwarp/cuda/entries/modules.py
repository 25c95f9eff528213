"""Modules, libraries and the linker."""

import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from softwarp.cuda import raw
from softwarp.cuda.api import Int, UInt, entry
from softwarp.cuda.handles import Handled
from softwarp.cuda.libraries import Function, Library, Module, images_at, linked
from softwarp.cuda.machine import current, machine
from softwarp.cuda.status import Refusal, Status, require
from softwarp.errors import LoadError

T = TypeVar("T")
_INFO_LOG, _ERROR_LOG = 3, 5  # of CUjit_option; each is followed by its size
_LAZY_LOADING = 2


class _Logs:
    """The buffers that a caller's JIT options name."""

    def __init__(self, count: int = 0, names: int = 0, values: int = 0) -> None:
        self._options = dict(
            zip(raw.get(names, f"{count}i"), raw.get(values, f"{count}P"), strict=True)
        )
        self._write(_INFO_LOG, "")
        self._write(_ERROR_LOG, "")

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


def _read_file(path: int) -> bytes:
    try:
        return Path(raw.get_text(path)).read_bytes()
    except OSError:
        raise Refusal(Status.FILE_NOT_FOUND) from None


def _load(out: int, library: Library, logs: _Logs) -> None:
    try:
        raw.put(out, "P", logs.around(lambda: library.binary) and library.handle)
    except BaseException:
        library.destroy()
        raise


@entry("cuModuleLoad")
def load_module_file(out: int, path: int) -> None:
    _load(out, Module([_read_file(path)], raw.get_text(path)), _Logs())


@entry("cuModuleLoadData cuModuleLoadFatBinary")
def load_module(out: int, image: int) -> None:
    load_module_with_options(out, image, 0, 0, 0)


@entry("cuModuleLoadDataEx")
def load_module_with_options(out: int, image: int, count: UInt, names: int, values: int) -> None:
    _load(out, Module(images_at(image)), _Logs(count, names, values))


@entry("cuLibraryLoadData cudaLibraryLoadData")
def load_library(out: int, image: int, names: int, values: int, count: UInt) -> None:
    machine()
    _load(out, Library(images_at(image)), _Logs(count, names, values))


@entry("cuLibraryLoadFromFile cudaLibraryLoadFromFile")
def load_library_file(out: int, path: int, names: int, values: int, count: UInt) -> None:
    machine()
    _load(out, Library([_read_file(path)], raw.get_text(path)), _Logs(count, names, values))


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


class Linker(Handled):
    def __init__(self, logs: _Logs) -> None:
        super().__init__()
        self.logs, self.images = logs, list[bytes]()
        self.result = ctypes.create_string_buffer(0)


@entry("cuLinkCreate cuLinkCreate_v2")
def create_linker(count: UInt, names: int, values: int, out: int) -> None:
    current()
    raw.put(out, "P", Linker(_Logs(count, names, values)).handle)


@entry("cuLinkAddData cuLinkAddData_v2")
def add_data(linker: Linker, kind: Int, data: int, size: int) -> None:
    linker.images.append(raw.get_bytes(data, size))


@entry("cuLinkAddFile cuLinkAddFile_v2")
def add_file(linker: Linker, kind: Int, path: int) -> None:
    linker.images.append(_read_file(path))


@entry("cuLinkComplete")
def complete(linker: Linker, image: int, size: int) -> None:
    linker.result = ctypes.create_string_buffer(linker.logs.around(lambda: linked(linker.images)))
    raw.put(image, "P", ctypes.addressof(linker.result))
    raw.put_if_wanted(size, "N", len(linker.result))


@entry("cuLinkDestroy")
def destroy_linker(linker: Linker) -> None:
    linker.destroy()
