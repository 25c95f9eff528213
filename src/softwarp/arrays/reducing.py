"""Generates and launches the kernels that combine elements along axes.

Each pass shortens one axis: a thread combines a run of elements, and writes one partial result.
So there are no barriers or atomics, the order never varies, and sums are nearly pairwise.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from softwarp.arrays import loops
from softwarp.arrays.bindings import UNALIGNED, bind
from softwarp.arrays.copying import apart
from softwarp.arrays.dtypes import c_type
from softwarp.arrays.errors import asking_numpy
from softwarp.arrays.layout import Layout
from softwarp.arrays.loops import Cursor, Loop
from softwarp.arrays.operands import common_shape, require_output
from softwarp.arrays.strided import Axes, StridedArray, allocate
from softwarp.devices.backend import Backend
from softwarp.errors import ArrayError

_RUN = 128
_SIDE_BY_SIDE = 64  # threads whose runs are interleaved, along an axis that is contiguous


class Recipe(NamedTuple):
    loop: Loop  # its body maps the inputs to one value
    combine: str  # of `a` and `b`
    finish: str  # sets the output from `a`
    identity: str
    partial: np.dtype[Any]


def reduce_into(
    backend: Backend,
    recipe: Recipe,
    inputs: Mapping[str, Any],
    axis: Axes,
    keepdims: bool,
    output: tuple[str, StridedArray | np.dtype[Any]],
) -> StridedArray:
    shape, (name, out) = common_shape([*inputs.values()]), output
    with asking_numpy():
        reduced = normalize_axis_tuple(range(len(shape)) if axis is None else axis, len(shape))
    kept = [i for i in range(len(shape)) if i not in reduced]
    wanted = tuple(n if i in kept else 1 for i, n in enumerate(shape) if keepdims or i in kept)
    out = allocate(backend, wanted, out) if isinstance(out, np.dtype) else out
    require_output(out, wanted)
    target = out.squeeze(reduced) if keepdims else out
    inputs = {name: apart(value, [out], in_step=False) for name, value in inputs.items()}
    mapping, arrays = (
        recipe.loop.body,
        [n for n, v in inputs.items() if isinstance(v, StridedArray)],
    )
    if not arrays:
        raise ArrayError("a reduction needs an array among its inputs")
    for each in arrays:
        inputs[each] = inputs[each].broadcast_to(shape).transpose(*kept, *reduced)
    while (partial := _shorten(backend, recipe, mapping, inputs, name, target)) is not None:
        inputs, mapping = {"_part": partial}, "_part"
    return out


def _shorten(
    backend: Backend,
    recipe: Recipe,
    mapping: str,
    inputs: Mapping[str, Any],
    name: str,
    target: StridedArray,
) -> StridedArray | None:
    """The inputs have the target's axes, and then those to reduce. So has the result, if any."""
    shape, kept = common_shape([*inputs.values()]), target.ndim
    bindings = [bind(each, value, shape, const=True) for each, value in inputs.items()]
    cursors = [cursor for binding in bindings for cursor in binding.cursors]
    axes = loops.merged_axes(shape[kept:], [cursor.strides[kept:] for cursor in cursors])
    axes = sorted(axes, key=lambda axis: axis.size or math.inf)
    length, steps = axes.pop() if axes else (1, (0,) * len(cursors))
    axes = axes if length else []
    strides = (
        abs(s) for s, n in zip(cursors[0].strides[:kept], target.shape, strict=True) if n > 1
    )
    is_fastest = abs(steps[0]) <= min(strides, default=math.inf) or target.size < _SIDE_BY_SIDE
    lanes = _SIDE_BY_SIDE if is_fastest and length > _RUN else 1
    counts = [*(axis.size for axis in axes), max(-(-length // (lanes * _RUN)), 1), lanes]
    space, is_last = (*target.shape, *counts), math.prod(counts) == 1

    # Partial results lie in the order in which threads go through the input.
    order = [*range(kept, len(space)), *range(kept)] if lanes == 1 else [*range(len(space))]
    partial = allocate(backend, () if is_last else [space[i] for i in order], recipe.partial)
    partial = partial.broadcast_to(space) if is_last else partial.transpose(np.argsort(order))
    padded = Layout(space, (*target.strides, *[0] * len(counts)), target._layout.offset)
    result = bind(name, target._view(padded), space, const=False)
    moving = []
    for i, (cursor, step) in enumerate(zip(cursors, steps, strict=True)):
        others = (*cursor.strides[:kept], *(axis.strides[i] for axis in axes))
        moving.append(cursor._replace(strides=(*others, step * lanes * _RUN, step)))
    moving += [Cursor("_position", 0, (*[0] * (len(space) - 2), lanes * _RUN, 1))]
    # These two are written once for a whole run, so their strides hardly matter.
    moving += [c._replace(unit=0) for c in (*result.cursors, Cursor.over("_partial", partial))]
    numbers = {"_length": length, "_lanes": lanes, "_is_last": is_last}
    numbers |= {f"{c.name}_step": step * lanes for c, step in zip(cursors, steps, strict=True)}
    values = [value for binding in bindings for value in binding.values]
    values += [(each, "long", np.array(number, np.int64)) for each, number in numbers.items()]
    type_ = c_type(recipe.partial)
    body = f"""{type_} _total = {recipe.identity};
        long _ahead = _length - _position;
        int _most = _ahead < {_RUN} * _lanes ? _ahead : {_RUN} * _lanes;
        _Pragma("nounroll") for (int _done = 0; _done < _most; _done += _lanes) {{
            {" ".join(binding.load for binding in bindings)}
            {type_} _mapped = {mapping};
            {{ const {type_} a = _total, b = _mapped; _total = {recipe.combine}; }}
            {" ".join(f"{cursor.name} += {cursor.name}_step;" for cursor in cursors)}
        }}
        if (_is_last) {{ const {type_} a = _total; {result.load} {recipe.finish}; {result.store} }}
        else *({type_} *)_partial = _total;"""
    loop = recipe.loop._replace(preamble=UNALIGNED + recipe.loop.preamble, body=body)
    loops.run(backend, loop, space, moving, values)
    return None if is_last else partial
