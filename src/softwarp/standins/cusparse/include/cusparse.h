/* softwarp has no sparse algebra. This is only what programs for dense solvers take from cuSPARSE. */
#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

typedef struct cusparseContext *cusparseHandle_t;
typedef struct cusparseMatDescr *cusparseMatDescr_t;

#pragma enumerations
#pragma functions cusparseStatus_t
