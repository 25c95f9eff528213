// The compiler puts this before every CUDA source. What depends on the GPU is in ptx/ and gcn3/.
#if defined(__SOFTWARP_WRAPPER) || !defined(__CUDA__)
#error "do not include softwarp's wrapper: the compiler puts it before every .cu file. Include <cuda_runtime.h>, or nothing"
#else
#define __SOFTWARP_WRAPPER
#pragma clang system_header

// Builds often define these, which nvcc's own preamble does not use and ours does.
#pragma push_macro("N")
#pragma push_macro("T")
#undef N
#undef T

#define __CUDACC__ 1
#include "attributes.h"
#include "library.h"
#include "math.h"
#include "runtime.h"
#include "variables.h"
#include "atomics.h"
#include "bits.h"
#include "hints.h"

#ifdef __SOFTWARP_GCN3
#include "gcn3/arithmetic.h"
#include "gcn3/system.h"
#include "gcn3/wave.h"
#else
#include "ptx/arithmetic.h"
#include "ptx/block_atomics.h"
#include "ptx/memory.h"
#include "ptx/system.h"
#include "ptx/warp.h"
#include "ptx/old_warp.h"
#ifdef __SOFTWARP_NVIDIA_HEADERS
#include "ptx/clusters.h"
#include "ptx/images.h"
#endif
#endif
#include "approximations.h"

#pragma pop_macro("N")
#pragma pop_macro("T")
#endif
