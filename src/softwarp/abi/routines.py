"""A routine is a library's call as work on the device: native functions, on checked memory.

Its words are a `Routine`, each `Operand`, each `Step` with its arguments, and then its constants.
An argument with a number in the bits from AREA_AT on is an offset into that area.
"""

from enum import IntEnum, auto

from softwarp.abi.records import Record, record

AREA_AT = 48
CONSTANTS, SCRATCH, FIRST_OPERAND = 1, 2, 3  # the areas
MOST_AREAS = 1 << 15
MOST_STEP_ARGUMENTS = 20


@record
class Routine(Record):
    """The core sets the last four if it fails."""

    name: int  # a C string
    batch: int  # how often the steps run
    scratch_size: int
    operands: int
    steps: int
    constants_at: int
    may_wait: int  # for other work, so that it needs a thread of its own
    reason: int  # a C string, or 0 if an operand was at fault
    bad_address: int
    bad_size: int
    was_write: int


@record
class Operand(Record):
    """Rows of device memory, for each item of the batch."""

    address: int
    stride: int  # in bytes, from one item to the next
    width: int
    height: int
    pitch: int
    alignment: int
    is_written: int
    is_listed: int  # `address` is that of a table with each item's


class Convention(IntEnum):
    """How a step's function is called, and what it returns."""

    PLAIN = 0
    GIVES_INT = auto()
    GIVES_REASON = auto()  # why the routine fails, or NULL
    # Fortran takes each number by its address.
    FORTRAN = auto()
    FORTRAN_INT = auto()
    FORTRAN_FLOAT = auto()
    FORTRAN_DOUBLE = auto()


@record
class Step(Record):
    function: int
    convention: int
    result: int  # where that goes, as an argument
    arguments: int


class DataType(IntEnum):
    """CUDA's numbers for real and complex types."""

    R_32F, R_64F, R_16F, R_8I, C_32F, C_64F, C_16F, C_8I, R_8U, C_8U = range(10)
    R_32I, C_32I, R_32U, C_32U, R_16BF, C_16BF = range(10, 16)
    R_64I, R_64U, R_8F_E4M3, R_8F_E5M2 = 24, 26, 28, 29


class Precision(IntEnum):
    """To which a product rounds the floats that it is given."""

    FULL = 0
    TF32 = auto()
    HALF = auto()
    BFLOAT = auto()
