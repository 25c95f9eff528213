"""NumPy decides what is wrong with a shape, a type or an index. Its errors become ours as well."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from softwarp.errors import ArrayError, ArrayIndexError, ArrayTypeError, Error


class _AxisError(ArrayError, np.exceptions.AxisError):
    pass


class _OverflowError(ArrayError, OverflowError):
    pass


_OURS: dict[type[Exception], type[Error]] = {
    np.exceptions.AxisError: _AxisError,
    IndexError: ArrayIndexError,
    TypeError: ArrayTypeError,
    OverflowError: _OverflowError,
    ValueError: ArrayError,
}


@contextmanager
def asking_numpy() -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except tuple(_OURS) as error:
        ours = next(ours for theirs, ours in _OURS.items() if isinstance(error, theirs))
        raise ours(str(error)) from None
