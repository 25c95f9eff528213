// The twin of softmax.cu.
__kernel void softmax(__global const float *in, __global float *out, int columns)
{
    __local float partial[128];
    int tid = (int)get_local_id(0);
    in += get_group_id(0) * columns;
    out += get_group_id(0) * columns;

    float most = -INFINITY;
    for (int j = tid; j < columns; j += (int)get_local_size(0))
        most = fmax(most, in[j]);
    partial[tid] = most;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = (int)get_local_size(0) / 2; step > 0; step /= 2) {
        if (tid < step)
            partial[tid] = fmax(partial[tid], partial[tid + step]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    most = partial[0];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int j = tid; j < columns; j += (int)get_local_size(0))
        sum += out[j] = exp(in[j] - most);
    partial[tid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = (int)get_local_size(0) / 2; step > 0; step /= 2) {
        if (tid < step)
            partial[tid] += partial[tid + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float scale = 1.0f / partial[0];
    for (int j = tid; j < columns; j += (int)get_local_size(0))
        out[j] *= scale;
}
