// model SEED STEPS [wrong]: threads make random calls, and each order that CUDA promises is checked.
//
// Only kernels advance the clock, so copies and the host can read it without a race. An operation
// notes when it ran, and whether those just before it had ended. The model is read before a call and
// updated after it, so calls that overlap promise each other nothing and streams need no lock.
// With `wrong`, the model takes non-blocking streams for blocking ones, and should fail.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <thread>
#include <unistd.h>
#include <utility>
#include <vector>

#define REQUIRE(condition, ...) ((condition) || (printf(__VA_ARGS__), puts(""), fflush(stdout), _exit(1), 0))
#define OK(call) do { int status_ = (call); REQUIRE(!status_, "line %d: error %d", __LINE__, status_); } while (0)

constexpr int THREADS = 4, SHARED = 3, WITNESSES = 4, NODES = 5, LAUNCHES = 4, FILLED = -1;
using Set = std::set<int>;

struct Slot {
    int start, end, dirt, early, spoiled, runs, duration;
    const volatile int *witnesses[WITNESSES];
};
struct Operation {
    const char *kind;
    Set after;
    int latest = -1; // of all that must precede it, the one that ended last
    bool dirties, wiped, copies_clock;
};

static Slot *slots;
static int *ticks, *cells;
static std::vector<Operation> operations;
static std::vector<int> issued;
static std::atomic<int> used;
static std::mutex model;
static std::shared_mutex capturing; // a device may not be synchronised during any capture
static Set legacy_work, blocking_work, all_work; // each is the newest work, which implies the rest
static bool wrong;
static thread_local unsigned generator;
static thread_local int thread_number;

static int pick(int count) { return rand_r(&generator) % count; }
template <class Body> static auto locked(Body body) {
    std::lock_guard lock(model);
    return body();
}
static int now() { return __atomic_load_n(ticks, __ATOMIC_RELAXED); }

// A graph's node gets the same argument in each launch, so its slots lie in a row.
__host__ __device__ Slot *begin(Slot *row) {
    Slot *slot = row + row->runs++;
    for (auto end : slot->witnesses)
        slot->early |= end && !*end;
    return slot;
}

__global__ void kernel(Slot *row, int *ticks, volatile char *owned, char mark) {
    int start = atomicAdd(ticks, 1) + 1;
    Slot *slot = begin(row);
    for (long long since = clock64(); clock64() - since < slot->duration * 1000;) {
    }
    slot->start = start, slot->dirt = 1, slot->spoiled = owned && *owned != mark;
    slot->end = atomicAdd(ticks, 1) + 1;
}

static void host_function(void *row) {
    Slot *slot = begin((Slot *)row);
    slot->start = now();
    usleep(slot->duration);
    slot->dirt = 1, slot->end = now();
}

static int add(const char *kind, const Set &after, bool dirties = false, int id = used++) {
    slots[id].duration = pick(8) ? pick(20) : pick(600);
    auto before = after.rbegin();
    for (int i = 0; i < WITNESSES && before != after.rend(); i++)
        slots[id].witnesses[i] = &slots[*before++].end;
    std::lock_guard lock(model);
    operations[id] = {kind, after, -1, dirties};
    issued.push_back(id);
    return id;
}

static void finished(const char *call, const Set &work) {
    int time = now();
    for (int id : work)
        REQUIRE(slots[id].end, "%s returned before %s %d ended, or that copied too early", call, operations[id].kind, id);
    slots[add(call, work)].start = time;
}

static bool ready(cudaError_t status) {
    REQUIRE(!status || status == cudaErrorNotReady, "a query gave error %d", status);
    return !status;
}

static Set operator+(Set some, const Set &more) { return some.insert(more.begin(), more.end()), some; }
static Set read(const Set &work) { return locked([&] { return work; }); }
static void replace(Set &work, const Set &old, const Set &newer) {
    for (int id : old)
        work.erase(id);
    work.insert(newer.begin(), newer.end());
}

