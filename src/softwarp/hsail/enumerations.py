"""BRIG 1.0's enumerations, but for its opcodes and types. Most members are spelt as in the text."""

from enum import IntEnum, IntFlag

MAX_OPERANDS = 6
WAVESIZE = 64


class Version(IntEnum):
    HSAIL_MAJOR, HSAIL_MINOR, BRIG_MAJOR, BRIG_MINOR = 1, 0, 1, 0


class SectionIndex(IntEnum):
    DATA, CODE, OPERAND, BEGIN_IMPLEMENTATION_DEFINED = range(4)


class Kind(IntEnum):
    NONE = 0
    (
        DIRECTIVE_ARG_BLOCK_END, DIRECTIVE_ARG_BLOCK_START, DIRECTIVE_COMMENT, DIRECTIVE_CONTROL,
        DIRECTIVE_EXTENSION, DIRECTIVE_FBARRIER, DIRECTIVE_FUNCTION, DIRECTIVE_INDIRECT_FUNCTION,
        DIRECTIVE_KERNEL, DIRECTIVE_LABEL, DIRECTIVE_LOC, DIRECTIVE_MODULE, DIRECTIVE_PRAGMA,
        DIRECTIVE_SIGNATURE, DIRECTIVE_VARIABLE, DIRECTIVE_END,
    ) = range(0x1000, 0x1010)  # fmt: skip
    (
        INST_ADDR, INST_ATOMIC, INST_BASIC, INST_BR, INST_CMP, INST_CVT, INST_IMAGE, INST_LANE,
        INST_MEM, INST_MEM_FENCE, INST_MOD, INST_QUERY_IMAGE, INST_QUERY_SAMPLER, INST_QUEUE,
        INST_SEG, INST_SEG_CVT, INST_SIGNAL, INST_SOURCE_TYPE, INST_END,
    ) = range(0x2000, 0x2013)  # fmt: skip
    (
        OPERAND_ADDRESS, OPERAND_ALIGN, OPERAND_CODE_LIST, OPERAND_CODE_REF, OPERAND_CONSTANT_BYTES,
        OPERAND_RESERVED, OPERAND_CONSTANT_IMAGE, OPERAND_CONSTANT_OPERAND_LIST,
        OPERAND_CONSTANT_SAMPLER, OPERAND_OPERAND_LIST, OPERAND_REGISTER, OPERAND_STRING,
        OPERAND_WAVESIZE, OPERAND_END,
    ) = range(0x3000, 0x300E)  # fmt: skip
    DIRECTIVE_BEGIN, INST_BEGIN, OPERAND_BEGIN = 0x1000, 0x2000, 0x3000


class Profile(IntEnum):
    BASE, FULL, UNDEF = range(3)


class MachineModel(IntEnum):
    SMALL, LARGE, UNDEF = range(3)


class Segment(IntEnum):
    NONE, FLAT, GLOBAL, READONLY, KERNARG, GROUP, PRIVATE, SPILL, ARG = range(9)
    AMD_GCN = FIRST_USER_DEFINED = 128

    @classmethod
    def _missing_(cls, value: object) -> "Segment | None":
        return cls.AMD_GCN if value == 9 else None  # AMD's older number


class Alignment(IntEnum):
    (
        NONE, ALIGN_1, ALIGN_2, ALIGN_4, ALIGN_8, ALIGN_16, ALIGN_32, ALIGN_64, ALIGN_128,
        ALIGN_256,
    ) = range(10)  # fmt: skip
    MAX = 9

    @property
    def size(self) -> int:
        """In bytes."""
        return 1 << self >> 1


class Width(IntEnum):
    _ignore_ = "power"
    NONE, WIDTH_1 = 0, 1
    for power in range(1, 32):
        vars()[f"WIDTH_{1 << power}"] = power + 1
    WAVESIZE, ALL = 33, 34


class Allocation(IntEnum):
    NONE, PROGRAM, AGENT, AUTOMATIC = range(4)


class Linkage(IntEnum):
    NONE, PROGRAM, MODULE, FUNCTION, ARG = range(5)


class RegisterKind(IntEnum):
    CONTROL, SINGLE, DOUBLE, QUAD = range(4)

    @property
    def bits(self) -> int:
        return 16 << self if self else 1


class Round(IntEnum):
    (
        NONE, FLOAT_DEFAULT, FLOAT_NEAR_EVEN, FLOAT_ZERO, FLOAT_PLUS_INFINITY, FLOAT_MINUS_INFINITY,
        INTEGER_NEAR_EVEN, INTEGER_ZERO, INTEGER_PLUS_INFINITY, INTEGER_MINUS_INFINITY,
        INTEGER_NEAR_EVEN_SAT, INTEGER_ZERO_SAT, INTEGER_PLUS_INFINITY_SAT,
        INTEGER_MINUS_INFINITY_SAT, INTEGER_SIGNALING_NEAR_EVEN, INTEGER_SIGNALING_ZERO,
        INTEGER_SIGNALING_PLUS_INFINITY, INTEGER_SIGNALING_MINUS_INFINITY,
        INTEGER_SIGNALING_NEAR_EVEN_SAT, INTEGER_SIGNALING_ZERO_SAT,
        INTEGER_SIGNALING_PLUS_INFINITY_SAT, INTEGER_SIGNALING_MINUS_INFINITY_SAT,
    ) = range(22)  # fmt: skip


