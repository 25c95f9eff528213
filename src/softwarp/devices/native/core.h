/* The device core: memory, and a graph of work whose nodes workers run. The records come from
   abi/core.py.

   One lock guards all of it, and every function here expects that lock to be held. It is dropped
   only to wait, to run a node, and to call the host, so no holder ever needs another lock such as
   the GIL. The files depend on each other in the order of their sections. */
#pragma once

#include "runtime.h"

#define SECOND 1000000000ull
#define SPIN_TIME 100000 /* ns: longer than a host takes between two launches */
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
/* Returns the call's status or fault, if it has one. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        word status_ = (call);                                                                     \
        if (status_)                                                                               \
            return status_;                                                                        \
    } while (0)

/* What pthread_atfork calls. That itself is only in glibc's development files. */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *);

/* lock.c */
extern pthread_mutex_t core_lock;
void lock_core(void);
void unlock_core(void);
void relax(word spinning_since);
bool start_thread(void *(*run)(void *), void *argument, void *stack, size_t stack_size);
static inline void leave_core(const bool *unused) { unlock_core(); }
/* Holds the lock until the enclosing block ends. */
#define LOCKED __attribute__((cleanup(leave_core), unused)) bool is_locked_ = (lock_core(), true)

/* handles.c */
enum handled { A_DOMAIN = HANDLED_DOMAIN, A_STREAM = HANDLED_STREAM, AN_EVENT = HANDLED_EVENT, A_POOL = HANDLED_POOL };
word new_handle(enum handled type, void *object);
void *object_of(enum handled type, word handle);
void *next_object(enum handled type, size_t *position);
void drop_handle(word handle);

/* arena.c */
struct arena { ARENA_FIELDS; };
/* Whole pages of the arena, which hold one region or a slab of small ones. */
struct extent {
    word start, length, committed, slot_size;
    bool is_guarded, is_adopted;
    int file; /* through which other processes map it, or -1 */
    struct region *regions[];
};
extern struct arena arena;
extern char *worker_area;
static inline bool is_in_arena(word address) { return address - arena.start < arena.size; }
static inline bool is_closed(word address) { return is_in_arena(address - arena.closed_offset); }
/* The address through which the host reaches it. */
static inline word opened(word address) { return is_closed(address) ? address - arena.closed_offset : address; }
bool reserve_arena(word capacity, unsigned threads);
struct extent *commit_extent(word size, word slot_size);
struct extent *adopt_extent(word address, word size);
struct extent *extent_at(word address);
void clear_extent(struct extent *extent);
void free_extent(struct extent *extent);
bool share_extent(struct extent *extent);
word reserve_addresses(word size);
void unreserve_addresses(word start, word size);

/* regions.c */
struct device { DEVICE_FIELDS; };
struct region {
    REGION_FIELDS;
    struct extent *extent; /* or NULL, if it is the host's memory */
    struct region *previous, *next; /* among all that the checks should know */
    struct region *next_spare;      /* in the quarantine, a pool, or a list of free slots */
    word room, charged;             /* its size as it was allocated, and as its device counts it */
    word *parts, part_count;
    struct node *freed_by; /* while it is idle in a pool */
    word freed_in;
};
/* The functions through which the checks keep their own copy of the regions. */
struct mirror {
    bool (*add)(word start, word size, word state, const word *parts, word part_count, word exposure);
    void (*remove)(word start);
    void (*written)(word start, word size, word source);
};
extern struct device devices[MAX_DEVICES];
extern struct mirror mirror;
extern struct region *all_regions;
struct region *allocate_region(word size, word state, word kind, bool is_closed);
void leave_stale_bytes(struct region *region);
bool charge_region(struct region *region);
struct region *adopt_region(word address, word size, word kind);
void release_region(struct region *region);
void set_access(struct region *region, word readers, word writers, word device_count);
void note_device_in_use(word device);
bool arena_is_uneven(void);
void refresh_region(struct region *region);
void mirror_to(struct mirror wanted);
struct region *region_placed_at(word address);
struct region *kept_region_holding(word address);
struct region *region_holding(word address);
bool overlaps_host_region(word address, word size);

/* guards.c */
struct domain;
word range_fault(const struct domain *domain, word address, word size, bool writes);
void require_reachable(word *context, word slot, word mask, const word *addresses, word size);
void *reachable_pointer(const struct worker *worker, word address);

