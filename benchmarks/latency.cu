// With no argument, a small program. With one, it measures how memory grows with calls.
#include <cstdio>
#include <unistd.h>

__global__ void mark(int *flag) { *flag = 1; }

static long resident_kib() {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (fscanf(file, "%*d %ld", &pages) != 1)
        pages = 0;
    fclose(file);
    return pages * sysconf(_SC_PAGESIZE) / 1024;
}

static bool round_trip(size_t size) {
    int *flag, marked = 0;
    cudaMalloc(&flag, size);
    mark<<<1, 1>>>(flag);
    cudaMemcpy(&marked, flag, sizeof marked, cudaMemcpyDeviceToHost);
    return cudaFree(flag) == cudaSuccess && marked;
}

int main(int count, char **) {
    if (count == 1)
        return !round_trip(4);

    for (int round = 1; round <= 100000; round++) {
        if (!round_trip(256 << round % 12))
            return 1;
        if (round == 1000 || round == 100000)
            printf("resident after %d rounds of allocate, launch and free: %ld KiB\n", round, resident_kib());
    }
}
