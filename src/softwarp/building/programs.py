"""Source to object files and programs for the host."""

import hashlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from softwarp import settings
from softwarp.building import clang, for_ptx, like_nvcc, macros
from softwarp.building.clang import Source, nvidia_headers
from softwarp.building.linking import link, names_other_files
from softwarp.building.options import Options
from softwarp.building.remembering import Product, remembered
from softwarp.errors import CompileError
from softwarp.toolchain import headers, zig

LANGUAGES = {".cu": "cu", ".CU": "cu", ".c": "c", ".cpp": "c++", ".cc": "c++", ".cxx": "c++"}
_FOR_LINKER = (".o", ".a", ".so")
_FOR_FLAGS_OF_GCC = [
    "-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument",
    "-Wno-unused-command-line-argument",
]  # fmt: skip
_OWN_C = [headers.HOST_TARGET, "-std=gnu23", "-fPIC", "-c"]
Say = Callable[[str], None]


class Unit(NamedTuple):
    """A compiled source."""

    source: Source
    host: Product
    device: list[Product]  # for each architecture, if it has device code
    identity: str


def language_of(path: str, options: Options) -> str | None:
    """None for what goes to the linker."""
    suffix = Path(path).suffix
    if not path.startswith("-l") and not os.path.isfile(path):
        raise CompileError(f"{path}: there is no such file")
    if path.startswith("-l") or suffix in _FOR_LINKER or ".so." in path:
        return None
    if not (options.language or suffix in LANGUAGES):
        raise CompileError(
            f"{path}: a file's name must end in one of: {', '.join([*LANGUAGES, *_FOR_LINKER])}"
        )
    return options.language or LANGUAGES[suffix]


def host_flags(language: str, options: Options) -> list[str]:
    nvidia, system = nvidia_headers(), headers.find_system()
    if language == "cu":
        flags = [*headers.for_cuda(nvidia, system), *headers.AS_HOST_OF_CUDA]
        flags += macros.for_cuda(options, nvidia, options.architectures)
        flags += ["-fgpu-default-stream=per-thread"] * options.has_stream_per_thread
    else:
        flags = [*headers.for_host(nvidia, system, cxx=language != "c"), "-x", language]
        flags += macros.for_any_source(nvidia, options.architectures)
    flags += [*like_nvcc.FLAGS, *options.everywhere, *options.for_cxx * (language != "c")]
    return [*flags, *options.for_host, *_FOR_FLAGS_OF_GCC]


def _host_side(source: Source, language: str, options: Options, identity: str) -> Product:
    flags = host_flags(language, options) + [f"-cuid={identity}"] * (language == "cu")
    return clang.run_cached([*flags, "-fPIC", "-c"], source)


def compile_units(paths: Sequence[str], options: Options, say: Say) -> list[Unit]:
    """All sides of all sources at once."""
    with ThreadPoolExecutor(settings.threads()) as pool:
        jobs = []
        for path in paths:
            source, language = Source(path), language_of(path, options) or ""
            identity = hashlib.sha256(ascii((os.path.abspath(path), options)).encode()).hexdigest()
            each = for_ptx.for_each_architecture(options) if language == "cu" else []
            system = headers.find_system()
            on_device = [pool.submit(for_ptx.compile_cuda, source, one, system) for one in each]
            on_host = pool.submit(_host_side, source, language, options, identity)
            jobs.append((source, on_device, on_host, identity))
        units = []
        for source, on_device, on_host, identity in jobs:
            for_gpu = [job.result() for job in on_device]  # their errors say more
            units.append(Unit(source, on_host.result(), for_gpu, identity))
    for warnings in dict.fromkeys(side.warnings for u in units for side in (*u.device, u.host)):
        if warnings:
            say(warnings)
    return units


def objects_of(unit: Unit, options: Options, linked: bool) -> list[bytes]:
    for_host = [unit.host.content]
    if b"__kmpc_" in unit.host.content:
        for_host.append(clang.run_cached([*_OWN_C, "-O2"], Source(str(headers.OPENMP))).content)
    if not unit.device:
        return for_host
    if not linked:
        for product in unit.device:
            for_ptx.require_complete(product.content, unit.source)
    suffix = int.from_bytes(
        hashlib.md5(unit.identity.encode(), usedforsecurity=False).digest()[:8], "little"
    )
    fatbin = for_ptx.fatbin(unit.device, options)
    definitions = [
        f"-DFATBIN=__hip_fatbin_{suffix:x}",
        f"-DLINKED={int(linked)}",
        '-DCONTENT="/dev/stdin"',
    ]
    flags = [*definitions, *_OWN_C, str(headers.UNIT), "-o", "-"]
    return [*for_host, zig.run("clang", flags, fatbin)]


def object_file(unit: Unit, options: Options) -> bytes:
    parts = objects_of(unit, options, options.relocatable)
    return zig.run("ld.lld", ["-r", "--threads=1", *parts, "-o", "-"]) if parts[1:] else parts[0]


def build(options: Options, libraries: Path, say: Say, links_as_needed: bool = False) -> Product:
    """A program or a shared library. `libraries` is the folder of the stand-ins."""
    sources = [word for word in options.inputs if language_of(word, options)]
    units = dict(zip(sources, compile_units(sources, options, say), strict=True))
    sides = [side for unit in units.values() for side in (*unit.device, unit.host)]
    ptx = [unit.device[0].content for unit in units.values() if unit.device]
    linked = options.relocatable or (
        links_as_needed and len(ptx) > 1 and any(map(for_ptx.undefined, ptx))
    )
    inputs: list[str | bytes] = []
    for word in options.inputs:
        inputs += objects_of(units[word], options, linked) if word in units else [word]
    read = {path: signature for side in sides for path, signature in side.inputs.items()}
    return Product(link(inputs, options, libraries, say), read)


def program_to_run(options: Options, libraries: Path, say: Say) -> bytes:
    """Libraries are not followed, so with any the program is linked each time."""
    options = replace(options, only_architecture=options.architecture)
    make = partial(build, options, libraries, say, links_as_needed=True)
    if names_other_files(options) or not all(language_of(w, options) for w in options.inputs):
        return make().content
    choices = (nvidia_headers(), headers.find_system(), settings.target().name)
    return remembered(ascii((options, os.getcwd(), choices)), make).content
