/* The compiler puts this before every kernel in plain C. The C library is in ../c. */
#ifdef __SOFTWARP_WRAPPER
#error "do not include softwarp's wrapper: the compiler puts it before every source"
#endif
#define __SOFTWARP_WRAPPER
#pragma clang system_header

#ifdef __SOFTWARP_GCN3
#include "gcn3/indices.h"
#else
#include "ptx/indices.h"
#endif

struct __softwarp_index { unsigned x, y, z; };
#define __SOFTWARP_INDEX(name) ((const struct __softwarp_index){__SOFTWARP_##name(x), __SOFTWARP_##name(y), __SOFTWARP_##name(z)})
#define threadIdx __SOFTWARP_INDEX(threadIdx)
#define blockIdx __SOFTWARP_INDEX(blockIdx)
#define blockDim __SOFTWARP_INDEX(blockDim)
#define gridDim __SOFTWARP_INDEX(gridDim)
#ifdef __SOFTWARP_GCN3
#define __syncthreads() __SOFTWARP_BARRIER(__builtin_amdgcn_s_barrier, "workgroup")
#else
#define __nvptx__ 1
#endif