/* graph.c */
struct work { WORK_FIELDS; };
struct usage { USAGE_FIELDS; };
struct edge {
    struct node *follower;
    struct edge *next;
};
enum { NODE_PENDING, NODE_AWAITED, NODE_DONE };
struct node {
    struct work work;
    struct domain *domain;
    struct node *older, *newer; /* among its domain's unfinished ones */
    struct node *next, *previous; /* in a queue */
    struct edge *followers, own_edges[2];
    unsigned references, blockers, edges_used;
    _Atomic uint32_t progress;
    bool is_joined; /* with the hub of its domain */
    word sequence, started_at, finished_at;
    struct launch *launch;
    struct operation *operation; /* while there is a historian */
    struct region *scratch[2];
    void *staged; /* a copy of its source; that of a routine lasts as long as the node */
};
struct queue {
    struct node *first, *last;
    _Atomic word length;
    void (*announce)(struct node *node);
};
struct domain {
    DOMAIN_FIELDS;
    bool is_sticky; /* or else a fault ends only its own launch */
    struct node *oldest, *newest, *failed;
    word unfinished, joined_up_to;
    struct stream *hub;
    struct clock of_all, of_joined; /* what comes before the end of its work */
    struct output output;
    word bystander_table[BYSTANDERS][2];
    struct domain *next;
};
extern struct queue for_workers, for_callers;
extern struct domain *all_domains;
extern word last_sequence;
void push_node(struct queue *queue, struct node *node);
void remove_node(struct queue *queue, struct node *node);
struct node *new_node(struct domain *domain, const struct work *work);
void order_after(struct node *later, struct node *earlier);
void let_run(struct node *node);
void complete(struct node *node);
struct node *hold(struct node *node);
void drop(struct node *node);
static inline bool is_done(const struct node *node) { return !node || node->progress == NODE_DONE; }

/* clocks.c */
extern const struct historian *historian;
extern struct clock host_clock;
void appoint_historian(const struct historian *wanted);
void begin_operation(struct node *node);
void inherit_clock(struct node *later, const struct node *earlier);
void join_chain(struct node *node, const struct stream *stream);
void follow_everything(struct node *node);
void note_touch(struct node *node, word address, word width, word pitch, word height, word manner);
void finish_operation(struct node *node);
void tell_host_of(const struct node *node);

/* transfers.c */
void transfer(const struct work *work, struct mirror observer);

/* routines.c */
bool is_brief_routine(const struct work *work);
void end_routines_at_exit(void);
void run_routine(struct node *node);

/* workers.c */
extern word stream_shuffle; /* a key, or 0 */
extern unsigned waiting_hosts;
bool set_up_workers(unsigned threads);
bool have_workers(void);
void forget_workers(void);
void stop_launch(struct node *node);
void fail_domain(struct domain *domain, word fault, struct node *culprit);
void stop_hopeless_launches(void);
void leave_signals_if_idle(void);

/* callers.c */
extern word (*status_of_domain)(const struct domain *domain);
void set_up_callers(void);
bool is_in_host_call(void), is_nesting(void);

/* streams.c */
struct stream {
    STREAM_FIELDS;
    struct domain *owner;
    struct node *last;
};
struct event {
    EVENT_FIELDS;
    struct node *place;
};
struct domain *create_domain(word device, bool is_sticky);
struct stream *create_stream(struct domain *domain, word role);
void destroy_stream(struct stream *stream);
struct event *create_event(const struct domain *domain);
void destroy_event(struct event *event);
struct node *append_node(struct stream *stream, const struct work *work);
struct node *submit(struct stream *stream, const struct work *work);
struct node *submit_eagerly(struct stream *stream, const struct work *work, bool however_long);
bool submit_graph(struct stream *stream, const struct work *steps, word count, const word *edges, struct node **launches);
void tell_host_of_stream(const struct stream *stream);
bool is_idle(const struct stream *stream);
struct node *unfinished_joined(const struct domain *domain, word up_to);

/* waiting.c */
word await_node(struct node *node, word patience);
struct node *unfinished_up_to(const struct domain *domain, word sequence);

/* pools.c */
struct pool {
    POOL_FIELDS;
    struct region *idle[64]; /* by the length of their sizes in bits */
    struct pool *next;
};
struct pool *create_pool(word kind);
struct region *reuse_from_pool(struct pool *pool, word size, const struct stream *stream);
void add_to_pool(struct pool *pool, struct region *region);
void leave_pool(struct region *region);
bool free_in_stream(struct region *region, struct stream *stream, word label);
void trim_pool(struct pool *pool, word kept);
void trim_pools(bool wholly);

/* interface.c */
void clear_domain(struct domain *domain);
