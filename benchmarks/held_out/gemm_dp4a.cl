// A tiled product of bytes, four to a word.
int dot4(int a, int b, int sum) {
    return sum + (a << 24 >> 24) * (b << 24 >> 24) + (a << 16 >> 24) * (b << 16 >> 24) + (a << 8 >> 24) * (b << 8 >> 24) + (a >> 24) * (b >> 24);
}

kernel void gemm_dp4a(global const int *a, global const int *b, global float *c, int n, int words, float scale) {
    local int a_tile[16][16], b_tile[16][16];
    int x = (int)get_local_id(0), y = (int)get_local_id(1), row = (int)get_global_id(1), column = (int)get_global_id(0);
    int sum = 0;
    for (int first = 0; first < words; first += 16) {
        a_tile[y][x] = a[row * words + first + x];
        b_tile[y][x] = b[(first + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < 16; k++)
            sum = dot4(a_tile[y][k], b_tile[k][x], sum);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum * scale;
}
