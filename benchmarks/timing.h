// Shared by runtime.cu and runtime_opencl.cpp, so that both are timed alike.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define OK(call)                                                                                   \
    do {                                                                                           \
        if (int status_ = (call))                                                                  \
            fprintf(stderr, "%s gave error %d\n", #call, status_), exit(1);                        \
    } while (0)

template <class Work> double seconds(Work work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The median over batches, after one to warm up. A batch includes the wait for what it queued.
template <class Call, class Finish> void report(const char *name, int calls, Call call, Finish finish) {
    std::vector<double> times(22);
    for (double &time : times)
        time = seconds([&] {
            for (int i = 0; i < calls; i++)
                call();
            finish();
        });
    std::sort(times.begin() + 1, times.end());
    printf("  %s: %.2f us\n", name, times[11] / calls * 1e6);
}
