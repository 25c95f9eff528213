/* Clang writes OpenMP as calls of LLVM's runtime, which few machines have. These answer them with
   GCC's libgomp, so that the program's objects from g++ share the same teams. Every object that
   needs them has a copy. A call that is missing here is an error of the linker. */
#define SHIM __attribute__((weak, visibility("hidden")))
#define MOST_LEVELS 64
#define MOST_SHARED 256 /* variables that one parallel region takes from around it */

typedef __INT32_TYPE__ i32;
typedef __UINT32_TYPE__ u32;
typedef __INT64_TYPE__ i64;
typedef __UINT64_TYPE__ u64;
typedef const void *place;

void *calloc(u64, u64), free(void *), abort(void);
int dprintf(int, const char *, ...);
int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_level(void);
void GOMP_parallel(void (*)(void *), void *, unsigned threads, unsigned flags);
void GOMP_parallel_start(void (*)(void *), void *, unsigned threads), GOMP_parallel_end(void);
void GOMP_barrier(void), GOMP_ordered_start(void), GOMP_ordered_end(void), GOMP_loop_end_nowait(void);
void GOMP_critical_name_start(void *), GOMP_critical_name_end(void *);
bool GOMP_single_start(void);
typedef bool start_loop(long first, long end, long step, long chunk, long *from, long *to);
start_loop GOMP_loop_static_start, GOMP_loop_dynamic_start, GOMP_loop_guided_start;
start_loop GOMP_loop_ordered_static_start, GOMP_loop_ordered_dynamic_start, GOMP_loop_ordered_guided_start;
bool GOMP_loop_runtime_start(long, long, long, long *, long *), GOMP_loop_ordered_runtime_start(long, long, long, long *, long *);
bool GOMP_loop_runtime_next(long *, long *), GOMP_loop_ordered_runtime_next(long *, long *);

static void require(bool holds, const char *otherwise) {
    if (!holds)
        dprintf(2, "softwarp: OpenMP: %s\n", otherwise), abort();
}

/* Teams. */

struct team { void (*body)(); void *shared[MOST_SHARED], *broadcast; };
/* What a thread is doing in the team at one level of nesting. */
struct level { struct team *team; long from, to, end; bool is_ordered, is_fresh, has_chunk; };

static thread_local struct level levels[MOST_LEVELS];
static thread_local unsigned wanted_threads;

static struct level *level(void) {
    require(omp_get_level() < MOST_LEVELS, "parallel regions are nested too deeply");
    return &levels[omp_get_level()];
}

#define EACH_4(a, i) a[i], a[i + 1], a[i + 2], a[i + 3]
#define EACH_16(a, i) EACH_4(a, i), EACH_4(a, i + 4), EACH_4(a, i + 8), EACH_4(a, i + 12)
#define EACH_64(a, i) EACH_16(a, i), EACH_16(a, i + 16), EACH_16(a, i + 32), EACH_16(a, i + 48)

/* The body has a parameter for each variable, and ignores any that follow. */
static void join_team(void *given) {
    struct team *team = level()->team = given;
    i32 thread = omp_get_thread_num();
    void **all = team->shared;
    ((void (*)(i32 *, i32 *, ...))team->body)(&thread, &thread, EACH_64(all, 0), EACH_64(all, 64), EACH_64(all, 128), EACH_64(all, 192));
    level()->team = nullptr;
}

SHIM void __kmpc_fork_call(place, i32 count, void (*body)(), ...) {
    require(count <= MOST_SHARED, "a parallel region uses too many variables");
    struct team team = {body};
    __builtin_va_list rest;
    __builtin_va_start(rest, body);
    for (i32 i = 0; i < count; i++)
        team.shared[i] = __builtin_va_arg(rest, void *);
    __builtin_va_end(rest);
    unsigned threads = wanted_threads;
    wanted_threads = 0;
    GOMP_parallel(join_team, &team, threads, 0);
}

SHIM i32 __kmpc_global_thread_num(place) { return omp_get_thread_num(); }
SHIM void __kmpc_push_num_threads(place, i32, i32 count) { wanted_threads = count; }
SHIM void __kmpc_push_proc_bind(place, i32, int) {}
SHIM void __kmpc_serialized_parallel(place, i32) { wanted_threads = 0, GOMP_parallel_start(nullptr, nullptr, 1); }
SHIM void __kmpc_end_serialized_parallel(place, i32) { GOMP_parallel_end(); }

