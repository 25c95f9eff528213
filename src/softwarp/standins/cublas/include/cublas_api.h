/* softwarp's cuBLAS. It declares only what softwarp supports. */
#ifndef CUBLAS_API_H_
#define CUBLAS_API_H_

#include <cuComplex.h>
#include <cuda_runtime_api.h>
#include <library_types.h>
#include <stdint.h>

#if __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
#endif
#if defined(__cplusplus) && __has_include(<cuda_bf16.h>)
#include <cuda_bf16.h>
#else
typedef struct __nv_bfloat16 __nv_bfloat16;
#endif
#if !defined(__cplusplus) || !__has_include(<cuda_fp16.h>)
typedef struct __half __half;
#endif

#define CUBLAS_VER_MAJOR 13
#define CUBLAS_VER_MINOR 1
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 130100
#define CUBLASWINAPI

typedef struct cublasContext *cublasHandle_t;
typedef struct cublasXtContext *cublasXtHandle_t;
typedef cudaDataType cublasDataType_t;

#pragma enumerations
#pragma functions cublasStatus_t

#ifdef __cplusplus
/* Before CUDA 11 the type of the sums was a data type, which the library still understands. */
#define __SOFTWARP_WITH_DATA_TYPE(name, ...)                                                       \
    static inline cublasStatus_t name(__VA_ARGS__, cudaDataType compute, cublasGemmAlgo_t algorithm)
#define __SOFTWARP_SHAPE cublasHandle_t h, cublasOperation_t ta, cublasOperation_t tb, int m, int n, int k, const void *alpha
__SOFTWARP_WITH_DATA_TYPE(cublasGemmEx, __SOFTWARP_SHAPE, const void *a, cudaDataType at, int lda, const void *b, cudaDataType bt,
                          int ldb, const void *beta, void *c, cudaDataType ct, int ldc) {
    return cublasGemmEx(h, ta, tb, m, n, k, alpha, a, at, lda, b, bt, ldb, beta, c, ct, ldc, (cublasComputeType_t)compute, algorithm);
}
__SOFTWARP_WITH_DATA_TYPE(cublasGemmBatchedEx, __SOFTWARP_SHAPE, const void *const *a, cudaDataType at, int lda, const void *const *b,
                          cudaDataType bt, int ldb, const void *beta, void *const *c, cudaDataType ct, int ldc, int batch) {
    return cublasGemmBatchedEx(h, ta, tb, m, n, k, alpha, a, at, lda, b, bt, ldb, beta, c, ct, ldc, batch, (cublasComputeType_t)compute, algorithm);
}
__SOFTWARP_WITH_DATA_TYPE(cublasGemmStridedBatchedEx, __SOFTWARP_SHAPE, const void *a, cudaDataType at, int lda, long long as,
                          const void *b, cudaDataType bt, int ldb, long long bs, const void *beta, void *c, cudaDataType ct, int ldc,
                          long long cs, int batch) {
    return cublasGemmStridedBatchedEx(h, ta, tb, m, n, k, alpha, a, at, lda, as, b, bt, ldb, bs, beta, c, ct, ldc, cs, batch,
                                      (cublasComputeType_t)compute, algorithm);
}
#endif
#endif
