/* Each word has a stamp for its last write, and one for a read since.

   Where a word has more to remember, such as a second reader or the writers of its other bytes,
   those stamps go to a table of fixed size. One that is lost there can hide a race, but never make one. */
#include "tools.h"

#include <sched.h>

/* A stamp, from its lowest bit. */
#define THREAD_BITS (MAX_THREADS - 1ull)
#define BYTES_AT 10
#define STRENGTH_AT 14
#define HAS_MORE (1ull << 16)
#define PROBE_AT 17
#define TIME_AT 31
#define AGREED 3 /* in place of a strength: several threads have written this same value */
#define LAST_PROBE ((1ull << (TIME_AT - PROBE_AT)) - 1)
#define ALL_BYTES 15ull
#define PREFETCHED 256 /* words ahead, where the next warp is likely to be */
#define EXTRAS (1 << 13)
#define STORE_TIME 100000000 /* ns, after which another worker is taken to have done its store */

static unsigned bytes_of(word stamp) { return stamp >> BYTES_AT & ALL_BYTES; }
static unsigned strength_of_stamp(word stamp) { return stamp >> STRENGTH_AT & 3; }
static bool is_strong(word stamp) { return strength_of_stamp(stamp) % AGREED; }
static word probe_of(word stamp) { return stamp >> PROBE_AT & LAST_PROBE; }

/* Each worker has one while it runs a launch. */
static struct extras {
    struct extra {
        const word *slot;
        word stamp;
    } table[4][EXTRAS]; /* by the first byte */
    bool is_taken;
    struct extras *next;
} *all_extras;

/* These two are under the lock. */
struct extras *take_extras(void) {
    struct extras *extras = all_extras;
    while (extras && extras->is_taken)
        extras = extras->next;
    if (!extras && (extras = zeros(sizeof *extras)))
        extras->next = all_extras, all_extras = extras;
    if (extras)
        extras->is_taken = true;
    return extras;
}

void return_extras(struct extras *extras) { extras->is_taken = false; }

static struct extra *extra_in(struct extras *extras, const word *slot, unsigned byte) {
    return &extras->table[byte][(word)slot / sizeof *slot % EXTRAS];
}

void forget_all_accesses(void) {
    for (struct extras *extras = all_extras; extras; extras = extras->next)
        memset(extras->table, 0, sizeof extras->table);
}

static word *reads_of(const struct region *region) { return region->writes + words_of(region); }

void forget_accesses(struct region *region, word start, word size) {
    for (word at = start; region->writes && at < start + size; at += 4) {
        word *slots[] = {region->writes + word_index(region, at), reads_of(region) + word_index(region, at)};
        for (struct extras *extras = all_extras; extras; extras = extras->next)
            for (unsigned i = 0; i < 8; i++)
                if (extra_in(extras, slots[i / 4], i % 4)->slot == slots[i / 4])
                    extra_in(extras, slots[i / 4], i % 4)->slot = NULL;
        *slots[0] = *slots[1] = 0;
    }
}

/* One warp's access to one region. The times are shifted as in stamps. */
struct visit {
    const struct access *access;
    struct region *region;
    word *reads;
    word stamp;                     /* of lane 0, without its bytes */
    word horizon;                   /* nothing before it matters */
    word resumed, barrier, end;     /* all from the first up to the last is this block's */
    word elsewhere;                 /* the bits of a warp's number, if each warp has only one turn */
    word own;                       /* the bits in which a stamp is this thread's own, and all there is */
};

static void keep_extra(const struct visit *visit, const word *slot, word stamp) {
    *extra_in(visit->access->watcher->extras, slot, __builtin_ctz(bytes_of(stamp))) = (struct extra){slot, stamp};
}

#define IS_OF_BLOCK(visit, old) ((old) - (visit)->resumed < (visit)->end - (visit)->resumed)
#define IS_SETTLED(visit, old, new, own)                                                           \
    (((old) < (visit)->horizon) | (IS_OF_BLOCK(visit, old) & (((old) < (visit)->barrier) | ((((old) ^ (new)) & (own)) == 0))))

/* A read by a block or a warp that has had its turn races with all that a new one would. */
#define STAYS(visit, old, new) ((visit)->elsewhere ? ((old) - (visit)->resumed >= (visit)->end - (visit)->resumed) | ((((old) ^ (new)) & (visit)->elsewhere) != 0) : (old) != (old))

static word block_of(const struct visit *visit, word old) {
    return IS_OF_BLOCK(visit, old) ? visit->access->watcher->block->index : block_at(old >> TIME_AT);
}