/* Synchronisation. */

static void *reduction_lock;

SHIM void __kmpc_barrier(place, i32) { GOMP_barrier(); }
SHIM void __kmpc_flush(place) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
SHIM void __kmpc_critical(place, i32, void *lock) { GOMP_critical_name_start(lock); }
SHIM void __kmpc_critical_with_hint(place, i32, void *lock, u32) { GOMP_critical_name_start(lock); }
SHIM void __kmpc_end_critical(place, i32, void *lock) { GOMP_critical_name_end(lock); }
SHIM i32 __kmpc_master(place, i32) { return omp_get_thread_num() == 0; }
SHIM void __kmpc_end_master(place, i32) {}
SHIM i32 __kmpc_masked(place, i32, i32 chosen) { return omp_get_thread_num() == chosen; }
SHIM void __kmpc_end_masked(place, i32) {}
SHIM i32 __kmpc_single(place, i32) { return GOMP_single_start(); }
SHIM void __kmpc_end_single(place, i32) {}
SHIM void __kmpc_ordered(place, i32) { GOMP_ordered_start(); }
SHIM void __kmpc_end_ordered(place, i32) { GOMP_ordered_end(); }

/* A result of 1 tells the thread to add its own part, with no atomics. */
SHIM i32 __kmpc_reduce_nowait(place) { return GOMP_critical_name_start(&reduction_lock), 1; }
SHIM i32 __kmpc_reduce(place) { return GOMP_critical_name_start(&reduction_lock), 1; }
SHIM void __kmpc_end_reduce_nowait(place) { GOMP_critical_name_end(&reduction_lock); }
SHIM void __kmpc_end_reduce(place) { GOMP_critical_name_end(&reduction_lock), GOMP_barrier(); }

SHIM void __kmpc_copyprivate(place, i32, u64, void *own, void (*copy)(void *, void *), i32 is_source) {
    struct team *team = level()->team;
    if (omp_get_num_threads() == 1)
        return;
    require(team, "`copyprivate` is in a parallel region that another compiler built");
    if (is_source)
        team->broadcast = own;
    GOMP_barrier();
    if (!is_source)
        copy(own, team->broadcast);
    GOMP_barrier();
}

/* Loops. Clang numbers their iterations from 0 in steps of 1, and its upper bounds are inclusive. */

enum { STATIC_CHUNKED = 33, STATIC, DYNAMIC, GUIDED, RUNTIME, AUTO, STATIC_SIMD = 45, ORDERED = 32, KIND_BITS = 0xFF };

struct share { u64 first, last, stride; bool has_end; };

static struct share static_share(i32 kind, u64 count, u64 chunk) {
    u64 threads = omp_get_num_threads(), thread = omp_get_thread_num();
    if ((kind & KIND_BITS) != STATIC) {
        u64 first = thread * chunk < count ? thread * chunk : count;
        return (struct share){first, first + chunk - 1, threads * chunk, (count - 1) / chunk % threads == thread};
    }
    u64 extra = count % threads, own = count / threads + (thread < extra);
    u64 first = count / threads * thread + (thread < extra ? thread : extra);
    return (struct share){first, first + own - 1, count, own && first + own == count};
}

static void start_dynamic(i32 kind, long end, long chunk) {
    struct level *own = level();
    own->is_ordered = (kind &= KIND_BITS) > STATIC_CHUNKED + ORDERED - 1;
    own->is_fresh = true, own->end = end, kind -= ORDERED * own->is_ordered;
    start_loop *const starts[][2] = {
        {GOMP_loop_static_start, GOMP_loop_ordered_static_start},
        {GOMP_loop_dynamic_start, GOMP_loop_ordered_dynamic_start},
        {GOMP_loop_guided_start, GOMP_loop_ordered_guided_start},
    };
    if (kind == RUNTIME)
        own->has_chunk = (own->is_ordered ? GOMP_loop_ordered_runtime_start : GOMP_loop_runtime_start)(0, end, 1, &own->from, &own->to);
    else
        own->has_chunk = starts[kind == DYNAMIC ? 1 : kind == GUIDED ? 2 : 0][own->is_ordered](
            0, end, 1, kind == STATIC || kind == AUTO ? 0 : chunk, &own->from, &own->to);
}

