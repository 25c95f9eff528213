"""A code object's instructions, as reading each function from its start gives them."""

from collections.abc import Iterator
from dataclasses import replace

from softwarp.gcn3.code_object import CodeObject, Segment
from softwarp.gcn3.decoder import decode_one
from softwarp.gcn3.instruction import Instruction
from softwarp.gcn3.kernels import OLD_HEADER_SIZE
from softwarp.gcn3.operands import Undefined


class Listing:
    """An instruction's `offset` is its address here."""

    def __init__(self, code: CodeObject) -> None:
        self.code = code
        self._found: dict[int, Instruction | Undefined] = {}
        self._read_to: dict[int, int] = {}  # by each function's start

    def _start(self, segment: Segment, address: int) -> int:
        name = self.code.function_at(address)
        if not name:
            return segment.address
        symbol = self.code.symbols[name]
        return max(
            symbol.address + OLD_HEADER_SIZE * (symbol.kind == "old kernel"), segment.address
        )

    def find(self, address: int) -> Instruction | Undefined | None:
        """None in the middle of an instruction, or outside the code."""
        segment = self.code.segment_at(address)
        if address not in self._found and segment and segment.is_code:
            start = self._start(segment, address)
            at, content = self._read_to.get(start, start), memoryview(segment.content)
            while at <= address:
                try:
                    instruction = self._found[at] = replace(
                        decode_one(content, at - segment.address), offset=at
                    )
                    at += instruction.size
                except Undefined as problem:
                    self._found[at] = problem
                    at += 4
            self._read_to[start] = at
        return self._found.get(address)

    def lines(self) -> Iterator[str]:
        """In the form that llvm-objdump has, with offsets in the file."""
        code = self.code
        labels = {s.address: name for name, s in code.symbols.items() if s.kind != "variable"}
        for segment in (segment for segment in code.segments if segment.is_code):
            for address in range(segment.address, segment.address + len(segment.content) - 3, 4):
                if address in labels:
                    yield f"\n{labels[address]}:"
                if found := self.find(address):
                    size = found.size if isinstance(found, Instruction) else 4
                    words = [
                        int.from_bytes(code.read(address + i, 4), "little")
                        for i in range(0, size, 4)
                    ]
                    text = (
                        str(found) if isinstance(found, Instruction) else f".long {words[0]:#010x}"
                    )
                    encoding = " ".join(f"{word:08X}" for word in words)
                    yield f"\t{text:58} // {code.file_offset(address):06X}: {encoding}"