class Pack(IntEnum):
    NONE, PP, PS, SP, SS, S, P, PPSAT, PSSAT, SPSAT, SSSAT, SSAT, PSAT = range(13)


class CompareOperation(IntEnum):
    (
        EQ, NE, LT, LE, GT, GE, EQU, NEU, LTU, LEU, GTU, GEU, NUM, NAN,
        SEQ, SNE, SLT, SLE, SGT, SGE, SGEU, SEQU, SNEU, SLTU, SLEU, SNUM, SNAN, SGTU,
    ) = range(28)  # fmt: skip


class AtomicOperation(IntEnum):
    (
        ADD, AND, CAS, EXCH, LD, MAX, MIN, OR, ST, SUB, WRAPDEC, WRAPINC, XOR,
        WAIT_EQ, WAIT_NE, WAIT_LT, WAIT_GTE,
        WAITTIMEOUT_EQ, WAITTIMEOUT_NE, WAITTIMEOUT_LT, WAITTIMEOUT_GTE,
    ) = range(21)  # fmt: skip


class MemoryOrder(IntEnum):
    NONE, RELAXED, SC_ACQUIRE, SC_RELEASE, SC_ACQUIRE_RELEASE = range(5)


class MemoryScope(IntEnum):
    NONE, WORKITEM, WAVEFRONT, WORKGROUP, AGENT, SYSTEM = range(6)


class MemoryFenceSegment(IntEnum):
    GLOBAL, GROUP, IMAGE = range(3)


class ImageGeometry(IntEnum):
    (
        GEOMETRY_1D, GEOMETRY_2D, GEOMETRY_3D, GEOMETRY_1DA, GEOMETRY_2DA, GEOMETRY_1DB,
        GEOMETRY_2DDEPTH, GEOMETRY_2DADEPTH,
    ) = range(8)  # fmt: skip

    @property
    def axes(self) -> int:
        return int(self.name[len("GEOMETRY_")])

    @property
    def is_array(self) -> bool:
        return "DA" in self.name

    @property
    def is_depth(self) -> bool:
        return self.name.endswith("DEPTH")


class ImageChannelOrder(IntEnum):
    (
        A, R, RX, RG, RGX, RA, RGB, RGBX, RGBA, BGRA, ARGB, ABGR, SRGB, SRGBX, SRGBA, SBGRA,
        INTENSITY, LUMINANCE, DEPTH, DEPTH_STENCIL,
    ) = range(20)  # fmt: skip


class ImageChannelType(IntEnum):
    (
        SNORM_INT8, SNORM_INT16, UNORM_INT8, UNORM_INT16, UNORM_INT24, UNORM_SHORT_555,
        UNORM_SHORT_565, UNORM_INT_101010, SIGNED_INT8, SIGNED_INT16, SIGNED_INT32, UNSIGNED_INT8,
        UNSIGNED_INT16, UNSIGNED_INT32, HALF_FLOAT, FLOAT,
    ) = range(16)  # fmt: skip


class ImageQuery(IntEnum):
    WIDTH, HEIGHT, DEPTH, ARRAY, CHANNELORDER, CHANNELTYPE, NUMMIPLEVELS = range(7)

    @classmethod
    def _missing_(cls, value: object) -> "ImageQuery | None":
        return cls.NUMMIPLEVELS if value == 128 else None  # if extensions start there


class SamplerAddressing(IntEnum):
    UNDEFINED, CLAMP_TO_EDGE, CLAMP_TO_BORDER, REPEAT, MIRRORED_REPEAT = range(5)


class SamplerCoordNormalization(IntEnum):
    UNNORMALIZED, NORMALIZED = range(2)


class SamplerFilter(IntEnum):
    NEAREST, LINEAR = range(2)


class SamplerQuery(IntEnum):
    ADDRESSING, COORD, FILTER = range(3)


class ControlDirective(IntEnum):
    (
        NONE, ENABLEBREAKEXCEPTIONS, ENABLEDETECTEXCEPTIONS, MAXDYNAMICGROUPSIZE, MAXFLATGRIDSIZE,
        MAXFLATWORKGROUPSIZE, REQUIREDDIM, REQUIREDGRIDSIZE, REQUIREDWORKGROUPSIZE,
        REQUIRENOPARTIALWORKGROUPS,
    ) = range(10)  # fmt: skip


class Exceptions(IntFlag):
    INVALID_OPERATION, DIVIDE_BY_ZERO, OVERFLOW, UNDERFLOW, INEXACT = 1, 2, 4, 8, 16
    FIRST_USER_DEFINED = 1 << 16


class AluModifier(IntFlag):
    FTZ = 1


class ExecutableModifier(IntFlag):
    DEFINITION = 1


class MemoryModifier(IntFlag):
    CONST = 1


class SegCvtModifier(IntFlag):
    NONULL = 1


class VariableModifier(IntFlag):
    DEFINITION, CONST = 1, 2
