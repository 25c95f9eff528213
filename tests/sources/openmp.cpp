// Prints only what OpenMP fixes, so that any two compilers agree.
#include <omp.h>
#include <stdio.h>

struct Counted {
    static inline int alive;
    Counted() { __atomic_add_fetch(&alive, 1, 5); }
    Counted(const Counted &) : Counted() {}
    ~Counted() { __atomic_sub_fetch(&alive, 1, 5); }
};

int own;
#pragma omp threadprivate(own)

long fibonacci(int n) {
    long a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a) untied
    a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 5)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

#define PRAGMA(text) _Pragma(#text)
#define LOOP(T, ...)                                                                               \
    for (T count : {0, 1, 2, 7, 100}) {                                                            \
        long sum = 0, last = -1, visits[100] = {};                                                 \
        PRAGMA(omp parallel for reduction(+ : sum) firstprivate(last) lastprivate(last) __VA_ARGS__) \
        for (T i = 0; i < count; i++)                                                              \
            sum += i * i, last = i, visits[i]++;                                                   \
        for (T i = 0; i < 100; i++)                                                                \
            sum = 3 * sum % 1000003 + visits[i];                                                   \
        printf("%s: %ld %ld\n", #__VA_ARGS__, sum, count ? last : 0);                              \
    }
#define ORDERED(...)                                                                               \
    {                                                                                              \
        long digits = 0;                                                                           \
        PRAGMA(omp parallel for ordered __VA_ARGS__)                                               \
        for (int i = 17; i > 0; i -= 2) {                                                          \
            PRAGMA(omp ordered)                                                                    \
            digits = digits * 10 + i % 10;                                                         \
        }                                                                                          \
        printf("%ld\n", digits);                                                                   \
    }

#include <initializer_list>

int main() {
    omp_set_num_threads(3);
    omp_set_max_active_levels(2);
    omp_set_schedule(omp_sched_dynamic, 2);
    LOOP(int, schedule(static)) LOOP(unsigned, schedule(static, 4)) LOOP(long, schedule(dynamic))
    LOOP(unsigned long, schedule(guided, 3)) LOOP(int, schedule(runtime)) LOOP(int, schedule(auto))
    LOOP(int, if (count > 5) num_threads(5)) LOOP(int, schedule(monotonic : dynamic, 5))
    ORDERED(schedule(static)) ORDERED(schedule(static, 2)) ORDERED(schedule(dynamic))
    ORDERED(schedule(guided)) ORDERED(schedule(runtime))

    int owners[10], seen = 0, copies = 0, inner = 0, parts = 0;
    long answer;
    omp_lock_t lock;
    omp_init_lock(&lock);
    own = 5;
#pragma omp parallel copyin(own)
    {
        int chosen = 0;
#pragma omp for schedule(static, 2)
        for (int i = 0; i < 10; i++)
            owners[i] = omp_get_thread_num();
#pragma omp single copyprivate(chosen)
        chosen = 7;
#pragma omp critical(named)
        copies += chosen * own;
#pragma omp sections reduction(+ : parts)
        {
#pragma omp section
            parts += 1;
#pragma omp section
            parts += 10;
        }
#pragma omp for schedule(dynamic) collapse(2)
        for (int i = 0; i < 2; i++)
            for (int j = 0; j < 3; j++) {
#pragma omp parallel for num_threads(2) schedule(dynamic)
                for (int k = 0; k < 4; k++) {
#pragma omp atomic
                    inner += 100 * i + 10 * j + k;
                }
            }
        omp_set_lock(&lock), seen |= 1 << omp_get_thread_num(), omp_unset_lock(&lock);
#pragma omp barrier
#pragma omp master
        {
            Counted counted;
#pragma omp taskgroup
#pragma omp task firstprivate(counted) depend(out : answer)
            answer = fibonacci(12), (void)counted;
        }
    }
    for (int owner : owners)
        printf("%d ", owner);
    printf("%d %d %d %d %ld %d\n", seen, copies, parts, inner, answer, Counted::alive);
}
