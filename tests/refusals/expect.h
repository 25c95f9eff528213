// A program is a list of expectations, taken from NVIDIA's references, and prints those that are not met.
// Each is a few statements, of which the last gives a value. They may use all that a Scene has.
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

__global__ void nothing() {}
__global__ void store(int *place, int value) { *place = value; }

struct Scene {
    static const size_t SIZE = 1 << 16;
    char *device, *pinned, *managed, *pageable;
    cudaStream_t stream;
    cudaEvent_t event;
    void *pointer = nullptr;
    CUdeviceptr address = 0;
    size_t size = 0;
    int number = 0;

    Scene() {
        cudaMalloc(&device, SIZE), cudaMallocHost(&pinned, SIZE), cudaMallocManaged(&managed, SIZE);
        cudaMemset(device, 0, SIZE), memset(pinned, 0, SIZE), memset(managed, 0, SIZE);
        pageable = (char *)mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        cudaStreamCreate(&stream), cudaEventCreate(&event), cudaDeviceSynchronize();
    }
    static int launched() { return cudaGetLastError(); }
    static int finished() {
        int status = launched();
        return status ? status : cudaDeviceSynchronize();
    }
    static int fetch(const void *place) {
        int value = -1;
        cudaMemcpy(&value, place, sizeof value, cudaMemcpyDefault);
        return value;
    }
};

static const long ANY_ERROR = -1000, CRASH = -1001;
struct Expectation {
    int line;
    long expected, (*find)();
};
static std::vector<Expectation> expectations;
static bool is_spent; // set by what changes the process for good

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define GIVES(expected, ...)                                                                       \
    struct PASTE(Line, __LINE__) : SCENE {                                                         \
        long find() { return (long)({ __VA_ARGS__; }); }                                           \
    };                                                                                             \
    static bool PASTE(listed, __LINE__) =                                                          \
        (expectations.push_back({__LINE__, expected, [] { return PASTE(Line, __LINE__)().find(); }}), true);
#define SCENE Scene
#define INVALID(...) GIVES(cudaErrorInvalidValue, __VA_ARGS__)
#define FAILS(...) GIVES(ANY_ERROR, __VA_ARGS__) // where the reference does not say with which error
#define CRASHES(...) GIVES(CRASH, __VA_ARGS__)

static void judge(Expectation expectation, long found) {
    if (expectation.expected == ANY_ERROR ? found <= 0 : found != expectation.expected)
        printf("line %d gives %ld, not %ld\n", expectation.line, found, expectation.expected), fflush(stdout);
}

// A child goes on until it crashes or has a sticky error, and then another takes over.
int main() {
    auto *next = (volatile size_t *)mmap(0, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    while (*next < expectations.size()) {
        if (!fork()) {
            for (; *next < expectations.size() && !is_spent; *next = *next + 1) {
                alarm(60);
                judge(expectations[*next], expectations[*next].find());
                is_spent |= cudaDeviceSynchronize() != cudaSuccess;
                cudaGetLastError();
            }
            _exit(0);
        }
        int status;
        wait(&status);
        if (status)
            judge(expectations[*next], WTERMSIG(status) == SIGSEGV ? CRASH : -status), *next = *next + 1;
    }
    printf("%zu tried\n", *next);
}
