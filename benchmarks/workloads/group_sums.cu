// Adds each value to one of a few totals, with contended global atomics.
extern "C" __global__ void group_sums(const int *groups, const int *values, int *totals, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(&totals[groups[i]], values[i]);
}
