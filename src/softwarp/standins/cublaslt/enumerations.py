"""The enumerations of cuBLASLt."""

from softwarp.standins.bridge.headers import Enumeration


class Order(Enumeration, name="cublasLtOrder_t", prefix="CUBLASLT_ORDER_"):
    COL, ROW, COL32, COL4_4R2_8C, COL32_2R_4R4 = range(5)


class BatchMode(Enumeration, name="cublasLtBatchMode_t", prefix="CUBLASLT_BATCH_MODE_"):
    STRIDED, POINTER_ARRAY = range(2)


class PointerMode(Enumeration, name="cublasLtPointerMode_t", prefix="CUBLASLT_POINTER_MODE_"):
    HOST, DEVICE, DEVICE_VECTOR = range(3)
    ALPHA_DEVICE_VECTOR_BETA_ZERO, ALPHA_DEVICE_VECTOR_BETA_HOST = 3, 4


class ScaleMode(
    Enumeration, name="cublasLtMatmulMatrixScale_t", prefix="CUBLASLT_MATMUL_MATRIX_SCALE_"
):
    SCALAR_32F, VEC16_UE4M3, VEC32_UE8M0, OUTER_VEC_32F, VEC128_32F, BLK128x128_32F = range(6)


class ReductionScheme(
    Enumeration, name="cublasLtReductionScheme_t", prefix="CUBLASLT_REDUCTION_SCHEME_"
):
    NONE, INPLACE, COMPUTE_TYPE, OUTPUT_TYPE, MASK = 0, 1, 2, 4, 7


class Epilogue(Enumeration, name="cublasLtEpilogue_t", prefix="CUBLASLT_EPILOGUE_"):
    """Their names say what they are made of."""

    DEFAULT, BIAS, BGRADA, BGRADB = 1, 4, 256, 512
    RELU, RELU_BIAS, RELU_AUX, RELU_AUX_BIAS, DRELU, DRELU_BGRAD = 2, 6, 130, 134, 136, 152
    GELU, GELU_BIAS, GELU_AUX, GELU_AUX_BIAS, DGELU, DGELU_BGRAD = 32, 36, 160, 164, 192, 208


class LayoutAttribute(
    Enumeration, name="cublasLtMatrixLayoutAttribute_t", prefix="CUBLASLT_MATRIX_LAYOUT_"
):
    TYPE, ORDER, ROWS, COLS, LD, BATCH_COUNT, STRIDED_BATCH_OFFSET = range(7)
    PLANE_OFFSET, BATCH_MODE = 7, 8


class ProductAttribute(
    Enumeration, name="cublasLtMatmulDescAttributes_t", prefix="CUBLASLT_MATMUL_DESC_"
):
    COMPUTE_TYPE, SCALE_TYPE, POINTER_MODE, TRANSA, TRANSB, TRANSC, FILL_MODE, EPILOGUE = range(8)
    BIAS_POINTER, BIAS_BATCH_STRIDE, EPILOGUE_AUX_POINTER, EPILOGUE_AUX_LD = 8, 10, 11, 12
    EPILOGUE_AUX_BATCH_STRIDE, ALPHA_VECTOR_BATCH_STRIDE, SM_COUNT_TARGET = 13, 14, 15
    A_SCALE_POINTER, B_SCALE_POINTER, C_SCALE_POINTER, D_SCALE_POINTER = range(17, 21)
    AMAX_D_POINTER, EPILOGUE_AUX_DATA_TYPE, EPILOGUE_AUX_SCALE_POINTER = 21, 22, 23
    EPILOGUE_AUX_AMAX_POINTER, FAST_ACCUM, BIAS_DATA_TYPE = 24, 25, 26
    A_SCALE_MODE, B_SCALE_MODE, C_SCALE_MODE, D_SCALE_MODE, EPILOGUE_AUX_SCALE_MODE = range(31, 36)


class TransformAttribute(
    Enumeration,
    name="cublasLtMatrixTransformDescAttributes_t",
    prefix="CUBLASLT_MATRIX_TRANSFORM_DESC_",
):
    SCALE_TYPE, POINTER_MODE, TRANSA, TRANSB = range(4)


class PreferenceAttribute(
    Enumeration, name="cublasLtMatmulPreferenceAttributes_t", prefix="CUBLASLT_MATMUL_PREF_"
):
    SEARCH_MODE, MAX_WORKSPACE_BYTES, REDUCTION_SCHEME_MASK = 0, 1, 3
    MIN_ALIGNMENT_A_BYTES, MIN_ALIGNMENT_B_BYTES, MIN_ALIGNMENT_C_BYTES = 5, 6, 7
    MIN_ALIGNMENT_D_BYTES, MAX_WAVES_COUNT, IMPL_MASK = 8, 9, 12


class AlgorithmAttribute(
    Enumeration, name="cublasLtMatmulAlgoConfigAttributes_t", prefix="CUBLASLT_ALGO_CONFIG_"
):
    ID, TILE_ID, SPLITK_NUM, REDUCTION_SCHEME, CTA_SWIZZLING, CUSTOM_OPTION, STAGES_ID = range(7)
    INNER_SHAPE_ID, CLUSTER_SHAPE_ID = 7, 8
