// Each block moves its positive values to the front of its part, in order.
extern "C" __global__ void compact_ballot(const float *x, float *kept, int *counts, int each) {
    __shared__ int of_warps[8];
    int t = threadIdx.x, first = blockIdx.x * each, total = 0;
    for (int i = t; i < each; i += 256) {
        float value = x[first + i];
        unsigned votes = __ballot_sync(~0u, value > 0);
        if (t % 32 == 0)
            of_warps[t / 32] = __popc(votes);
        __syncthreads();
        int place = total + __popc(votes & ((1u << t % 32) - 1));
        for (int warp = 0; warp < 8; warp++)
            place += warp < t / 32 ? of_warps[warp] : 0, total += of_warps[warp];
        if (value > 0)
            kept[first + place] = value;
        __syncthreads();
    }
    if (t == 0)
        counts[blockIdx.x] = total;
}
