/* softwarp's cuBLASLt. It declares only what softwarp supports. */
#pragma once

#include "cublas_api.h"

typedef struct cublasLtContext *cublasLtHandle_t;
typedef struct { uint64_t data[8]; } cublasLtMatmulAlgo_t;
typedef struct { uint64_t data[14]; } cublasLtMatrixLayoutOpaque_t, *cublasLtMatrixLayout_t;
typedef struct { uint64_t data[32]; } cublasLtMatmulDescOpaque_t, *cublasLtMatmulDesc_t;
typedef struct { uint64_t data[8]; } cublasLtMatrixTransformDescOpaque_t, *cublasLtMatrixTransformDesc_t;
typedef struct { uint64_t data[12]; } cublasLtMatmulPreferenceOpaque_t, *cublasLtMatmulPreference_t;
typedef struct {
    cublasLtMatmulAlgo_t algo;
    size_t workspaceSize;
    cublasStatus_t state;
    float wavesCount;
    int reserved[4];
} cublasLtMatmulHeuristicResult_t;

#pragma enumerations
#pragma functions cublasStatus_t

#define cublasLtMatrixLayoutInit(place, ...) cublasLtMatrixLayoutInit_internal(place, sizeof(cublasLtMatrixLayoutOpaque_t), __VA_ARGS__)
#define cublasLtMatmulDescInit(place, ...) cublasLtMatmulDescInit_internal(place, sizeof(cublasLtMatmulDescOpaque_t), __VA_ARGS__)
#define cublasLtMatrixTransformDescInit(place, scale) cublasLtMatrixTransformDescInit_internal(place, sizeof(cublasLtMatrixTransformDescOpaque_t), scale)
#define cublasLtMatmulPreferenceInit(place) cublasLtMatmulPreferenceInit_internal(place, sizeof(cublasLtMatmulPreferenceOpaque_t))
