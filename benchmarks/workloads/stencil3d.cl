// The twin of stencil3d.cu.
__kernel void stencil3d(__global const float *in, __global float *out, int n)
{
    int x = (int)get_group_id(0) * (int)get_local_size(0) + (int)get_local_id(0);
    int y = (int)get_group_id(1) * (int)get_local_size(1) + (int)get_local_id(1);
    int z = (int)get_group_id(2) * (int)get_local_size(2) + (int)get_local_id(2);
    if (x >= n || y >= n || z >= n)
        return;
    int i = (z * n + y) * n + x;
    float sum = in[x == 0 ? i : i - 1] + in[x == n - 1 ? i : i + 1];
    sum += in[y == 0 ? i : i - n] + in[y == n - 1 ? i : i + n];
    sum += in[z == 0 ? i : i - n * n] + in[z == n - 1 ? i : i + n * n];
    out[i] = 0.4f * in[i] + 0.1f * sum;
}
