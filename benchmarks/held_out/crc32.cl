// A checksum for each message, by a table in shared memory. The messages are interleaved.
kernel void crc32(global const unsigned *data, global const unsigned *given, global unsigned *sums, int count, int words) {
    local unsigned table[256];
    int t = (int)get_local_id(0), message = (int)get_global_id(0);
    table[t] = given[t];
    barrier(CLK_LOCAL_MEM_FENCE);
    unsigned crc = ~0u;
    for (int i = 0; i < words; i++) {
        crc ^= data[i * count + message];
#pragma unroll
        for (int byte = 0; byte < 4; byte++)
            crc = table[crc & 255] ^ crc >> 8;
    }
    sums[message] = ~crc;
}
