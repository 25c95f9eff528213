// A block for each token, whose gates and values lie side by side as halves.
#include <cuda_fp16.h>

extern "C" __global__ void swiglu_half2(const __half2 *both, __half2 *y, int pairs) {
    const __half2 *gates = both + (size_t)blockIdx.x * 2 * pairs;
    for (int i = threadIdx.x; i < pairs; i += blockDim.x) {
        float2 gate = __half22float2(gates[i]), value = __half22float2(gates[pairs + i]);
        y[(size_t)blockIdx.x * pairs + i] =
            __floats2half2_rn(gate.x / (1 + __expf(-gate.x)) * value.x, gate.y / (1 + __expf(-gate.y)) * value.y);
    }
}
