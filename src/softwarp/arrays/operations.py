"""NumPy's operations on device arrays. NumPy decides the types, and kernels do the work."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from softwarp import types
from softwarp.arrays.bindings import bind, run_elementwise
from softwarp.arrays.copying import apart, copy_bytes
from softwarp.arrays.dtypes import c_type, device_dtype, host_array
from softwarp.arrays.errors import asking_numpy
from softwarp.arrays.foreign import as_array
from softwarp.arrays.loops import Loop
from softwarp.arrays.operands import (
    backend_of,
    common_shape,
    is_weak,
    operand,
    require_output,
)
from softwarp.arrays.reducing import Recipe, reduce_into
from softwarp.arrays.strided import Axes, StridedArray, allocate, upload
from softwarp.errors import ArrayError, ArrayTypeError


def _calls(arguments: str, names: str) -> dict[str, str]:
    return {name: f"{name}({arguments})" for name in names.split()}


_COMPARISONS = {
    "equal": "x == y", "not_equal": "x != y", "less": "x < y", "greater": "y < x",
    "less_equal": "x < y || x == y", "greater_equal": "y < x || x == y",
}  # fmt: skip
# Each is of `x` and `y`, in the types of NumPy's own loop. `operations.h` has the functions.
_FOR_ALL = _COMPARISONS | {
    "add": "x + y", "subtract": "x - y", "multiply": "x * y", "divide": "x / y",
    "negative": "-x", "positive": "x", "square": "x * x", "power": "pow(x, y)",
    "minimum": "least(x, y)", "maximum": "greatest(x, y)",
    "fmin": "is_nan(x) || y < x ? y : x", "fmax": "is_nan(x) || x < y ? y : x",
    "logical_and": "truth(x) && truth(y)", "logical_or": "truth(x) || truth(y)",
    "logical_xor": "truth(x) != truth(y)", "logical_not": "!truth(x)",
    "isnan": "is_nan(x)", "isinf": "is_infinite(x)", "isfinite": "!is_nan(x) && !is_infinite(x)",
    **_calls("x", "absolute conjugate sqrt exp log sin cos"),
}  # fmt: skip
_FOR_REALS = {
    "bitwise_and": "x & y", "bitwise_or": "x | y", "bitwise_xor": "x ^ y",
    "invert": "__is_same(decltype(x), const bool) ? !x : ~x", "arctan2": "atan2(x, y)",
    "signbit": "copysign(1.0, double(x)) < 0",
    **{f"arc{name}": f"a{name}(x)" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **_calls("x, y", "floor_divide remainder fmod hypot copysign left_shift right_shift"),
    **_calls("x", "sign fabs floor ceil trunc rint cbrt tan sinh cosh tanh"),
    **_calls("x", "exp2 expm1 log2 log10 log1p"),
}  # fmt: skip
_REDUCTIONS = {
    "sum": ("add", "a + b"), "prod": ("multiply", "a * b"),
    "min": ("minimum", "least(a, b)"), "max": ("maximum", "greatest(a, b)"),
    "any": ("logical_or", "a || b"), "all": ("logical_and", "a && b"),
}  # fmt: skip


def _computed_as(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Floats that are narrower than float32 are computed as that."""
    if dtype.names or dtype.kind not in "biufcV" or dtype in (np.longdouble, np.clongdouble):
        raise ArrayTypeError(f"device arrays have no arithmetic for the type {dtype}")
    return np.dtype(np.float32) if dtype.kind in "fV" and types.lookup(dtype).size < 4 else dtype


def _converted(text: str, *dtypes: np.dtype[Any]) -> str:
    """C that converts from the first type through each other, to a type that has arithmetic."""
    for before, dtype in pairwise(dtypes):
        if dtype != before:
            text = f"converted<{c_type(dtype)}>({c_type(_computed_as(before))}({text}))"
    return f"{c_type(_computed_as(dtypes[-1]))}({text})"


def assign(target: StridedArray, value: Any) -> None:
    backend = backend_of([target, value])
    require_output(target, target.shape)
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        source: Any = as_array(backend, value)
    else:
        source = host_array(value, target.dtype)
    while source.ndim > target.ndim and source.shape[0] == 1:
        source = source[0, ...]
    if common_shape([source, target]) != target.shape:
        raise ArrayError(f"cannot broadcast the shape {source.shape} into {target.shape}")
    if isinstance(source, np.ndarray):
        if source.shape == target.shape and target.is_contiguous:
            target._write(source)
            return
        source = upload(backend, source)
    source = apart(source, [target], in_step=True)
    if source.dtype == target.dtype:
        copy_bytes(target, source.broadcast_to(target.shape))
        return
    statement = f"z = {_converted('x', source.dtype, target.dtype)};"
    np.empty(0, source.dtype).astype(target.dtype)  # for NumPy's warning about imaginary parts
    bindings = [bind(n, v, target.shape, const=n == "x") for n, v in (("z", target), ("x", source))]
    run_elementwise(backend, Loop("convert", "", statement, True), target.shape, bindings, 1)


