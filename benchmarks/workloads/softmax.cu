// The softmax of each row, by one block and two reductions in shared memory.
extern "C" __global__ void softmax(const float *in, float *out, int columns)
{
    __shared__ float partial[128];
    int tid = threadIdx.x;
    in += (size_t)blockIdx.x * columns;
    out += (size_t)blockIdx.x * columns;

    float most = -INFINITY;
    for (int j = tid; j < columns; j += blockDim.x)
        most = fmaxf(most, in[j]);
    partial[tid] = most;
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step /= 2) {
        if (tid < step)
            partial[tid] = fmaxf(partial[tid], partial[tid + step]);
        __syncthreads();
    }
    most = partial[0];
    __syncthreads();

    float sum = 0.0f;
    for (int j = tid; j < columns; j += blockDim.x)
        sum += out[j] = expf(in[j] - most);
    partial[tid] = sum;
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step /= 2) {
        if (tid < step)
            partial[tid] += partial[tid + step];
        __syncthreads();
    }
    float scale = 1.0f / partial[0];
    for (int j = tid; j < columns; j += blockDim.x)
        out[j] *= scale;
}