/* Machine code does not tell an atomic store from a plain one. One that is polled counts as atomic. */
static bool is_polled_store(const struct visit *visit, word store, word load) {
    const struct watch *watch = visit->access->watcher->watch;
    return watch->setup[SETUP_LOCKSTEP] && is_strong(load) && !watch->probes[probe_of(load)][PROBE_WRITES] &&
           watch->probes[probe_of(store)][PROBE_WRITES];
}

static bool is_volatile(const struct visit *visit, word stamp) {
    const word *probe = visit->access->watcher->watch->probes[MIN(probe_of(stamp), visit->access->watcher->watch->setup[SETUP_PROBES] - 1)];
    return strength_of_stamp(stamp) == STRENGTH_DEVICE && !(probe[PROBE_IS_ATOMIC] | probe[PROBE_ACQUIRES] | probe[PROBE_RELEASES]);
}

/* Code from before sm_70 counts on its lanes running in step. */
static bool is_volatile_exchange(const struct visit *visit, word old, word new) {
    const struct access *access = visit->access;
    return access->probe[PROBE_MEMORY] == MEMORY_SHARED && !access->watcher->watch->setup[SETUP_LOCKSTEP] &&
           warp_of(access->watcher, old & THREAD_BITS) == access->warp && is_volatile(visit, old) && is_volatile(visit, new);
}

static bool conflicts(const struct visit *visit, word old, word new) {
    if (old < visit->horizon || !(bytes_of(old) & bytes_of(new)))
        return false;
    const struct watcher *watcher = visit->access->watcher;
    word least = MIN(strength_of_stamp(old) % AGREED, strength_of_stamp(new));
    if (least == STRENGTH_DEVICE && !is_volatile_exchange(visit, old, new))
        return false;
    word block = block_of(visit, old);
    if (least == STRENGTH_BLOCK && block == watcher->block->index)
        return false;
    if (is_polled_store(visit, old, new) || is_polled_store(visit, new, old))
        return false;
    bool is_plain_load = !is_strong(new) && !visit->access->probe[PROBE_WRITES];
    return !is_ordered(watcher, block, old & THREAD_BITS, old >> TIME_AT, new & THREAD_BITS, is_plain_load);
}

/* The stamp in this slot, or one of its extras, that races with the new one; or 0. */
static word rival_in(const struct visit *visit, const word *slot, word new) {
    word old = __atomic_load_n(slot, __ATOMIC_RELAXED);
    if (conflicts(visit, old, new))
        return old;
    for (unsigned byte = 0; old & HAS_MORE && old >= visit->horizon && byte < 4; byte++) {
        const struct extra *extra = extra_in(visit->access->watcher->extras, slot, byte);
        if (extra->slot == slot && conflicts(visit, extra->stamp, new))
            return extra->stamp;
    }
    return 0;
}

static uint8_t stored_byte(const struct access *access, word lane, word offset) {
    word element = access->probe[PROBE_ELEMENT];
    return ((const uint8_t *)access->values[offset / element])[lane * element + offset % element];
}

/* The earlier lane of this very store that left the stamp, or MAX_LANES. */
static word twin_of(const struct visit *visit, word old, word lane) {
    const struct access *access = visit->access;
    word twin = (old & THREAD_BITS) - thread_of(access, 0);
    bool is_twin = old >> PROBE_AT == visit->stamp >> PROBE_AT && twin < lane && access->mask >> twin & 1;
    return is_twin && access->addresses[twin] == access->addresses[lane] ? twin : MAX_LANES;
}

static bool stores_the_same(const struct visit *visit, word lane, word twin, word at, unsigned bytes) {
    const struct access *access = visit->access;
    const struct worker *worker = access->watcher->worker;
    const uint8_t *memory = access->probe[PROBE_MEMORY] == MEMORY_SHARED ? worker->shared + in_block(at, worker->block->rank) : worker->reachable_pointer(worker, at);
    bool is_same = access->probe[PROBE_ELEMENT];
    EACH_LANE (byte, is_same ? bytes : 0) {
        word offset = at + byte - access->addresses[lane];
        is_same &= stored_byte(access, lane, offset) == (twin < MAX_LANES ? stored_byte(access, twin, offset) : memory[byte]);
    }
    return is_same;
}

/* Another worker stamps a word just before it stores there. Once each has come to its next access, its
   store is done. Returns false if one is waiting here too, so that nothing can be said. */