struct Stream {
    cudaStream_t handle;
    bool blocking = true;
    Set own, &work = handle == cudaStreamLegacy ? legacy_work : own;
    Stream(cudaStream_t builtin) : handle(builtin) {}
    Stream(bool blocks = pick(2)) : handle(), blocking(blocks || wrong) {
        OK(cudaStreamCreateWithFlags(&handle, blocks ? 0 : cudaStreamNonBlocking));
    }
    ~Stream() {
        if (handle != cudaStreamLegacy && handle != cudaStreamPerThread)
            OK(cudaStreamDestroy(handle));
    }
    // `calls` gets what its work must follow, and returns what later work must follow.
    template <class Calls> Set enqueue(Calls calls) {
        Set after = read(work) + read(handle == cudaStreamLegacy ? blocking_work : blocking ? legacy_work : work);
        Set newer = calls(after);
        std::lock_guard lock(model);
        replace(work, after, newer), replace(all_work, after, newer);
        if (blocking)
            replace(blocking_work, after, newer);
        return newer;
    }
};

struct Event {
    cudaEvent_t handle;
    std::shared_mutex lock; // a record replaces the last, so the model must know which came first
    Set work;
    Event() { OK(cudaEventCreateWithFlags(&handle, pick(2) * cudaEventDisableTiming | pick(2) * cudaEventBlockingSync)); }
    ~Event() { OK(cudaEventDestroy(handle)); }
};

struct Graph {
    cudaGraphExec_t handle;
    std::mutex lock;
    int size = 1 + pick(NODES), first = used.fetch_add(size * LAUNCHES), launches = 0;
    Set edges[NODES], last_launch;
    Slot *row(int node) { return slots + first + node * LAUNCHES; }
    Graph() {
        for (int node = 0; node < size; node++)
            for (int earlier = 0; earlier < node; earlier++)
                if (!pick(3))
                    edges[node].insert(earlier);
        cudaGraph_t graph = pick(2) ? build() : capture();
        OK(cudaGraphInstantiate(&handle, graph));
        OK(cudaGraphDestroy(graph));
    }
    ~Graph() { OK(cudaGraphExecDestroy(handle)); }

    cudaGraph_t build() {
        cudaGraph_t graph;
        cudaGraphNode_t nodes[NODES];
        OK(cudaGraphCreate(&graph, 0));
        for (int node = 0; node < size; node++) {
            std::vector<cudaGraphNode_t> after;
            for (int earlier : edges[node])
                after.push_back(nodes[earlier]);
            void *slot = row(node), *none = nullptr, *arguments[] = {&slot, &ticks, &none, &none};
            cudaKernelNodeParams launch = {(void *)kernel, 1, 1, 0, arguments};
            cudaHostNodeParams call = {host_function, slot};
            OK(pick(4) ? cudaGraphAddKernelNode(nodes + node, graph, after.data(), after.size(), &launch)
                       : cudaGraphAddHostNode(nodes + node, graph, after.data(), after.size(), &call));
        }
        return graph;
    }

    // Each node has a stream of its own, so that events make exactly the chosen edges.
    cudaGraph_t capture() {
        Stream origin(false), sides[NODES] = {false, false, false, false, false};
        Event fork, ends[NODES];
        cudaGraph_t graph;
        std::lock_guard alone(capturing);
        OK(cudaStreamBeginCapture(origin.handle, pick(2) ? cudaStreamCaptureModeRelaxed : cudaStreamCaptureModeThreadLocal));
        OK(cudaEventRecord(fork.handle, origin.handle));
        for (int node = 0; node < size; node++) {
            cudaStream_t side = sides[node].handle;
            OK(cudaStreamWaitEvent(side, fork.handle));
            for (int earlier : edges[node])
                OK(cudaStreamWaitEvent(side, ends[earlier].handle));
            if (pick(4))
                kernel<<<1, 1, 0, side>>>(row(node), ticks, nullptr, 0);
            else
                OK(cudaLaunchHostFunc(side, host_function, row(node)));
            OK(cudaEventRecord(ends[node].handle, side));
            OK(cudaStreamWaitEvent(origin.handle, ends[node].handle));
        }
        OK(cudaStreamEndCapture(origin.handle, &graph));
        return graph;
    }

