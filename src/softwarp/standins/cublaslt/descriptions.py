"""Descriptors. A program may keep them on its stack and copy them, so each is a plain struct."""

import ctypes
from collections.abc import Callable
from ctypes import c_float, c_int8, c_int32, c_int64, c_uint16, c_uint64
from typing import Annotated, Any, ClassVar, Self

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import ENTRIES, Entry, Spelt, kinds_of
from softwarp.standins.bridge.headers import Enumeration
from softwarp.standins.bridge.refusals import InvalidValue
from softwarp.standins.cublas.calls import require
from softwarp.standins.cublas.enumerations import Compute, Fill
from softwarp.standins.cublaslt.enumerations import (
    AlgorithmAttribute,
    Epilogue,
    LayoutAttribute,
    PreferenceAttribute,
    ProductAttribute,
    TransformAttribute,
)
from softwarp.standins.routines.elements import Element
from softwarp.standins.routines.parameters import AnyIn, AnyOut, Bytes, BytesOut

Unsigned = Annotated[int, Spelt("uint64_t")]
Signed = Annotated[int, Spelt("int64_t")]
UNSET = -1  # a type that follows from the others
_created: dict[int, "Description"] = {}


def _fields(attributes: type[Enumeration], **others: Any) -> list[tuple[str, Any]]:
    """Each attribute has 32 bits unless it is named. The wide ones go first, to save room."""
    types = {name.lower(): c_int32 for name in ("mark", *attributes.__members__)} | others
    return sorted(types.items(), key=lambda field: -ctypes.sizeof(field[1]))


class Description(ctypes.Structure):
    SPELT: ClassVar[Spelt]
    MARK: ClassVar[int]

    @classmethod
    def find(cls, address: int) -> Self:
        require(address and cls.from_address(address).mark == cls.MARK)
        return cls.from_address(address)


class Layout(Description):
    SPELT, MARK = Spelt("cublasLtMatrixLayout_t"), 0x4C61794F
    _fields_ = _fields(
        LayoutAttribute,
        rows=c_uint64,
        cols=c_uint64,
        ld=c_int64,
        strided_batch_offset=c_int64,
        plane_offset=c_int64,
    )

    def start(self, t: Element, rows: Unsigned, columns: Unsigned, ld: Signed) -> None:
        self.type, self.rows, self.cols, self.ld, self.batch_count = t.code, rows, columns, ld, 1


class Product(Description):
    SPELT, MARK = Spelt("cublasLtMatmulDesc_t"), 0x50726F64
    _fields_ = _fields(
        ProductAttribute,
        fast_accum=c_int8,
        **{
            name.lower(): c_int64
            for name in ProductAttribute.__members__
            if name.endswith(("_POINTER", "_STRIDE", "_LD"))
        },
    )

    def start(self, compute: Compute, scale: Element) -> None:
        self.compute_type, self.scale_type = compute, scale.code
        self.fill_mode, self.epilogue = Fill.FULL, Epilogue.DEFAULT
        self.bias_data_type = self.epilogue_aux_data_type = UNSET


class Transform(Description):
    SPELT, MARK = Spelt("cublasLtMatrixTransformDesc_t"), 0x5472616E
    _fields_ = _fields(TransformAttribute)

    def start(self, scale: Element) -> None:
        self.scale_type = scale.code


class Preference(Description):
    SPELT, MARK = Spelt("cublasLtMatmulPreference_t"), 0x50726566
    _fields_ = _fields(
        PreferenceAttribute,
        max_workspace_bytes=c_uint64,
        impl_mask=c_int64,
        max_waves_count=c_float,
    )

    def start(self) -> None:
        self.reduction_scheme_mask, self.impl_mask = 7, -1
        for matrix in "abcd":
            setattr(self, f"min_alignment_{matrix}_bytes", 256)


class Algorithm(Description):
    """There is one, whose settings change nothing."""

    SPELT, MARK = Spelt("const cublasLtMatmulAlgo_t *"), 0x416C676F
    _fields_ = _fields(AlgorithmAttribute, inner_shape_id=c_uint16, cluster_shape_id=c_uint16)


def _declare(name: str, function: Callable[..., None], **kinds: Any) -> None:
    ENTRIES[f"cublasLt{name}"] = Entry(function, kinds)


def _declare_attributes(name: str, kind: type[Description], attributes: type[Enumeration]) -> None:
    def locate(description: Description, number: int) -> tuple[int, int]:
        if number not in attributes._value2member_map_:
            raise raw.unsupported(f"the attribute {number} of {kind.SPELT.text}")
        field = getattr(kind, attributes(number).name.lower())
        return ctypes.addressof(description) + field.offset, field.size

    def set_attribute(description: Description, number: int, value: int, size: int) -> None:
        place, needed = locate(description, number)
        require(size == needed)
        raw.put_bytes(place, raw.get_bytes(value, size))

    def get_attribute(
        description: Description, number: int, out: int, size: int, written: int
    ) -> None:
        place, needed = locate(description, number)
        require(size == needed or (written and not size))
        if size:
            raw.put_bytes(out, raw.get_bytes(place, size))
        raw.put_if_wanted(written, "N", needed)

    which = {"description": kind, "attribute": Annotated[int, attributes.SPELT]}
    _declare(f"{name}SetAttribute", set_attribute, **which, value=AnyIn, size=Bytes)
    _declare(
        f"{name}GetAttribute", get_attribute, **which, out=AnyOut, size=Bytes, written=BytesOut
    )


def _declare_life(name: str, kind: type[Layout | Product | Transform | Preference]) -> None:
    def started(*args: Any) -> Description:
        made = kind(mark=kind.MARK)
        made.start(*args)
        return made

    def create(out: int, *args: Any) -> None:
        made = started(*args)
        raw.put(out, "P", ctypes.addressof(made))
        _created[ctypes.addressof(made)] = made

    def initialise(place: int, size: int, *args: Any) -> None:
        if size < ctypes.sizeof(kind):
            raise MemoryError
        raw.put_bytes(place, bytes(started(*args)))

    def destroy(address: int) -> None:
        if address and not isinstance(_created.get(address), kind):
            raise InvalidValue
        if address:
            _created.pop(address).mark = 0

    own, place = kinds_of(kind.start), Annotated[int, kind.SPELT]
    _declare(f"{name}Create", create, out=Annotated[int, Spelt(f"{kind.SPELT.text} *")], **own)
    _declare(f"{name}Init_internal", initialise, place=place, size=Bytes, **own)
    _declare(f"{name}Destroy", destroy, description=place)


for _name, _kind, _attributes in (
    ("MatrixLayout", Layout, LayoutAttribute),
    ("MatmulDesc", Product, ProductAttribute),
    ("MatrixTransformDesc", Transform, TransformAttribute),
    ("MatmulPreference", Preference, PreferenceAttribute),
):
    _declare_life(_name, _kind)
    _declare_attributes(_name, _kind, _attributes)
_declare_attributes("MatmulAlgoConfig", Algorithm, AlgorithmAttribute)