static bool await_others_stores(const struct access *access) {
    struct watcher *own = access->watcher;
    word seen[MAX_THREADS] = {0};
    bool is_pending = true, is_sure = true;
    own->awaits_others = true;
    for (word round = 0, began = now(); is_pending && is_sure && now() < began + STORE_TIME; round++) {
        is_pending = false;
        pthread_mutex_lock(&tool_lock);
        word i = 0;
        for (struct watcher *other = own->watch->watchers; other; other = other->next, i++) {
            seen[i] = round ? seen[i] : other->accesses;
            is_pending |= other != own && seen[i] == other->accesses;
            is_sure &= other == own || !other->awaits_others || seen[i] != other->accesses;
        }
        pthread_mutex_unlock(&tool_lock);
        sched_yield();
    }
    own->awaits_others = false;
    return is_sure;
}

static bool agrees_with(const struct visit *visit, word lane, word twin, word at, word rival, word new) {
    const struct access *access = visit->access;
    const struct watch *watch = access->watcher->watch;
    unsigned bytes = bytes_of(new) & bytes_of(rival);
    if (stores_the_same(visit, lane, twin, at, bytes))
        return true;
    bool may_be_storing = watch->tool.suits_many_workers && !IS_OF_BLOCK(visit, rival) && !has_reported(access, CHECK_RACE);
    return may_be_storing && (!await_others_stores(access) || stores_the_same(visit, lane, twin, at, bytes));
}

static void remember_read(const struct visit *visit, word *slot, word new) {
    word old = *slot;
    bool is_covered = old < visit->barrier || !(bytes_of(old) & ~bytes_of(new));
    bool is_synchronised = IS_OF_BLOCK(visit, old) && warp_of(visit->access->watcher, old & THREAD_BITS) == visit->access->warp &&
                           old >> TIME_AT < visit->access->watcher->block->warps[visit->access->warp].synchronised;
    if (IS_SETTLED(visit, old, new, visit->own) && is_covered) {
        *slot = new;
    } else if (is_synchronised) {
        *slot = new | (old & HAS_MORE);
    } else if (IS_SETTLED(visit, old, new, visit->own) || !STAYS(visit, old, new)) {
        *slot |= HAS_MORE;
        keep_extra(visit, slot, new);
    }
}

static word read_word(const struct visit *visit, word lane, word index, word new) {
    word *written = &visit->region->writes[index], old = *written, rival = 0;
    const struct access *access = visit->access;
    if (is_strong(new) && old >= visit->horizon)
        observe(access, lane, old >> TIME_AT);
    bool took_part = strength_of_stamp(old) == AGREED && IS_OF_BLOCK(visit, old) &&
                     warp_of(access->watcher, old & THREAD_BITS) == access->warp;
    if (!IS_SETTLED(visit, old, new, visit->own) && !took_part)
        rival = rival_in(visit, written, new);
    remember_read(visit, &visit->reads[index], new);
    return rival;
}

static word write_word(const struct visit *visit, word lane, word at, word new) {
    word index = word_index(visit->region, at), *written = &visit->region->writes[index], old = *written;
    word *read = &visit->reads[index], twin = twin_of(visit, old, lane);
    /* In machine code, a store to a word that atomics have been at, such as a lock, is atomic too. */
    if (visit->access->watcher->watch->setup[SETUP_LOCKSTEP] && visit->access->probe[PROBE_MEMORY] == MEMORY_GLOBAL &&
        ((old >= visit->horizon && is_strong(old)) || (*read >= visit->horizon && is_strong(*read))))
        new |= (word)STRENGTH_DEVICE << STRENGTH_AT;
    word rival = twin < MAX_LANES && !is_strong(new) ? old : rival_in(visit, written, new);
    if (rival && agrees_with(visit, lane, twin, at, rival, new)) {
        rival = 0;
        new |= (word)AGREED << STRENGTH_AT;
    } else if (!rival) {
        rival = rival_in(visit, read, new);
    }
    if (old >= visit->horizon && bytes_of(old) & ~bytes_of(new)) {
        keep_extra(visit, written, old & ~((word)bytes_of(new) << BYTES_AT));
        new |= HAS_MORE;
    }
    /* Other threads' atomics do not conflict with this one, so they must still find the plain write. */
    if (is_strong(new) && !is_strong(old) && old >= visit->horizon && !rival)
        *read = old & ~HAS_MORE;
    if (visit->access->probe[PROBE_IS_ATOMIC] && old >= visit->horizon && is_strong(old))
        observe(visit->access, lane, old >> TIME_AT);
    *written = new;
    return rival;
}

