"""PTX's types, and the IR types that hold them."""

from dataclasses import dataclass

from softwarp.ir import F32, F64, I1, I8, I16, I32, I64, Type
from softwarp.ir.library import formats
from softwarp.ir.library.formats import Format


@dataclass(frozen=True, eq=False)
class PtxType:
    name: str
    storage: Type
    format: Format | None = None  # of each element of a narrow float
    elements: int = 1  # packed into the storage
    words: int = 1  # how many times the storage it takes

    def __str__(self) -> str:
        return f".{self.name}"

    @property
    def size(self) -> int:
        return self.storage.size * self.words

    @property
    def signed(self) -> bool:
        return self.name[0] == "s"

    @property
    def is_float(self) -> bool:
        return self.storage.is_float or self.format is not None

    @property
    def is_untyped(self) -> bool:
        return self.name[0] == "b" and self.format is None


TYPES = {
    type_.name: type_
    for type_ in (
        *(PtxType(f"{kind}{t.bits}", t) for kind in "bus" for t in (I8, I16, I32, I64)),
        PtxType("b128", I64, words=2),
        PtxType("pred", I1),
        PtxType("f32", F32),
        PtxType("f64", F64),
        PtxType("f16", I16, formats.HALF),
        PtxType("bf16", I16, formats.BFLOAT),
        PtxType("f16x2", I32, formats.HALF, 2),
        PtxType("bf16x2", I32, formats.BFLOAT, 2),
        PtxType("tf32", I32, formats.TF32),
        PtxType("e4m3x2", I16, formats.E4M3, 2),
        PtxType("e5m2x2", I16, formats.E5M2, 2),
        PtxType("e3m2x2", I16, formats.E3M2, 2),
        PtxType("e2m3x2", I16, formats.E2M3, 2),
        PtxType("e2m1x2", I8, formats.E2M1, 2),
    )
}
# Handles of textures, samplers and surfaces.
OPAQUE = {name: PtxType(name, I64) for name in ("texref", "samplerref", "surfref")}

PRED, B32, B64, U32, S32, U64, FLOAT = (
    TYPES[name] for name in ("pred", "b32", "b64", "u32", "s32", "u64", "f32")
)

# Groups of names, as instructions accept them.
BITS = "b16 b32 b64 "
SIGNED = "s16 s32 s64 "
INTEGERS = SIGNED + "u16 u32 u64 "
BYTES = "b8 u8 s8 "
FLOATS = "f32 f64 "
HALVES = "f16 bf16 f16x2 bf16x2 "
