"""Links modules into a program: each declaration to its definition, and each name to one thing."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from softwarp._text import quoted
from softwarp.errors import LoadError
from softwarp.hsail import entries as e
from softwarp.hsail.enumerations import Kind, Linkage, Round
from softwarp.hsail.rules import agree
from softwarp.hsail.spelling import spell

N = TypeVar("N", bound=e.Named)
_LINKED = (e.Executable, e.Variable, e.Fbarrier)
_FIRST_HANDLE = 0x100


class Linked:
    def __init__(self, modules: Sequence[e.Module]) -> None:
        self.modules, self.header = modules, modules[0].header
        self.home = {entry: module for module in modules for entry in module.walk()}
        self.round = self._check_headers()
        self._definitions: dict[tuple[e.Module | None, str], e.Named] = {}
        self.symbols: dict[str, e.Named] = {}  # as users name them
        self._link()
        self.names = {entry: symbol for symbol, entry in self.symbols.items()}
        self.executables = [x for x in self.names if isinstance(x, e.Executable) and x.has_body]
        indirect = (x for x in self.executables if x.kind is Kind.DIRECTIVE_INDIRECT_FUNCTION)
        self.handles = {function: _FIRST_HANDLE + i for i, function in enumerate(indirect)}

    def error(self, entry: e.Entry, cause: str) -> LoadError:
        return self.home[entry].error(entry.place, cause)

    def _check_headers(self) -> Round:
        first, rounding = self.header, Round.FLOAT_DEFAULT
        for header in (module.header for module in self.modules):
            if (header.profile, header.model) != (first.profile, first.model):
                kind = f"${spell(first.profile)}:${spell(first.model)}"
                raise self.error(header, f"it cannot be linked with a module for {kind}")
            if len({rounding, header.round} - {Round.FLOAT_DEFAULT}) > 1:
                raise self.error(header, "an earlier module has another default rounding")
            rounding = max(rounding, header.round)
        return rounding

    def _key(self, entry: e.Named) -> tuple[e.Module | None, str]:
        is_shared = getattr(entry, "linkage", None) is Linkage.PROGRAM
        return None if is_shared else self.home[entry], entry.name

    def _top_level(self) -> Iterator[e.Executable | e.Variable | e.Fbarrier]:
        return (x for module in self.modules for x in module.entries if isinstance(x, _LINKED))

    def _link(self) -> None:
        """Where modules have names in common, the program's own comes first."""
        defined = [entry for entry in self._top_level() if entry.is_definition]
        shared = {entry.name for entry in defined if entry.linkage is Linkage.PROGRAM}
        for entry in defined:
            if (first := self._definitions.setdefault(self._key(entry), entry)) is not entry:
                raise self.error(
                    entry, f"{quoted(entry.name)} is defined in {self._file(first)} too"
                )
            symbol, module = entry.name[1:], self.home[entry]
            if entry.linkage is not Linkage.PROGRAM and (
                entry.name in shared or symbol in self.symbols
            ):
                symbol = f"{module.header.name[1:]}::{symbol}"
            if self.symbols.setdefault(symbol, entry) is not entry:
                raise self.error(module.header, "another module has the same name")
        for entry in self._top_level():
            if not agree(entry, first := self._definitions.get(self._key(entry), entry)):
                cause = f"{quoted(entry.name)} does not match its definition in {self._file(first)}"
                raise self.error(entry, cause)

    def _file(self, entry: e.Entry) -> str:
        return self.home[entry].file

    def definition(self, entry: N, user: e.Entry) -> N:
        if getattr(entry, "is_definition", True):
            return entry
        found = self._definitions.get(self._key(entry))
        if not isinstance(found, type(entry)):
            raise self.error(user, f"{quoted(entry.name)} is defined in none of the modules")
        return found
