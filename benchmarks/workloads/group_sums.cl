// The twin of group_sums.cu.
__kernel void group_sums(__global const int *groups, __global const int *values, __global int *totals, int n)
{
    int i = (int)get_group_id(0) * (int)get_local_size(0) + (int)get_local_id(0);
    if (i < n)
        atomic_add(&totals[groups[i]], values[i]);
}