    Set launch(cudaStream_t stream, const Set &before) {
        Set nodes;
        for (int node = 0; node < size; node++) {
            Set after = edges[node].empty() ? before + last_launch : Set();
            for (int earlier : edges[node])
                after.insert(row(earlier) - slots + launches);
            nodes.insert(add("a graph's node", after, true, row(node) - slots + launches));
        }
        OK(cudaGraphLaunch(handle, stream));
        launches++;
        return last_launch = nodes;
    }
};

// A replaced object is destroyed by its last user, whatever work it has pending.
template <class T> static std::shared_ptr<T> choose(int renewal) {
    static auto *places = new std::shared_ptr<T>[SHARED + THREADS]; // never destroyed: CUDA may be gone by then
    auto &place = places[pick(3) ? pick(SHARED) : SHARED + thread_number];
    auto found = locked([&] { return place; });
    if (!found || !pick(renewal)) {
        auto swapped = found = std::make_shared<T>();
        locked([&] { place.swap(swapped); });
    }
    return found;
}

// The copies carry the clock, or the end of an earlier operation, through device memory.
// The clock may tick meanwhile, so this relies on a copy reading an aligned word in one piece.
static Set copy(cudaStream_t stream, const Set &after, bool waits) {
    int id = add("a copy", after);
    bool timed = operations[id].copies_clock = after.empty() || pick(2);
    int *path[] = {timed ? ticks : &slots[*after.rbegin()].end, cells + 2 * id, cells + 2 * id + 1, &slots[id].end};
    for (int i = 0; i < 3; i++)
        OK(waits ? cudaMemcpy(path[i + 1], path[i], 4, cudaMemcpyDefault)
                 : cudaMemcpyAsync(path[i + 1], path[i], 4, cudaMemcpyDefault, stream));
    return {id};
}

// A fill cannot read the clock, but one that runs early leaves the dirt of the work before it.
static Set fill(cudaStream_t stream, const Set &after) {
    int id = add("a fill", after);
    for (int before : after)
        if (locked([&] { return operations[before].dirties && !std::exchange(operations[before].wiped, true); }))
            OK(cudaMemsetAsync(&slots[before].dirt, 0, 4, stream));
    OK(cudaMemsetAsync(&slots[id].end, FILLED, 4, stream));
    return {id};
}

static Set launch(cudaStream_t stream, const Set &after, bool allocates) {
    int id = add("a kernel", after, true);
    char *owned = nullptr;
    if (allocates) {
        OK(cudaMallocAsync(&owned, 256 << pick(3), stream));
        OK(cudaMemsetAsync(owned, id, 256, stream));
    }
    kernel<<<1, 1, 0, stream>>>(slots + id, ticks, owned, id);
    if (allocates)
        OK(cudaFreeAsync(owned, stream));
    return {id};
}

static void use_event(Stream &stream, int action) {
    auto event = choose<Event>(30);
    if (action < 8) {
        std::lock_guard alone(event->lock);
        event->work = stream.enqueue([&](Set after) { OK(cudaEventRecord(event->handle, stream.handle)); return after; });
        return;
    }
    std::shared_lock reading(event->lock);
    if (action < 16)
        stream.enqueue([&](Set after) { OK(cudaStreamWaitEvent(stream.handle, event->handle)); return after + event->work; });
    else if (action == 16) {
        OK(cudaEventSynchronize(event->handle));
        finished("cudaEventSynchronize", event->work);
    } else if (ready(cudaEventQuery(event->handle)))
        finished("cudaEventQuery", event->work);
}

static void synchronise_device() {
    Set work = read(all_work);
    std::shared_lock no_capture(capturing);
    OK(cudaDeviceSynchronize());
    finished("cudaDeviceSynchronize", work);
    locked([&] { replace(all_work, work, {}); });
}

