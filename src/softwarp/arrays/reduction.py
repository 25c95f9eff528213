"""Reductions that users write as C expressions."""

from typing import Any

from softwarp.arrays.array import DeviceArray
from softwarp.arrays.loops import Loop
from softwarp.arrays.reducing import Recipe, reduce_into
from softwarp.arrays.signature import Signature, checked_name, code, type_named
from softwarp.arrays.strided import Axes
from softwarp.errors import ArrayError


class ReductionKernel:
    """C expressions that map each element, combine two values `a` and `b`, and finish `a`.

        dot = ReductionKernel("T x, T y", "T z", "x * y", "a + b", "z = a", "0")
        z = dot(x, y, axis=-1)

    Values are combined in any order, in the type `reduce_type`, or else in the output's.
    """

    def __init__(
        self,
        inputs: str,
        output: str,
        map: str,
        reduce: str,
        finish: str,
        identity: str,
        name: str = "reduction",
        reduce_type: str | None = None,
        preamble: str = "",
    ) -> None:
        self._signature, self.name = Signature(inputs, output), checked_name(name)
        if (
            len(self._signature.outputs) != 1
            or self._signature.raw
            or {"a"} & {*self._signature.outputs}
        ):
            raise ArrayError("a reduction has one output, which is not `a`, and nothing `raw`")
        self._type = None if reduce_type is None else type_named(reduce_type)
        parts = {"map": map, "reduce": reduce, "finish": finish, "identity": identity}
        self._parts = [code(what, text) for what, text in parts.items()]
        self._preamble = code("preamble", preamble)

    def __call__(
        self, *args: Any, axis: Axes = None, keepdims: bool = False, out: Any = None
    ) -> DeviceArray:
        call = self._signature.resolve(args, out)
        ((name, output),) = call.outputs.items()
        partial = getattr(output, "dtype", output) if self._type is None else self._type
        if isinstance(partial, str) and partial not in call.letters:
            raise ArrayError(f"`reduce_type` is `{partial}`, which is the type of no argument")
        mapping, *rest = self._parts
        loop = Loop(self.name, call.typedefs + self._preamble, mapping, False)
        combine, finish, identity = rest
        recipe = Recipe(
            loop,
            combine,
            finish,
            identity,
            call.letters[partial] if isinstance(partial, str) else partial,
        )
        result = reduce_into(call.backend, recipe, call.inputs, axis, keepdims, (name, output))
        return DeviceArray._of(result)
