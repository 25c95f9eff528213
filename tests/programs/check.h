// A program is a list of cases, and runs the one that its argument names.
// The expected codes and behaviour are those of NVIDIA's API reference.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <unistd.h>
#include <vector>

#define EQUAL(found, expected)                                                                     \
    do {                                                                                           \
        double found_ = (double)(found), expected_ = (double)(expected);                           \
        if (found_ != expected_) {                                                                 \
            printf("line %d: %s is %g, not %g\n", __LINE__, #found, found_, expected_);            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define OK(call) EQUAL(call, 0)
#define TRUE(condition) EQUAL(bool(condition), 1)

static std::map<std::string, void (*)()> cases;
#define CASE(name)                                                                                 \
    static void case_##name();                                                                     \
    static auto registered_##name = cases[#name] = case_##name;                                    \
    static void case_##name()

__global__ void add(int *values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void twice(int *values) { values[threadIdx.x] *= 2; }
__global__ void await(volatile int *flag) {
    while (!*flag) {
    }
}

static int *zeros(int count = 1) {
    int *values;
    OK(cudaMalloc(&values, count * sizeof(int)));
    OK(cudaMemset(values, 0, count * sizeof(int)));
    return values;
}

static int fetch(const int *value) {
    int found;
    OK(cudaMemcpy(&found, value, sizeof found, cudaMemcpyDeviceToHost));
    return found;
}

static int *pinned() {
    int *value;
    OK(cudaMallocHost(&value, sizeof *value));
    *value = 0;
    return value;
}

static cudaStream_t new_stream(unsigned flags = 0) {
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

int main(int, char **words) {
    alarm(60); // a call that wrongly waits would hang its case
    cases.at(words[1])();
    puts("passed");
}
