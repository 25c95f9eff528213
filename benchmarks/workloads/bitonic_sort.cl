// The twin of bitonic_sort.cu.
#define BLOCK 256

__kernel void bitonic_sort(__global const int *in, __global int *out)
{
    __local int keys[BLOCK];
    int tid = (int)get_local_id(0);
    int i = (int)get_group_id(0) * (int)get_local_size(0) + (int)get_local_id(0);
    keys[tid] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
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
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    out[i] = keys[tid];
}
