"""Vector comparisons."""

from softwarp.gcn3.instructions.registry import handles
from softwarp.gcn3.instructions.scalar import relation
from softwarp.gcn3.instructions.vector import FORMATS, Vector
from softwarp.gcn3.operands import EXEC
from softwarp.gcn3.twins import Within
from softwarp.ir import I1, Const, Value
from softwarp.ir.library import reals

_OF_FLOATS = {
    "lt": "olt", "eq": "oeq", "le": "ole", "gt": "ogt", "lg": "one", "ge": "oge", "o": "ord",
    "u": "uno", "nge": "ult", "nlg": "ueq", "ngt": "ule", "nle": "ugt", "neq": "une", "nlt": "uge",
}  # fmt: skip


@handles("v_cmp(x?)_([a-z]+)_(...)")
def compare(op: Vector, sets_exec: str, name: str, type_: str) -> None:
    b = op.b
    holds: Value = Const(I1, int(name != "f"))
    if name == "class":
        holds = reals.is_in_classes(b, op.bits("src0"), FORMATS[type_], op.read("src1"))
    elif name not in ("f", "t", "tru"):
        x, y = op.sources()
        holds = b.compare(x, _OF_FLOATS[name] if type_ in FORMATS else relation(name, type_[0]), y)
    mask = op.write_mask(holds)
    if sets_exec:
        op.wave.write(EXEC, mask, Within((EXEC,)))
