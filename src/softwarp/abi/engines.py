"""The contract between kernels and the *engines*, which copy and multiply on their behalf."""

from enum import IntEnum, auto

# An mbarrier is a word: its pending count, its expected count, its phase, and its count of bytes.
MBARRIER_COUNT_BITS, MBARRIER_PHASE_AT, MBARRIER_BYTES_AT = 20, 40, 41
TENSOR_MAP_SIZE, MOST_DIMENSIONS = 128, 5


class MapField(IntEnum):
    """The offsets in a tensor map. Libraries clear a bit of byte 10, so that holds nothing."""

    ADDRESS = 0
    LAST_DIMENSION = 8
    TYPE = 9
    INTERLEAVE = 11
    SWIZZLE = 12
    ATOMICITY = 13
    FILLS_NAN = 14
    IS_IM2COL = 15
    STRIDES = 16  # in bytes, of all dimensions but the first
    LAST_INDICES = 48
    BOX = 68
    STEPS = 88
    LOWER_CORNER = 108
    UPPER_CORNER = 114
    PIXELS = 120


class Stored(IntEnum):
    """The types of a tensor's elements, as `tensormap.replace` numbers them."""

    U8, U16, U32, S32, U64, S64, F16, F32, F32_FTZ, F64, BF16, TF32, TF32_FTZ = range(13)
    B4, B4_PADDED, B6_PADDED = range(13, 16)


class Combining(IntEnum):
    NONE, ADD, MIN, MAX, INC, DEC, AND, OR, XOR = range(9)


class Route(IntEnum):
    TO_SHARED, TO_GLOBAL, WITHIN_CLUSTER = range(3)


class Walk(IntEnum):
    LINE, TILE, FOUR_ROWS, IM2COL = range(4)


class Bulk(IntEnum):
    """The operands of `Service.COPY_IN_BULK`, each of 64 bits."""

    WARP = 0
    ROUTE = auto()
    WALK = auto()
    REDUCTION = auto()
    TYPE = auto()  # of a line's elements
    SIZE = auto()  # of a line, or a tensor's dimensions
    SHARED = auto()  # within a cluster, the target
    OTHER = auto()  # the other side, or its tensor map
    BARRIER = auto()
    BLOCKS = auto()  # a bit for each rank of a multicast, or -1
    IS_PAIRED = auto()  # the barrier may be in the other block of a pair
    BYTE_MASK = auto()
    COORDINATES = auto()
    OFFSETS = 17  # after five of those
    LAST_OFFSET = 19


class Factor(IntEnum):
    """The types of matrices' elements."""

    F32, S32, F16, BF16, TF32, E4M3, E5M2, E2M3, E3M2, E2M1, PACKED_E2M1, S8, U8, B1 = range(14)


class Dot(IntEnum):
    """The operands of `Service.SUM_PRODUCTS`. Each lane's pairs of factors follow, as f32s."""

    LEFT_TYPE = 0
    RIGHT_TYPE = auto()
    SUM_TYPE = auto()
    IS_SCALED = auto()
    ADDEND = auto()
    FACTORS = auto()


class Wgmma(IntEnum):
    """The operands of `Service.MULTIPLY_IN_WARPGROUP`. All but the descriptors have 32 bits."""

    WARP = 0
    A_DESCRIPTOR = auto()
    B_DESCRIPTOR = auto()
    A_TYPE = auto()
    B_TYPE = auto()
    D_TYPE = auto()
    COLUMNS = auto()
    FLAGS = auto()
    ACCUMULATES = auto()
    METADATA = auto()
    A_REGISTERS = auto()
    D_REGISTERS = 14  # after four of those


class WgmmaFlag(IntEnum):
    """The numbers of their bits."""

    A_IN_REGISTERS, NEGATES, TRANSPOSES_A, TRANSPOSES_B, SATURATES, SPARSE, SELECTOR = range(7)


class Product(IntEnum):
    """The operands of `Service.MULTIPLY_IN_TENSOR_MEMORY`, each of 64 bits."""

    KIND = 0
    BLOCKS = auto()  # 1, or 2 for a pair
    D = auto()
    A = auto()
    A_IS_DESCRIBED = auto()  # or else it is in tensor memory
    B = auto()
    INSTRUCTION = auto()
    ACCUMULATES = auto()
    D_SHIFT = auto()
    SCALES = auto()  # for each row, or 0
    A_SCALES = auto()
    B_SCALES = auto()
    DISABLED_LANES = auto()  # 32 in each of eight
    LAST_DISABLED_LANES = 19


class ProductKind(IntEnum):
    F16, TF32, F8F6F4, I8, MXF8F6F4, MXF4, MXF4NVF4 = range(7)


class Exchange(IntEnum):
    """The operands of loads and stores of tensor memory, each of 32 bits. The values follow."""

    WARP = 0
    ADDRESS = auto()
    SHAPE = auto()
    REGISTERS = auto()
    PACKS = auto()
    SPLIT = auto()
    VALUES = auto()


class Shape(IntEnum):
    """Lanes by bits."""

    OF_32X32B, OF_16X64B, OF_16X128B, OF_16X256B, OF_16X32BX2 = range(5)
    OF_128X256B, OF_128X128B, OF_32X128B, OF_64X128B_02_13, OF_64X128B_01_23 = range(5, 10)
