// A program is a list of questions, and prints the answer to each. A real GPU's are recorded.
// A question is a few statements, of which the last gives the answer. They may use all that a Scene has.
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

struct Question {
    const char *text;
    long (*answer)();
};
static std::vector<Question> questions;

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define QUESTION(is_last, ...)                                                                     \
    struct PASTE(Question, __LINE__) : SCENE {                                                     \
        long answer() { return is_spent = is_last, (long)({ __VA_ARGS__; }); }                     \
    };                                                                                             \
    static bool PASTE(asked, __LINE__) =                                                           \
        (questions.push_back({#__VA_ARGS__, [] { return PASTE(Question, __LINE__)().answer(); }}), true);
#define SCENE Scene
#define ASK(...) QUESTION(false, __VA_ARGS__)
// For what changes the process for good, or needs a context that has done nothing yet.
#define ASK_ALONE(...) QUESTION(true, __VA_ARGS__)
static bool is_spent;

// A child answers until a question crashes it or leaves a sticky error, and then another goes on.
int main(int count, char **words) {
    auto *next = (volatile size_t *)mmap(0, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    while (*next < questions.size()) {
        if (!fork()) {
            while (*next < questions.size() && !is_spent) {
                Question question = questions[*next];
                if (count < 2 || strstr(question.text, words[1])) {
                    alarm(8);
                    printf("%ld\t%s\n", question.answer(), question.text), fflush(stdout);
                    is_spent |= cudaDeviceSynchronize() != cudaSuccess;
                    cudaGetLastError();
                }
                *next = *next + 1;
            }
            _exit(0);
        }
        int status;
        wait(&status);
        if (status) {
            printf("signal %d\t%s\n", WTERMSIG(status), questions[*next].text), fflush(stdout);
            *next = *next + 1;
        }
    }
}
