// Adds each token's gradient to its row of the table, with float atomics.
extern "C" __global__ void embedding_grad(const float *gradients, const int *tokens, float *table, int count, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        atomicAdd(&table[tokens[i / width] * width + i % width], gradients[i]);
}
