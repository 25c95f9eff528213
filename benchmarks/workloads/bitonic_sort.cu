// Each block sorts 256 keys in shared memory.
#define BLOCK 256

extern "C" __global__ void bitonic_sort(const int *in, int *out)
{
    __shared__ int keys[BLOCK];
    int tid = threadIdx.x;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    keys[tid] = in[i];
    __syncthreads();
    for (int size = 2; size <= BLOCK; size *= 2) {
        for (int step = size / 2; step > 0; step /= 2) {
            int partner = tid ^ step;
            if (partner > tid) {
                int a = keys[tid], b = keys[partner];
                if ((a > b) == ((tid & size) == 0)) {
                    keys[tid] = b;
                    keys[partner] = a;
                }
            }
            __syncthreads();
        }
    }
    out[i] = keys[tid];
}
