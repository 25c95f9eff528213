"""The types of parameters that the libraries share, and entries that each of them has."""

import itertools
from collections.abc import Mapping
from typing import Annotated, ClassVar, Self

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt, entry
from softwarp.standins.bridge.headers import Enumeration
from softwarp.standins.bridge.refusals import Refusal

Int = Annotated[int, Spelt("int")]
Long = Annotated[int, Spelt("long long")]
Bytes = Annotated[int, Spelt("size_t")]
IntOut = Annotated[int, Spelt("int *")]
BytesOut = Annotated[int, Spelt("size_t *")]
AnyIn = Annotated[int, Spelt("const void *")]
AnyOut = Annotated[int, Spelt("void *")]
InStream = Annotated[int, Spelt("cudaStream_t")]
StreamOut = Annotated[int, Spelt("cudaStream_t *")]
# In a variant, T is the element, R its real part, and I the integer for sizes.
Size = Annotated[int, Spelt("{I}")]
In = Annotated[int, Spelt("const {T} *")]
Out = Annotated[int, Spelt("{T} *")]
RealIn = Annotated[int, Spelt("const {R} *")]
RealOut = Annotated[int, Spelt("{R} *")]
InList = Annotated[int, Spelt("const {T} *const *")]
OutList = Annotated[int, Spelt("{T} *const *")]
TEXT = "const char *"

_numbers = itertools.count(0x6000_0000)  # cuFFT's handles are ints
_objects: dict[int, "Handle"] = {}


class Handle:
    """No number is used twice, so a stale one is always seen."""

    SPELT: ClassVar[Spelt]
    UNKNOWN: ClassVar[int]

    def publish(self, out: int) -> None:
        self.number = next(_numbers)
        raw.put(out, "i" if self.SPELT.like else "P", self.number)
        _objects[self.number] = self

    @classmethod
    def find(cls, number: int) -> Self:
        found = _objects.get(number)
        if not isinstance(found, cls):
            raise Refusal(cls.UNKNOWN)
        return found

    def destroy(self) -> None:
        _objects.pop(self.number, None)


class Property(Enumeration, name="libraryPropertyType"):
    MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL = range(3)


def versioned(name: str, majors: Mapping[int, object], major: int) -> str:
    """The entry's name. That of the newest version is the plain one, which the header declares."""
    return name if major == max(majors) else f"{name}@{major}"


def declare_properties(name: str, minors: Mapping[int, int]) -> None:
    """`minors` has the minor version of each major one."""

    def declare(major: int) -> None:
        @entry(versioned(name, minors, major))
        def get_property(which: Property, out: IntOut) -> None:
            raw.put(out, "i", (major, minors[major], 0)[which])

    for major in minors:
        declare(major)


def describe_status(statuses: type[Enumeration], code: int) -> int:
    name = statuses._value2member_map_.get(code)
    return raw.lasting_text(statuses.PREFIX + name.name if name is not None else "unknown status")


def declare_version(name: str, minors: Mapping[int, int]) -> None:
    def declare(major: int) -> None:
        @entry(versioned(name, minors, major))
        def get_version(out: IntOut) -> None:
            raw.put(out, "i", 1000 * major + 100 * minors[major])

    for major in minors:
        declare(major)
