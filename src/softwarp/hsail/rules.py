"""Facts of the language that several parts need."""

from softwarp.hsail.entries import Constant, Executable, Fbarrier, Named, Operand, Variable
from softwarp.hsail.enumerations import (
    WAVESIZE,
    Allocation,
    ControlDirective,
    MachineModel,
    Segment,
    VariableModifier,
)
from softwarp.hsail.types import Type

EXTENSIONS = ("", "CORE", "IMAGE", "amd:gcn", "amd:mipmap", "amd:dg")

CONTROL_TYPES: dict[ControlDirective, tuple[Type, ...]] = {
    **dict.fromkeys(ControlDirective, (Type.U32,)),
    ControlDirective.MAXFLATGRIDSIZE: (Type.U64,),
    ControlDirective.REQUIREDGRIDSIZE: (Type.U64,) * 3,
    ControlDirective.REQUIREDWORKGROUPSIZE: (Type.U32,) * 3,
    ControlDirective.REQUIRENOPARTIALWORKGROUPS: (),
}


def address_bits(segment: Segment, model: MachineModel) -> int:
    return 64 if segment <= Segment.KERNARG and model is MachineModel.LARGE else 32


def default_allocation(segment: Segment) -> Allocation:
    lasting = {Segment.GLOBAL: Allocation.PROGRAM, Segment.READONLY: Allocation.AGENT}
    return lasting.get(segment, Allocation.AUTOMATIC)


def immediate(operand: Operand) -> int:
    """The value of a constant or of WAVESIZE."""
    return operand.bits if isinstance(operand, Constant) else WAVESIZE


def fits(formals: list[Variable], actuals: list[Variable], *, variadic: bool = False) -> bool:
    """Whether two lists of parameters or arguments agree."""
    return len(formals) == len(actuals) and all(
        (a.type, a.align) == (b.type, b.align) and (a.dim == b.dim or (variadic and not a.dim))
        for a, b in zip(formals, actuals, strict=True)
    )


def agree(a: Named, b: Named) -> bool:
    """Whether two declarations can be of the same thing."""
    if isinstance(a, Executable) and isinstance(b, Executable):
        same = (a.kind, a.linkage) == (b.kind, b.linkage)
        return same and fits(a.outputs, b.outputs) and fits(a.inputs, b.inputs)
    if isinstance(a, Variable) and isinstance(b, Variable):
        names = ("type", "segment", "align", "linkage", "allocation")
        same = all(getattr(a, name) == getattr(b, name) for name in names)
        is_const_alike = VariableModifier.CONST not in a.modifier ^ b.modifier
        return same and is_const_alike and (a.dim == b.dim or a.is_flexible or b.is_flexible)
    return isinstance(a, Fbarrier) and isinstance(b, Fbarrier) and a.linkage is b.linkage