def apply(ufunc: np.ufunc, method: str, given: Sequence[Any], options: Mapping[str, Any]) -> Any:
    name, rest = ufunc.__name__, {k: v for k, v in options.items() if k not in ("out", "dtype")}
    (out, *_), dtype = options.get("out", [None]), options.get("dtype")
    if name == "divmod" and method == "__call__" and not options:
        return np.floor_divide(*given), np.remainder(*given)
    reduction = next((r for r, (by, _) in _REDUCTIONS.items() if by == name), None)
    if method == "reduce" and reduction and rest.keys() <= {"axis", "keepdims"}:
        axis, keepdims = rest.get("axis", 0), rest.get("keepdims", False)
        return reduce(reduction, given[0], axis, dtype, out, keepdims)
    if method != "__call__" or rest or name not in _FOR_ALL | _FOR_REALS:
        what = name if method == "__call__" else f"{name}.{method}"
        what += "".join(f"` with `{option}" for option in rest)
        raise ArrayTypeError(f"device arrays have no `{what}`; `get()` gives a copy for NumPy")
    return _elementwise(ufunc, given, dtype, out)


def _exactly_comparable(value: Any, others: Sequence[Any]) -> Any:
    """NumPy compares integers with any Python integer."""
    if type(value) is not int or any(each.dtype.kind not in "biu" for each in others):
        return value
    fits = -(2**63) <= value < 2**64
    return np.array(value if fits else math.inf if value > 0 else -math.inf)


def _has_negative(value: Any) -> bool:
    if not isinstance(value, StridedArray):
        return bool((value < 0).any())
    is_negative = _elementwise(np.less, [value, 0], None, None)
    return bool(reduce("any", is_negative, None, None, None, False)._read())


def _elementwise(ufunc: np.ufunc, given: Sequence[Any], dtype: DTypeLike | None, out: Any) -> Any:
    name, backend = ufunc.__name__, backend_of([*given, out])
    inputs = [operand(backend, value) for value in given]
    if name in _COMPARISONS:
        inputs = [_exactly_comparable(v, [o for o in inputs if not is_weak(o)]) for v in inputs]
    shape = common_shape(inputs, [] if out is None else [out])
    with asking_numpy():
        kinds = (*(type(v) if is_weak(v) else v.dtype for v in inputs), getattr(out, "dtype", None))
        fixed: Any = {} if dtype is None else {"signature": (*[None] * ufunc.nin, np.dtype(dtype))}
        *loop, result = ufunc.resolve_dtypes(kinds, **fixed)
        inputs = [
            v if isinstance(v, StridedArray) else np.asarray(v, type_)
            for v, type_ in zip(inputs, loop, strict=True)
        ]
    if loop[0].kind == "c" and name not in _FOR_ALL:
        raise ArrayTypeError(f"device arrays have no `{name}` of complex numbers")
    if name == "power" and loop[1].kind == "i" and 0 not in shape and _has_negative(inputs[1]):
        raise ArrayError("integers to negative integer powers are not allowed")
    # Only a comparison of int64 with uint64 has two types.
    wider = "__int128" if len({type_.kind for type_ in loop}) > 1 else "auto"
    lines = [
        f"const {wider} {letter} = {_converted(f'_{letter}', value.dtype, type_)};"
        for letter, value, type_ in zip("xy", inputs, loop, strict=False)
    ]
    out = allocate(backend, shape, result) if out is None else out
    value = f"{c_type(result)}({c_type(_computed_as(result))}({(_FOR_ALL | _FOR_REALS)[name]}))"
    lines.append(f"z = {_converted(value, result, out.dtype)};")
    bindings = [bind("z", out, shape, const=False)]
    for letter, each in zip("xy", inputs, strict=False):
        bindings.append(bind(f"_{letter}", apart(each, [out], in_step=True), shape, const=True))
    run_elementwise(backend, Loop(name, "", "\n".join(lines), True), shape, bindings, 1)
    return out


def _identity(name: str, dtype: np.dtype[Any]) -> str:
    if name not in ("min", "max") or dtype.kind == "b":
        return str(int(name in ("prod", "all", "min")))
    if dtype.kind in "iu":
        return f"{(np.iinfo(dtype).max if name == 'min' else np.iinfo(dtype).min) % 2**64}ull"
    limit = "-" * (name == "max") + "__builtin_inff()"
    return f"{{{limit}, {limit}}}" if dtype.kind == "c" else limit


def reduce(
    name: str, array: StridedArray, axis: Axes, dtype: DTypeLike | None, out: Any, keepdims: bool
) -> StridedArray:
    backend, (by, combine) = backend_of([array, out]), _REDUCTIONS[name]
    array, _ = as_array(backend, array), _computed_as(array.dtype)
    dtype = np.bool_ if name in ("any", "all") else dtype or getattr(out, "dtype", None)
    with asking_numpy():  # NumPy gives the type, and refuses an empty minimum or maximum
        sample = np.zeros([min(size, 1) for size in array.shape], array.dtype)
        result = getattr(np, by).reduce(sample, axis, dtype and device_dtype(dtype)).dtype
    partial, final = _computed_as(result), result if out is None else getattr(out, "dtype", result)
    loop = Loop(name, "", _converted("x", array.dtype, result), True)
    finish = f"z = {_converted('a', partial, result, final)}"
    recipe = Recipe(loop, combine, finish, _identity(name, partial), partial)
    output = ("z", result if out is None else out)
    return reduce_into(
        backend, recipe, {"x": array}, axis if array.ndim else None, keepdims, output
    )
