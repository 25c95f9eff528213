// A checksum for each message, by a table in shared memory. The messages are interleaved.
extern "C" __global__ void crc32(const unsigned *data, const unsigned *given, unsigned *sums, int count, int words) {
    __shared__ unsigned table[256];
    int t = threadIdx.x, message = blockIdx.x * 256 + t;
    table[t] = given[t];
    __syncthreads();
    unsigned crc = ~0u;
    for (int i = 0; i < words; i++) {
        crc ^= data[i * count + message];
#pragma unroll
        for (int byte = 0; byte < 4; byte++)
            crc = table[crc & 255] ^ crc >> 8;
    }
    sums[message] = ~crc;
}
