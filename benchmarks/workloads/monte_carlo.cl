// The twin of monte_carlo.cu.
__kernel void monte_carlo(__global int *hits, int rounds)
{
    int i = (int)get_group_id(0) * (int)get_local_size(0) + (int)get_local_id(0);
    unsigned long state = i * 0x9E3779B97F4A7C15ul;
    int count = 0;
    for (int round = 0; round < rounds; round++) {
        state = state * 6364136223846793005ul + 1442695040888963407ul;
        float x = (int)(state >> 53), y = (int)(state >> 42 & 2047);
        count += x * x + y * y < 2048.0f * 2048.0f;
    }
    hits[i] = count;
}