static void step(Stream &legacy, Stream &per_thread) {
    auto created = choose<Stream>(20);
    Stream &stream = !pick(8) ? legacy : !pick(6) ? per_thread : *created;
    cudaStream_t handle = stream.handle;
    int action = pick(100);
    if (action < 30)
        stream.enqueue([&](Set after) { return launch(handle, after, action < 8); });
    else if (action < 40)
        stream.enqueue([&](Set after) { return copy(handle, after, false); });
    else if (action < 48)
        stream.enqueue([&](Set after) { return fill(handle, after); });
    else if (action < 56)
        stream.enqueue([&](Set after) {
            int id = add("a host function", after, true);
            OK(cudaLaunchHostFunc(handle, host_function, slots + id));
            return Set{id};
        });
    else if (action < 66) {
        auto graph = choose<Graph>(LAUNCHES);
        std::lock_guard alone(graph->lock);
        if (graph->launches < LAUNCHES)
            stream.enqueue([&](Set after) { return graph->launch(handle, after); });
    } else if (action < 92)
        use_event(stream, (action - 66) * 20 / 26);
    else if (action < 96) {
        Set work = read(stream.work);
        if (ready(cudaStreamQuery(handle)))
            finished("cudaStreamQuery", work);
    } else if (action < 98) {
        Set work = read(&stream == &legacy ? blocking_work : stream.work);
        OK(cudaStreamSynchronize(handle));
        finished("cudaStreamSynchronize", work);
    } else if (action < 99)
        finished("cudaMemcpy", legacy.enqueue([&](Set after) { return copy(0, after, true); }));
    else
        synchronise_device();
    ready(cudaGetLastError());
}

static int verify() {
    int checked = 0;
    for (int id : issued) {
        auto &[kind, after, latest, dirties, wiped, copies_clock] = operations[id];
        const Slot &slot = slots[id];
        for (int before : after) {
            REQUIRE(slots[before].end, "%s %d never ran, or copied too early", operations[before].kind, before);
            for (int other : {before, operations[before].latest})
                if (other >= 0 && (latest < 0 || slots[other].end > slots[latest].end))
                    latest = other;
        }
        int start = copies_clock ? slot.end : slot.start;
        REQUIRE(!start || latest < 0 || start >= slots[latest].end, "%s %d was at time %d, but %s %d ended at %d",
                kind, id, start, operations[latest].kind, latest, slots[latest].end);
        REQUIRE(!slot.early, "%s %d began before the work just ahead of it ended", kind, id);
        REQUIRE(!slot.spoiled, "%s %d did not have its allocation to itself", kind, id);
        REQUIRE(!wiped || !slot.dirt, "a fill overtook %s %d", kind, id);
        checked += after.size();
    }
    return checked;
}

int main(int count, char **words) {
    REQUIRE(count == 3 || count == 4 && !strcmp(words[3], "wrong"), "usage: model SEED STEPS [wrong]");
    int seed = atoi(words[1]), steps = atoi(words[2]);
    wrong = count == 4;
    operations.resize(size_t(THREADS) * steps * NODES * LAUNCHES + 1);
    OK(cudaMallocHost(&slots, operations.size() * sizeof(Slot)));
    OK(cudaMallocHost(&ticks, 4));
    OK(cudaMalloc(&cells, operations.size() * 8));
    memset(slots, 0, operations.size() * sizeof(Slot));
    *ticks = 1;
    std::vector<std::thread> threads;
    for (int i = 0; i < THREADS; i++)
        threads.emplace_back([=] {
            thread_number = i, generator = seed * THREADS + i;
            Stream legacy(cudaStreamLegacy), per_thread(cudaStreamPerThread);
            for (int done = 0; done < steps; done++)
                step(legacy, per_thread);
        });
    for (auto &thread : threads)
        thread.join();
    synchronise_device();
    printf("checked %d orders\n", verify());
}
