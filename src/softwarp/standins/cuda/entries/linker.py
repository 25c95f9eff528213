"""The driver's linker."""

import ctypes

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, UInt, entry
from softwarp.standins.cuda.entries.modules import JitOptions, read_file
from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.libraries import linked
from softwarp.standins.cuda.machine import current


class Linker(Handled):
    def __init__(self, options: JitOptions) -> None:
        super().__init__()
        self.options, self.images = options, list[bytes]()
        self.result = ctypes.create_string_buffer(0)


@entry("cuLinkCreate cuLinkCreate_v2")
def create_linker(count: UInt, names: int, values: int, out: int) -> None:
    current()
    raw.put(out, "P", Linker(JitOptions(count, names, values)).handle)


@entry("cuLinkAddData cuLinkAddData_v2")
def add_data(linker: Linker, kind: Int, data: int, size: int) -> None:
    linker.images.append(raw.get_bytes(data, size))


@entry("cuLinkAddFile cuLinkAddFile_v2")
def add_file(linker: Linker, kind: Int, path: int) -> None:
    linker.images.append(read_file(path))


@entry("cuLinkComplete")
def complete(linker: Linker, image: int, size: int) -> None:
    linker.result = ctypes.create_string_buffer(
        linker.options.around(lambda: linked(linker.images, linker.options.for_ptxas))
    )
    raw.put(image, "P", ctypes.addressof(linker.result))
    raw.put_if_wanted(size, "N", len(linker.result))


@entry("cuLinkDestroy")
def destroy_linker(linker: Linker) -> None:
    linker.destroy()