static word extent_of(const struct visit *visit, word rival, word lane) {
    const struct access *access = visit->access;
    word block = block_of(visit, rival), earlier = rival & THREAD_BITS;
    if (block != access->watcher->block->index)
        return is_ordered(access->watcher, block, earlier, rival >> TIME_AT, thread_of(access, lane), false) ? EXTENT_NO_ACQUIRE : EXTENT_BLOCKS;
    if (warp_of(access->watcher, earlier) != access->warp)
        return EXTENT_WARPS;
    return is_volatile_exchange(visit, rival, visit->stamp) ? EXTENT_VOLATILE_LANES : EXTENT_LANES;
}

__attribute__((noinline)) static void visit_lane(const struct visit *visit, word lane) {
    const struct access *access = visit->access;
    word start = access->addresses[lane], size = access->probe[PROBE_SIZE], rival = 0;
    for (word at = start & -4; at < start + size; at += 4) {
        word new = (visit->stamp + lane) | (word)bytes_in(at, start, size) << BYTES_AT;
        word found = access->probe[PROBE_WRITES] ? write_word(visit, lane, at, new)
                                                 : read_word(visit, lane, word_index(visit->region, at), new);
        rival = rival ?: found;
    }
    if (rival)
        report(access, lane, CHECK_RACE, (word[RECORD_COUNT]){
            [RECORD_ADDRESS] = start, [RECORD_OTHER_PROBE] = probe_of(rival) < LAST_PROBE ? probe_of(rival) : ~0ull,
            [RECORD_OTHER_BLOCK] = block_of(visit, rival), [RECORD_OTHER_THREAD] = rival & THREAD_BITS,
            [RECORD_EXTENT] = extent_of(visit, rival, lane)});
}

/* The usual cases for one lane, within one word: a plain read, or an atomic that follows another. */
static bool visit_quickly(const struct visit *visit, word lane) {
    const struct access *access = visit->access;
    word start = access->addresses[lane], size = access->probe[PROBE_SIZE], index = word_index(visit->region, start);
    word *writes = visit->region->writes + index, *reads = visit->reads + index;
    if (start % 4 + size > 4 || (is_strong(visit->stamp) && !access->probe[PROBE_IS_ATOMIC]))
        return false;
    word new = (visit->stamp + lane) | ((1ull << size) - 1) << (start % 4 + BYTES_AT), written = *writes, read = *reads;
    bool is_settled = IS_SETTLED(visit, read, new, visit->own);
    if (access->probe[PROBE_WRITES]) {
        bool is_alike = is_strong(new) && (strength_of_stamp(new) == STRENGTH_DEVICE ? written >= visit->horizon : IS_OF_BLOCK(visit, written)) &&
                        (written ^ new) % (1ull << TIME_AT) < MAX_THREADS;
        bool is_plain = !is_strong(new) && !is_strong(written) && !is_strong(read) && IS_SETTLED(visit, written, new, HAS_MORE | THREAD_BITS) && size == 4;
        if (!is_settled || !(is_alike || is_plain))
            return false;
        if (is_alike)
            observe(access, lane, written >> TIME_AT);
        *writes = new;
    } else if (!IS_SETTLED(visit, written, new, visit->own)) {
        return false;
    } else if (is_settled && size == 4) {
        *reads = new;
    } else if (is_settled || !STAYS(visit, read, new)) {
        remember_read(visit, reads, new);
    }
    return true;
}

/* The usual cases for whole groups, where no stamp calls for a closer look. Returns the lanes that
   are done. The visit is a copy, which no store can change. */
