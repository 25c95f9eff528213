"""A decoded instruction."""

from dataclasses import dataclass

from softwarp.gcn3.formats import Fields
from softwarp.gcn3.operands import Operand


@dataclass(frozen=True, slots=True)
class Instruction:
    """A decoded instruction. `str` gives it in LLVM's syntax."""

    offset: int
    size: int  # in bytes, with any literal or second word
    format: str  # such as "VOP2" or "FLAT"
    mnemonic: str  # without a suffix for its encoding
    operands: tuple[Operand, ...]
    modifiers: tuple[str, ...]
    fields: Fields
    extension: str = ""  # "SDWA" or "DPP"
    suffix: str = ""  # such as "_e32"
    flaw: str = ""  # why a GPU could not run it, although it can be decoded

    def __str__(self) -> str:
        texts = [text for text in map(str, self.operands) if text]
        if self.format == "EXP":
            texts[:2] = [" ".join(texts[:2])]
        return " ".join(
            filter(None, (self.mnemonic + self.suffix, ", ".join(texts), *self.modifiers))
        )

    @property
    def target(self) -> int | None:
        """The offset that it may branch to, if it says so itself."""
        distance = next((o.value for o in self.operands if o.type == "label"), None)
        return None if distance is None else self.offset + 4 + 4 * ((distance ^ 0x8000) - 0x8000)
