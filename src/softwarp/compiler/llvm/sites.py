"""Debug information whose "lines" number the sites of a program, for finding where it failed."""

from softwarp.ir import Site

_PREAMBLE = """\
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "sites", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
"""
_FIRST_SCOPE = 4


class SiteTable:
    def __init__(self) -> None:
        self.numbers: dict[Site | None, int] = {None: 0}
        self._scopes = 0

    def new_scope(self) -> str:
        """For one function."""
        self._scopes += 1
        return f"!{_FIRST_SCOPE + self._scopes - 1}"

    def location(self, site: Site | None, scope: str) -> str:
        line = self.numbers.setdefault(site, len(self.numbers))
        return f", !dbg !DILocation(line: {line}, scope: {scope})"

    def text(self) -> str:
        scopes = (
            f'!{_FIRST_SCOPE + i} = distinct !DISubprogram(name: "f", file: !1, type: !3,'
            " spFlags: DISPFlagDefinition, unit: !0)\n"
            for i in range(self._scopes)
        )
        return _PREAMBLE + "".join(scopes)