static word visit_groups(const struct visit copy) {
    const struct visit *visit = &copy;
    const struct access *access = visit->access;
    word *all_writes = visit->region->writes - visit->region->start / 4, *all_reads = visit->reads - visit->region->start / 4;
    word words = access->probe[PROBE_SIZE] / 4, done = 0, repeated = ~0ull, whole = visit->stamp | ALL_BYTES << BYTES_AT;
    bool writes = access->probe[PROBE_WRITES];
    /* Two readers are enough to race with any writer. */
    EACH_LANE (lane, access->alike & ~0ull / WHOLE_GROUP) {
        word start = access->addresses[lane], index = start / 4;
        bool is_done = start == repeated;
        for (word i = 0; !is_done && start % 4 == 0 && i < words; i++) {
            word read = all_reads[index + i];
            if (!IS_SETTLED(visit, all_writes[index + i], whole, ~0ull) || IS_SETTLED(visit, read, whole + lane, visit->own) ||
                !STAYS(visit, read, whole))
                break;
            is_done = i + 1 == words;
        }
        done |= (is_done ? WHOLE_GROUP : WHOLE_GROUP - 3) << lane;
        repeated = start;
    }
    EACH_LANE (lane, is_strong(whole) ? 0 : access->consecutive & ~0ull / WHOLE_GROUP) {
        word index = access->addresses[lane] / 4, passed = access->addresses[lane] % 4 ? 0 : WHOLE_GROUP;
        for (word i = 0; passed == WHOLE_GROUP && i < GROUP * words; i += GROUP) {
            group new = whole + lane + ((IOTA + i) >> (word)__builtin_ctzll(words));
            group written = GROUP_AT(all_writes + index + i), read = GROUP_AT(all_reads + index + i);
            word settled = BALLOT(IS_SETTLED(visit, read, new, visit->own));
            if (writes) {
                passed = settled & BALLOT(IS_SETTLED(visit, written, new, HAS_MORE | THREAD_BITS));
                if (passed == WHOLE_GROUP)
                    GROUP_AT(all_writes + index + i) = new;
            } else {
                passed = BALLOT(IS_SETTLED(visit, written, new, visit->own));
                if (settled)
                    GROUP_AT(all_reads + index + i) = IS_SETTLED(visit, read, new, visit->own) ? new : read;
                passed &= settled | BALLOT(STAYS(visit, read, new));
            }
        }
        done |= words == 1 && !writes ? passed << lane : (passed == WHOLE_GROUP) * WHOLE_GROUP << lane;
    }
    return done;
}

/* Plain accesses to whole words that no other thread has been at in this launch, such as the fields of
   a thread's own record. Returns the lanes that are done. */
static word visit_own_words(const struct visit *visit, word lanes) {
    const struct access *access = visit->access;
    word *writes = visit->region->writes - visit->region->start / 4, *reads = visit->reads - visit->region->start / 4;
    word *stamped = access->probe[PROBE_WRITES] ? writes : reads, whole = visit->stamp | ALL_BYTES << BYTES_AT;
    word horizon = visit->horizon, resumed = visit->resumed, turn = visit->end - resumed, done = 0;
    const word *addresses = access->addresses, own = HAS_MORE | THREAD_BITS | 3ull << STRENGTH_AT;
    if (is_strong(whole) || access->probe[PROBE_SIZE] != 4)
        return 0;
#define IS_FREE(old) (((old) < horizon) | (((old) - resumed < turn) & ((((old) ^ new) & own) == 0)))
    EACH_LANE (lane, lanes) {
        word index = addresses[lane] / 4, new = whole + lane;
        if (!(IS_FREE(writes[index]) & IS_FREE(reads[index]) & (addresses[lane] % 4 == 0)))
            break;
        __builtin_prefetch(writes + index + PREFETCHED), __builtin_prefetch(reads + index + PREFETCHED);
        stamped[index] = new;
        done |= 1ull << lane;
    }
    return done;
}

void check_races(const struct access *access, struct region *region) {
    const struct watcher *watcher = access->watcher;
    const struct block_state *block = watcher->block;
    if (!__atomic_load_n(&region->writes, __ATOMIC_ACQUIRE)) {
        pthread_mutex_lock(&tool_lock);
        bool is_made = make_stamps(region);
        pthread_mutex_unlock(&tool_lock);
        if (!is_made)
            give_up(watcher);
    }
    bool is_shared = region == &block->shared;
    struct visit visit = {
        access, region, reads_of(region),
        watcher->time << TIME_AT | MIN(access->number, LAST_PROBE) << PROBE_AT |
            access->probe[PROBE_STRENGTH] << STRENGTH_AT | thread_of(access, 0),
        MAX(is_shared ? block->started : 0, launch_time) << TIME_AT,
        (is_shared ? MAX(block->started, launch_time) : block->resumed) << TIME_AT,
        block->last_barrier << TIME_AT,
        watcher->lease_end << TIME_AT,
        watcher->worker->launch->words[LAUNCH_SCHEDULING] ? 0 : THREAD_BITS & -watcher->lanes,
        HAS_MORE | (watcher->watch->setup[SETUP_LOCKSTEP] ? THREAD_BITS & -watcher->lanes : THREAD_BITS),
    };
    word left = access->mask & ~visit_groups(visit);
    EACH_LANE (lane, left ? left & ~visit_own_words(&visit, left) : 0)
        if (!visit_quickly(&visit, lane))
            visit_lane(&visit, lane);
}
