"""A PTX file's text, the limits on it, and errors that point into it."""

from dataclasses import dataclass

from softwarp.errors import LoadError

# Each is far above what compilers emit, and is documented in docs/ptx.md.
MAX_FUNCTION_BYTES = 64 << 20
MAX_NESTING = 100
MAX_REGISTERS = 1 << 24
MAX_LITERAL_LENGTH = 1024
MAX_NAME_LENGTH = 1 << 16
MAX_VARIABLE_BYTES = 1 << 40


@dataclass(eq=False)
class Source:
    name: str
    text: str

    def line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def error(self, offset: int, cause: str) -> LoadError:
        return LoadError(f"{self.name}, line {self.line(offset)}: {cause}")
