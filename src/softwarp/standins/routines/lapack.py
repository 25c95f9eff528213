"""Steps that cuBLAS's batches and cuSOLVER share."""

from array import array

from softwarp.abi.routines import Convention
from softwarp.standins.routines.elements import INT32, Element
from softwarp.standins.routines.functions import HELPERS, LAPACKE
from softwarp.standins.routines.matrices import Algebra, Matrix
from softwarp.standins.routines.routine import Ref

WHOLE = ord("A")  # of a matrix, and not one triangle
_COLUMN_MAJOR = 102


def lapack(r: Algebra, name: str, *args: int, info: Ref = 0) -> None:
    """LAPACKE finds its own workspace. A `?` stands for the type's letter."""
    function, info = LAPACKE[name.replace("?", r.t.letter)], info or r.scratch(4)
    r.call(function, _COLUMN_MAJOR, *args, convention=Convention.GIVES_INT, result=info)
    r.call(HELPERS["require_lapack"], info, convention=Convention.GIVES_REASON)


def infos(r: Algebra, address: int) -> Ref:
    """One for each item of the batch. A program that does not want them passes a null pointer."""
    return r.vector(address, 1, writes=True, stride=1, t=INT32) if address else r.scratch(4)


def checked_pivots(
    r: Algebra, address: int, n: int, t: Element = INT32, *, are_signed: bool = False
) -> Ref:
    narrow = r.converted(Matrix(r.vector(address, n, stride=n, t=t), t, n, 1, n), INT32).at
    r.call(
        HELPERS["require_pivots"], narrow, n, 1, n, are_signed, convention=Convention.GIVES_REASON
    )
    return narrow


def pivots_or_none(r: Algebra, address: int, n: int, t: Element = INT32) -> Ref:
    """Factors without pivots have each row as its own."""
    return (
        checked_pivots(r, address, n, t)
        if address
        else r.constant(array("i", range(1, n + 1)).tobytes())
    )


def factor_lu(r: Algebra, a: Matrix, pivots: int, info: Ref, t: Element = INT32) -> None:
    if not pivots:
        function = HELPERS[f"{r.t.letter}factor_unpivoted"]
        r.call(
            function, a.rows, a.columns, a.at, a.ld, convention=Convention.GIVES_INT, result=info
        )
        return
    count = min(a.rows, a.columns)
    given = Matrix(r.vector(pivots, count, writes=True, stride=count, t=t), t, count, 1, count)
    found = r.temporary(INT32, count, 1)
    lapack(r, "?getrf", a.rows, a.columns, a.at, a.ld, found.at, info=info)
    r.convert(given, found)
