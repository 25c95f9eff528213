"""Works through long vectors one piece at a time, so that values stay in the CPU's registers.

LLVM would finish each operation for all lanes before it began the next, and spill every result.
So operations wait in a queue, which is then emitted whole for each piece in turn.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from softwarp.compiler.llvm.code import Code, Term
from softwarp.compiler.policy import LONGEST_QUEUE

WIDTH = 16  # lanes

Piece = range  # of lanes
Build = Callable[[Piece], Sequence[Term]]


@dataclass(eq=False)
class Vector:
    """Its pieces are missing while its operation waits."""

    pieces: dict[Piece, Term] = field(default_factory=dict)
    whole: Term | None = None

    def __getitem__(self, piece: Piece) -> Term:
        return self.pieces[piece]


class Queue:
    def __init__(self, c: Code, lanes: int, *, divides: bool) -> None:
        self.c, self.width = c, min(WIDTH, lanes) if divides else lanes
        self.pieces = [range(first, first + self.width) for first in range(0, lanes, self.width)]
        self._waiting: list[tuple[Build, list[Vector], str]] = []

    def add(self, build: Build, results: int = 1) -> list[Vector]:
        """`build` may use the same piece of any vector that has been made so far."""
        vectors = [Vector() for _ in range(results)]
        self._waiting.append((build, vectors, self.c.location))
        if len(self.pieces) == 1 or len(self._waiting) >= LONGEST_QUEUE:
            self.flush()
        return vectors

    def add_effect(self, emit: Callable[[Piece], None]) -> None:
        def build(piece: Piece) -> Sequence[Term]:
            emit(piece)
            return ()

        self.add(build, results=0)

    def flush(self) -> None:
        c, here = self.c, self.c.location
        for piece in self.pieces:
            for build, vectors, c.location in self._waiting:
                for vector, term in zip(vectors, build(piece), strict=True):
                    vector.pieces[piece] = term
        self._waiting, c.location = [], here

    def repeat(self, term: Term) -> Vector:
        return Vector(dict.fromkeys(self.pieces, term))

    def split(self, whole: Term) -> Vector:
        if len(self.pieces) == 1:
            return self.repeat(whole)
        return Vector({piece: self.c.shuffle(whole, piece) for piece in self.pieces}, whole)

    def finish(self, vector: Vector) -> list[Term]:
        if not vector.pieces:
            self.flush()
        return list(vector.pieces.values())

    def join(self, vector: Vector) -> Term:
        return vector.whole or self.c.concatenate(self.finish(vector))
