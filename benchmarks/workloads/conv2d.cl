// The twin of conv2d.cu.
__kernel void conv2d(__global const float *in, __global const float *weights, __global float *out, long n, long channels)
{
    long x = (int)get_group_id(0) * (int)get_local_size(0) + (int)get_local_id(0);
    long y = (int)get_group_id(1) * (int)get_local_size(1) + (int)get_local_id(1);
    long filter = (int)get_group_id(2);
    if (x >= n || y >= n)
        return;
    float sum = 0.0f;
    for (long c = 0; c < channels; c++)
        for (int dy = 0; dy < 3; dy++)
            for (int dx = 0; dx < 3; dx++)
                sum += in[(c * (n + 2) + y + dy) * (n + 2) + x + dx] *
                       weights[(filter * channels + c) * 9 + dy * 3 + dx];
    out[(filter * n + y) * n + x] = fmax(sum, 0.0f);
}
