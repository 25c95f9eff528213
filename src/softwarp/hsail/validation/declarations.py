"""Checks types, constants and variables. Each function yields the causes of errors."""

from collections.abc import Iterator
from typing import NamedTuple

from softwarp.hsail import entries as e
from softwarp.hsail import enumerations as brig
from softwarp.hsail.constants import pieces, size_of
from softwarp.hsail.enumerations import Segment
from softwarp.hsail.rules import address_bits, default_allocation
from softwarp.hsail.spelling import spell
from softwarp.hsail.types import Type

HANDLES = (e.ImageConstant, e.SamplerConstant)


class Language(NamedTuple):
    """What a module's header and extensions allow."""

    header: e.Header
    extensions: set[str]

    @property
    def is_base(self) -> bool:
        return self.header.profile is brig.Profile.BASE

    def bits(self, segment: Segment = Segment.FLAT) -> int:
        return address_bits(segment, self.header.model)

    def needs(self, extension: str | None, what: str) -> Iterator[str]:
        if extension and extension not in self.extensions:
            yield f'{what} needs `extension "{extension}";`'

    def check_type(self, type_: Type) -> Iterator[str]:
        if type_.is_image or type_.item is Type.SAMP:
            yield from self.needs("IMAGE", f"the type {type_}")
        if type_.element is Type.F64 and self.is_base:
            yield f"the base profile has no type {type_}"
        if type_.item is (Type.SIG32 if self.bits() == 64 else Type.SIG64):
            yield f"the {spell(self.header.model)} machine model has no type {type_}"


def check_constant(language: Language, constant: e.Operand) -> Iterator[str]:
    if not isinstance(constant, (e.Constant, e.ConstantList, *HANDLES)):
        yield "a constant is needed"
        return
    type_ = constant.type
    yield from language.check_type(type_)
    is_handle = type_.is_image or type_.item is Type.SAMP
    if isinstance(constant, e.Constant):
        count, rest = divmod(len(constant.data), type_.size or 1)
        if is_handle or not type_ or type_.family == "b":
            yield f"a constant of bytes cannot be of the type {type_}"
        elif rest or not count or (count > 1 and not type_.is_array):
            yield f"a constant of the type {type_} cannot have {len(constant.data)} bytes"
        elif not type_.family and any(constant.data):
            yield "the only constant signal is 0"
    elif isinstance(constant, e.ConstantList):
        items = [i for i in constant.elements if type_ or not isinstance(i, e.Padding)]
        if not items or e.Padding(brig.Alignment.NONE) in constant.elements:
            yield "a list of constants needs at least one, and alignments need a size"
        if type_ and not (is_handle and type_.is_array):
            yield f"a list of constants cannot be of the type {type_}"
        for item in items:
            found = getattr(item, "type", Type.NONE)
            if not found or (type_ and found is not type_.item):
                yield "a list of constants has an element of the wrong type"
            yield from check_constant(language, item)
    elif isinstance(constant, e.ImageConstant):
        yield from _check_image(constant)
    elif type_ is not Type.SAMP:
        yield f"a sampler cannot be of the type {type_}"
    elif constant.addressing >= brig.SamplerAddressing.REPEAT and not constant.coord:
        yield f"the addressing `{spell(constant.addressing)}` needs normalised coordinates"


def _check_image(image: e.ImageConstant) -> Iterator[str]:
    geometry = image.geometry
    if not image.type.is_image or image.type.is_array:
        yield f"an image cannot be of the type {image.type}"
    needed = {"width": True, "height": geometry.axes > 1, "depth": geometry.axes > 2}
    for name, is_needed in (*needed.items(), ("array", geometry.is_array)):
        if is_needed != bool(getattr(image, name)):
            verb = "needs a positive" if is_needed else "has no"
            yield f"an image of the geometry {spell(geometry)} {verb} `{name}`"
    if geometry.is_depth != (image.channel_order >= brig.ImageChannelOrder.DEPTH):
        yield "the geometries and the channel orders for depth go only with each other"


def check_variable(language: Language, variable: e.Variable) -> Iterator[str]:
    type_, segment, initial = variable.type, variable.segment, variable.initial
    is_lasting = segment in (Segment.GLOBAL, Segment.READONLY)
    is_const = brig.VariableModifier.CONST in variable.modifier
    yield from language.check_type(type_)
    if type_ in (Type.NONE, Type.B1) or (variable.dim and not type_.is_array):
        yield f"a variable cannot be of the type {type_} with {variable.dim} elements"
    if (type_.is_image or type_.item is Type.SAMP) and Segment.GROUP <= segment <= Segment.SPILL:
        yield f"the {spell(segment)} segment cannot hold the type {type_}"
    if variable.align.size < type_.size:
        yield f"the type {type_} needs an alignment of at least {type_.size}"
    if variable.size >> language.bits(segment):
        yield f"the variable is too large for the {spell(segment)} segment"
    on_agent = [brig.Allocation.AGENT] * (segment is Segment.GLOBAL)
    if variable.allocation not in (default_allocation(segment), *on_agent):
        yield f"the {spell(segment)} segment has no allocation `{spell(variable.allocation)}`"
    if variable.modifier >> 2 or ((is_const or initial) and not is_lasting):
        yield "only global and readonly variables can be `const` or have an initialiser"
    if initial and not variable.is_definition:
        yield "a declaration cannot have an initialiser"
    if is_const and variable.is_definition and not initial:
        yield "a `const` variable needs an initialiser"
    if initial:
        yield from _check_initialiser(language, variable, initial)


def _check_initialiser(language: Language, variable: e.Variable, given: e.Operand) -> Iterator[str]:
    type_ = variable.type
    if causes := [*check_constant(language, given)]:
        yield from causes
    elif getattr(given, "type", None) is not (
        Type.NONE if type_.is_array and type_.family == "b" else type_.stored
    ):
        yield f"the initialiser is not of the type {type_}"
    elif size_of(given) != variable.size:
        yield f"the initialiser has {size_of(given):,} bytes, and the variable {variable.size:,}"
    elif variable.allocation is not brig.Allocation.AGENT and any(
        isinstance(piece, HANDLES) for _, piece in pieces(given)
    ):
        yield "a global variable needs `alloc(agent)` to be initialised with images or samplers"
