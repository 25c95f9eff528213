// One query for each head, against its cache of keys and values.
#include "reductions.cuh"

extern "C" __global__ void attention_decode(const float *queries, const float *keys, const float *values, float *out, int length) {
    __shared__ float query[64], scores[1024], halves[128];
    int t = threadIdx.x, head = blockIdx.x;
    keys += head * length * 64, values += head * length * 64;
    if (t < 64)
        query[t] = queries[head * 64 + t] * 0.125f;
    __syncthreads();
    float most = -INFINITY, sum = 0, mixed = 0;
    for (int i = t; i < length; i += 128) {
        float score = 0;
        for (int d = 0; d < 64; d++)
            score += query[d] * keys[i * 64 + d];
        most = fmaxf(most, scores[i] = score);
    }
    most = block_max(most);
    for (int i = t; i < length; i += 128)
        sum += scores[i] = __expf(scores[i] - most);
    sum = block_sum(sum);
    __syncthreads();
    for (int i = t / 64; i < length; i += 2)
        mixed += scores[i] * values[i * 64 + t % 64];
    halves[t] = mixed;
    __syncthreads();
    if (t < 64)
        out[head * 64 + t] = (halves[t] + halves[t + 64]) / sum;
}