static struct level *next_chunk(void) {
    struct level *own = level();
    if (!own->is_fresh)
        own->has_chunk = (own->is_ordered ? GOMP_loop_ordered_runtime_next : GOMP_loop_runtime_next)(&own->from, &own->to);
    own->is_fresh = false;
    return own->has_chunk ? own : (GOMP_loop_end_nowait(), nullptr);
}

#define LOOPS(suffix, T, Signed)                                                                                       \
    SHIM void __kmpc_for_static_init_##suffix(place, i32, i32 kind, i32 *has_end, T *first, T *last, Signed *stride,   \
                                              Signed, Signed chunk) {                                                  \
        struct share share = static_share(kind, (u64)*last + 1, chunk > 0 ? chunk : 1);                                \
        *first = share.first, *last = share.last, *stride = share.stride, *has_end = share.has_end;                    \
    }                                                                                                                  \
    SHIM void __kmpc_dispatch_init_##suffix(place, i32, i32 kind, T, T last, Signed, Signed chunk) {                   \
        start_dynamic(kind, (long)last + 1, chunk > 0 ? chunk : 1);                                                    \
    }                                                                                                                  \
    SHIM i32 __kmpc_dispatch_next_##suffix(place, i32, i32 *has_end, T *first, T *last, Signed *stride) {              \
        struct level *own = next_chunk();                                                                              \
        if (own)                                                                                                       \
            *first = own->from, *last = own->to - 1, *stride = 1, *has_end = own->to == own->end;                      \
        return own != nullptr;                                                                                         \
    }                                                                                                                  \
    SHIM void __kmpc_dispatch_fini_##suffix(place, i32) {}
LOOPS(4, i32, i32) LOOPS(4u, u32, i32) LOOPS(8, i64, i64) LOOPS(8u, u64, i64)

SHIM void __kmpc_for_static_fini(place, i32) {}
SHIM void __kmpc_dispatch_deinit(place, i32) {}

/* Tasks. Each runs where it is made, which OpenMP allows, and which meets all its dependences. */

struct task { void *shared; i32 (*run)(i32, struct task *), part, (*destroy)(i32, struct task *); };
struct header { alignas(16) u32 runs; bool has_destructors; };

static struct header *header_of(struct task *task) { return (struct header *)task - 1; }

SHIM struct task *__kmpc_omp_task_alloc(place, i32, i32 flags, u64 size, u64 shared_size, i32 (*run)(i32, struct task *)) {
    size = (size + 15) & -16;
    struct header *header = calloc(1, sizeof *header + size + shared_size);
    require(header, "there is no memory for a task");
    struct task *task = (struct task *)(header + 1);
    header->has_destructors = flags & 8, task->shared = (char *)task + size, task->run = run;
    return task;
}

SHIM void __kmpc_omp_task_begin_if0(place, i32, struct task *task) { header_of(task)->runs++; }

/* An untied task submits itself again for each of its parts. */
SHIM void __kmpc_omp_task_complete_if0(place, i32 thread, struct task *task) {
    if (--header_of(task)->runs)
        return;
    if (header_of(task)->has_destructors)
        task->destroy(thread, task);
    free(header_of(task));
}

SHIM i32 __kmpc_omp_task(place where, i32 thread, struct task *task) {
    __kmpc_omp_task_begin_if0(where, thread, task);
    task->run(thread, task);
    __kmpc_omp_task_complete_if0(where, thread, task);
    return 0;
}

SHIM i32 __kmpc_omp_task_with_deps(place where, i32 thread, struct task *task) { return __kmpc_omp_task(where, thread, task); }
SHIM i32 __kmpc_omp_taskwait(place, i32) { return 0; }
SHIM i32 __kmpc_omp_taskyield(place, i32) { return 0; }
SHIM void __kmpc_omp_taskwait_deps_51(place, i32) {}
SHIM void __kmpc_taskgroup(place, i32) {}
SHIM void __kmpc_end_taskgroup(place, i32) {}
