"""Tells formats apart by their content."""

from collections.abc import Sequence

from softwarp._text import decode_text, is_hsail
from softwarp.abi.fatbin import MAGIC as FATBIN_MAGIC
from softwarp.errors import LoadError, NoPortableCode
from softwarp.ptx.module import Module
from softwarp.ptx.source import Source
from softwarp.targets import DEFAULT
from softwarp.targets.compatibility import Versions
from softwarp.worker import device_runtime, fatbin, objects
from softwarp.worker.modules import OpenModule
from softwarp.worker.ptx_module import PtxModule

_CUBIN, _AMD, _HSAIL = 190, 224, (0xAF5A, 0xAF5B)
_BUNDLES = (b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB")
_ELF_MACHINES = {
    _CUBIN: "a cubin, which holds NVIDIA machine code and no PTX; compile with `nvcc -ptx`",
    _AMD: "a code object for an AMD GPU, which cannot be linked with PTX",
}
_FOREIGN = {
    b"BC\xc0\xde": "LLVM bitcode, not GPU code",
    b"\x03\x02\x23\x07": "SPIR-V, which is not supported",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"PK\x03\x04": "a zip archive; unpack it first",
    objects.ARCHIVE_MAGIC: "a library with no GPU code",
    b"\x93NUMPY": "a NumPy array, not GPU code",
}


def open_module(
    files: Sequence[tuple[str, bytes]], architecture: int = DEFAULT.architecture
) -> OpenModule:
    """The architecture chooses among a fatbin's versions."""
    if all(_machine(data) == _AMD or data.startswith(_BUNDLES) for _, data in files):
        from softwarp.gcn3.bundles import code_object_in
        from softwarp.worker.gcn3_module import Gcn3Module

        format_ = "bundle" if files[0][1].startswith(_BUNDLES) else "hsaco"
        unpacked = [
            (n, code_object_in(n, data) if data.startswith(_BUNDLES) else data) for n, data in files
        ]
        return Gcn3Module(unpacked, format_)
    if all(_is_hsail(data) for _, data in files):
        from softwarp import hsail
        from softwarp.worker.hsail_module import HsailModule

        return HsailModule([(hsail.read if _is_brig(d) else hsail.parse)(d, n) for n, d in files])
    files = [(name, unit) for name, data in files for unit in _units(name, data)]
    format_ = "fatbin" if files[0][1].startswith(FATBIN_MAGIC) else "ptx"
    sources, versions = zip(*(_ptx_of(*file, architecture) for file in files), strict=True)
    more = device_runtime.needed_by(sources)
    kept = [
        i for i, source in enumerate(sources) if not (more and device_runtime.is_nvidias(source))
    ]
    built = [*(versions[i] for i in kept), *[None] * len(more)]
    return PtxModule(Module([*(sources[i] for i in kept), *more]), format_, built)


def _machine(data: bytes) -> int | None:
    """Of an ELF file."""
    return int.from_bytes(data[18:20], "little") if data.startswith(b"\x7fELF") else None


def _is_brig(data: bytes) -> bool:
    return data.startswith(b"HSA BRIG") or _machine(data) in _HSAIL


def _is_hsail(data: bytes) -> bool:
    return _is_brig(data) or is_hsail(data)


def _units(name: str, data: bytes) -> list[bytes]:
    is_archive = data.startswith(objects.ARCHIVE_MAGIC)
    parts = objects.members(name, data) if is_archive else [data]
    return [unit for part in parts for unit in objects.fatbins(name, part)] or [data]


def _ptx_of(name: str, data: bytes, architecture: int) -> tuple[Source, Versions | None]:
    """With what its fatbin was built for, if it has one."""
    if not data:
        raise LoadError(f"{name}: the file is empty")
    if data.startswith(FATBIN_MAGIC):
        text, versions = fatbin.ptx_in(name, data, architecture)
        return Source(name, decode_text(text)), versions
    if (machine := _machine(data)) is not None:
        kind = _ELF_MACHINES.get(machine, "an ELF file for a CPU, not GPU code")
        error = NoPortableCode if machine == _CUBIN else LoadError
        raise error(f"{name}, offset 0: this is {kind}")
    for magic, kind in _FOREIGN.items():
        if data.startswith(magic):
            raise LoadError(f"{name}, offset 0: this is {kind}")
    if _is_hsail(data):
        raise LoadError(f"{name}, offset 0: this is HSAIL, which cannot be linked with PTX")
    return Source(name, decode_text(data)), None
