"""Builds a stand-in library, whose C is written from its Python functions' annotations."""

from collections.abc import Iterator

from softwarp.standins.bridge.stand_in import Export, StandIn
from softwarp.toolchain import host
from softwarp.toolchain.own_c import PACKAGE


def _function(library: StandIn, export: Export) -> Iterator[str]:
    found = library.entry(export.called)
    types = [each for parameter in found.parameters for each in parameter.carriers] if found else []
    types += ["word"] * (export.words - len(types))
    passed = {"word": "p{}", "float": "BITS_OF(p{})", "double": "BITS_OF(p{})"}
    declared = ", ".join(f"{type_} p{i}" for i, type_ in enumerate(types)) or "void"
    words = ", ".join(passed.get(t, "(word)&p{}").format(i) for i, t in enumerate(types)) or "0"
    head = f"{export.symbol}, {export.called}, {library.gate}, {export.details}"
    yield f"FORWARD({head}, ({declared}), {len(types)}, {words})"
    yield from (f"ALIAS({alias}, {export.symbol})" for alias in export.aliases)


def source_of(library: StandIn, major: int) -> str:
    files = ("standins/bridge/native/bridge.h", *library.sources)
    functions = (line for export in library.exports(major) for line in _function(library, export))
    return "\n".join([*(f'#include "{name}"' for name in files), *functions])


def compiled(source: str) -> bytes:
    """The functions only pass their words on, so optimising them would gain nothing."""
    return host.compile_c(source, PACKAGE, "-O0")


def linked(library: StandIn, major: int, *inputs: str | bytes) -> bytes:
    soname = library.soname(major)
    flags: list[str | bytes] = ["-soname", soname, "-rpath", "$ORIGIN", "-Bsymbolic"]
    if library.is_versioned:
        flags += ["--version-script", f"{soname} {{ global: *; }};".encode()]
    return host.link(*inputs, *flags)
