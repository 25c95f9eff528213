"""Kernels that do the same for each element."""

from typing import Any

import numpy as np

from softwarp.arrays.array import allocate
from softwarp.arrays.bindings import Binding, bind, bind_whole, run_elementwise
from softwarp.arrays.copying import apart
from softwarp.arrays.layout import Layout
from softwarp.arrays.loops import Cursor, Loop
from softwarp.arrays.operands import common_shape
from softwarp.arrays.signature import Signature, checked_name, code
from softwarp.arrays.strided import StridedArray
from softwarp.errors import ArrayError


class ElementwiseKernel:
    """C statements for one element. It is compiled for the types that it is called with.

    axpby = ElementwiseKernel("T a, T x, T b, T y", "T z", "z = a * x + b * y")
    z = axpby(2, x, 3, y)
    """

    def __init__(
        self,
        inputs: str,
        outputs: str,
        operation: str,
        name: str = "elementwise",
        preamble: str = "",
    ) -> None:
        self._signature, self.name = Signature(inputs, outputs), checked_name(name)
        self._operation, self._preamble = code("operation", operation), code("preamble", preamble)

    def __call__(self, *args: Any, out: Any = None, size: int | None = None) -> Any:
        """The outputs may follow the inputs. `size` is needed if all arrays are `raw`."""
        call = self._signature.resolve(args, out)
        given = [value for value in call.outputs.values() if isinstance(value, StridedArray)]
        raw = self._signature.raw
        stepped = [
            [v for name, v in side.items() if name not in raw and not isinstance(v, np.dtype)]
            for side in (call.inputs, call.outputs)
        ]
        if size is None and not any(isinstance(v, StridedArray) for side in stepped for v in side):
            raise ArrayError(f"`{self.name}` has no array to take its size from: give `size`")
        sized = [] if size is None else [np.broadcast_to(0, size)]
        shape = common_shape([*stepped[0], *sized], stepped[1])
        outputs = {
            name: allocate(call.backend, shape, value) if isinstance(value, np.dtype) else value
            for name, value in call.outputs.items()
        }
        writes_anywhere = not raw.isdisjoint(outputs)
        inputs = {
            name: apart(value, given, in_step=name not in raw and not writes_anywhere)
            for name, value in call.inputs.items()
        }
        bindings = [
            bind_whole(name, value, const=name in inputs) if name in raw
            else bind(name, value, shape, const=name in inputs)
            for name, value in (outputs | inputs).items()
        ]  # fmt: skip
        if "i" not in outputs | inputs:
            index = Cursor("_index", 0, Layout.dense(shape, 1).strides)
            bindings.append(Binding([index], [], "const long i = _index;"))
        preamble = call.typedefs + self._preamble
        loop = Loop(self.name, preamble, f"do {{\n{self._operation}; }} while (0);", False)
        run_elementwise(call.backend, loop, shape, bindings, len(outputs))
        return next(iter(outputs.values())) if len(outputs) == 1 else tuple(outputs.values())
