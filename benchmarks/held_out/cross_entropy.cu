// A block for each row of logits. It gives the loss and its gradient.
#include "reductions.cuh"

extern "C" __global__ void cross_entropy(const float *logits, const int *labels, float *losses, float *gradients, int classes) {
    const float *row = logits + (size_t)blockIdx.x * classes;
    float most = -INFINITY, sum = 0;
    for (int c = threadIdx.x; c < classes; c += blockDim.x)
        most = fmaxf(most, row[c]);
    most = block_max(most);
    for (int c = threadIdx.x; c < classes; c += blockDim.x)
        sum += expf(row[c] - most);
    float shift = most + logf(block_sum(sum));
    int label = labels[blockIdx.x];
    if (threadIdx.x == 0)
        losses[blockIdx.x] = shift - row[label];
    for (int c = threadIdx.x; c < classes; c += blockDim.x)
        gradients[(size_t)blockIdx.x * classes + c] = expf(row[c] - shift) - (c == label);
}
