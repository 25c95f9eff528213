// The twin of covariance_f64.cu.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void covariance_f64(__global const double *data, __global double *out, int rows, int n)
{
    int j = (int)get_group_id(0) * (int)get_local_size(0) + (int)get_local_id(0);
    int i = (int)get_group_id(1) * (int)get_local_size(1) + (int)get_local_id(1);
    if (i < n && j < n) {
        out[i * n + j] = 0;
        for (int k = 0; k < rows; k++)
            out[i * n + j] += data[k * n + i] * data[k * n + j];
    }
}
