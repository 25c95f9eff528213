// For the host, NVIDIA's header declares two of the built-in variables again, with nvcc's types.
#if defined(__CUDA__) && !defined(__CUDA_ARCH__)
#define blockDim __softwarp_unused_blockDim
#define threadIdx __softwarp_unused_threadIdx
#endif
#include_next <curand_kernel.h>
#undef blockDim
#undef threadIdx
