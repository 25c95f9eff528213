/* Loads, stores and atomics. They reach the same places, and fault alike, as those of compiled code. */
#include "interpreter.h"

#define LOCAL_WORD 4

/* Where each lane's access begins. */
struct places {
    word mask;
    size_t step; /* from one word of a lane to its next, since the lanes' stacks are interleaved */
    _Alignas(64) word at[MAX_LANES];
};

static void require_none(const struct call *call, const struct places *places, const u32 *flaws, word fault) {
    if (mask_of(flaws, call->width) & places->mask)
        fail_with(call, fault);
}

static void require_reached(const struct call *call, const struct places *places, word slot, word size) {
    typedef void guard(word *context, word slot, word mask, const word *addresses, word size);
    word *context = call->worker->context;
    ((guard *)context[CONTEXT_REQUIRE_REACHABLE])(context, slot, places->mask, places->at, size);
}

static void find_global(const struct call *call, const u32 *reach, word size, bool writes, struct places *places) {
    const word *context = call->worker->context, *addresses = place_of(call, reach[REACH_ADDRESS]);
    word window = context[CONTEXT_WINDOW], length = context[CONTEXT_WINDOW_SIZE], closed = context[CONTEXT_CLOSED_OFFSET];
    word shift = (int32_t)reach[REACH_OFFSET] - window, low_bits = reach[REACH_ALIGN] - 1;
    size_t width = call->width;
    u32 flaws[MAX_LANES];
    ALL_LANES (lane, width)
        flaws[lane] = (addresses[lane] + shift) & low_bits;
    require_none(call, places, flaws, FAULT_MISALIGNED_ADDRESS);
    if (call->worker->launch->words[LAUNCH_GUARDS]) {
        ALL_LANES (lane, width) {
            word distance = addresses[lane] + shift;
            places->at[lane] = window + (distance - closed < length ? distance - closed : distance);
        }
        require_reached(call, places, 2 * (reach - call->program) % SERVICE_SLOT + writes, size);
    } else {
        ALL_LANES (lane, width) {
            word distance = (addresses[lane] + shift) & ~closed;
            places->at[lane] = window + (distance < length ? distance : length);
        }
    }
}

static void find_shared(const struct call *call, const u32 *reach, word size, struct places *places) {
    const word *context = call->worker->context;
    const int32_t *addresses = place_of(call, reach[REACH_ADDRESS]);
    u32 offset = reach[REACH_OFFSET], low_bits = reach[REACH_ALIGN] - 1, below = call->program[HEADER_RESERVED_SHARED];
    u32 all = context[CONTEXT_SHARED_SIZE] + below, room = all < size ? 0 : all - size + 1;
    u32 within = context[CONTEXT_CLUSTER_SHAPE] ? offset_in_block(~0u) : ~0u; /* a block that is not there has no pages */
    size_t width = call->width;
    u32 misaligned[MAX_LANES], beyond[MAX_LANES];
    ALL_LANES (lane, width) {
        misaligned[lane] = (addresses[lane] + offset) & low_bits;
        beyond[lane] = ((addresses[lane] + offset + below) & within) >= room;
        places->at[lane] = (int64_t)addresses[lane] + (int32_t)offset;
    }
    require_none(call, places, misaligned, FAULT_MISALIGNED_ADDRESS);
    if (reach[REACH_IS_BOUNDED])
        require_none(call, places, beyond, FAULT_BEYOND_SHARED);
    if (call->worker->launch->words[LAUNCH_GUARDS] == GUARDS_ALL)
        require_reached(call, places, SHARED_SLOT, size);
    word start = context[CONTEXT_SHARED];
    ALL_LANES (lane, width)
        places->at[lane] += start;
}

static void find_local(const struct call *call, const u32 *reach, word size, struct places *places) {
    const word *context = call->worker->context, *launch = call->worker->launch->words;
    const u32 *addresses = place_of(call, reach[REACH_ADDRESS]);
    u32 offset = reach[REACH_OFFSET], low_bits = reach[REACH_ALIGN] - 1, lanes = launch[LAUNCH_LANES];
    u32 stack = launch[LAUNCH_STACK_SIZE], room = stack < size ? 0 : stack - size + 1;
    word start = context[CONTEXT_SCRATCH] + context[CONTEXT_WARP] * call->program[HEADER_WAITS] * stack * lanes;
    size_t width = call->width;
    u32 misaligned[MAX_LANES], beyond[MAX_LANES];
    ALL_LANES (lane, width) {
        u32 address = addresses[lane] + offset, within = address % LOCAL_WORD;
        misaligned[lane] = address & low_bits, beyond[lane] = address >= room;
        places->at[lane] = start + (address - within) * lanes + within + LOCAL_WORD * lane;
    }
    require_none(call, places, beyond, FAULT_ILLEGAL_LOCAL_ADDRESS);
    require_none(call, places, misaligned, FAULT_MISALIGNED_ADDRESS);
    places->step = LOCAL_WORD * lanes;
}

/* Of `count` values. Returns whether any lane takes part. */
static bool find(const struct call *call, const u32 *reach, word count, bool writes, struct places *places) {
    word size = count * reach[REACH_SIZE];
    places->mask = reach[REACH_WHOLE_WARP] ? call->worker->launch->words[LAUNCH_FULL_MASK] : call->active;
    places->step = LOCAL_WORD;
    if (reach[REACH_GUARD] != NO_OPERAND)
        places->mask &= mask_of(place_of(call, reach[REACH_GUARD]), call->width);
    if (!places->mask)
        return false;
    if (reach[REACH_MEMORY] == MEMORY_GLOBAL) {
        find_global(call, reach, size, writes, places);
        call->worker->block->has_effects |= writes;
    } else if (reach[REACH_MEMORY] == MEMORY_SHARED) {
        find_shared(call, reach, size, places);
    } else {
        find_local(call, reach, size, places);
    }
    return true;
}

static void order_if_asked(const u32 *reach) {
    if (reach[REACH_IS_FENCED])
        atomic_thread_fence(memory_order_seq_cst);
}

void fence(struct call *call, u32 head, const u32 *words) { atomic_thread_fence(memory_order_seq_cst); }

/* Whether the chunk of lanes from `first` on all take part, each `stride` bytes after the one before. */
static bool is_regular(const struct places *places, size_t first, word stride) {
    word differences = 0;
    for (size_t lane = 0; lane < CHUNK_LANES; lane++)
        differences |= (places->at[first + lane] - lane * stride) ^ places->at[first];
    return !differences && (u32)(places->mask >> first) == ~0u;
}

/* Moves one value between memory and a vector. The other parameters are constants where it is inlined. */
__attribute__((always_inline)) static inline void move_value(const struct call *call, const struct places *places, word offset,
                                                             char *values, size_t size, bool stores) {
    size_t held = size < sizeof(u32) ? sizeof(u32) : size;
    for (size_t first = 0; first < call->width; first += CHUNK_LANES) {
        char *start = (char *)places->at[first] + offset, *own = values + first * held;
        if (size == held && is_regular(places, first, size)) {
            memcpy(stores ? start : own, stores ? own : start, CHUNK_LANES * size);
            continue;
        }
        if (!stores && is_regular(places, first, 0)) {
            u64 value = 0;
            memcpy(&value, start, size);
            for (size_t lane = 0; lane < CHUNK_LANES; lane++)
                memcpy(own + lane * held, &value, held);
            continue;
        }
        EACH_LANE (lane, (u32)(places->mask >> first)) {
            char *place = (char *)places->at[first + lane] + offset;
            u64 value = 0;
            memcpy(&value, stores ? own + lane * held : place, size);
            memcpy(stores ? place : own + lane * held, &value, stores ? size : held);
        }
    }
}

static void move_halves(const struct places *places, word offset, vector *values, bool stores) {
    EACH_LANE (lane, places->mask) {
        for (int half = 0; half < 2; half++) {
            void *place = (char *)places->at[lane] + offset + half * places->step, *own = &values->narrow[2 * lane + half];
            memcpy(stores ? place : own, stores ? own : place, LOCAL_WORD);
        }
    }
}

__attribute__((always_inline)) static inline void move_values(const struct call *call, const struct places *places, word size,
                                                              const u32 *operands, word count, bool stores) {
    for (word i = 0; i < count; i++) {
        word within = i * size % LOCAL_WORD, offset = i * size / LOCAL_WORD * places->step + within;
        void *values = place_of(call, operands[i]);
        if (size == 4)
            move_value(call, places, offset, values, 4, stores);
        else if (size == 8 && places->step != LOCAL_WORD)
            move_halves(places, offset, values, stores);
        else if (size == 8)
            move_value(call, places, offset, values, 8, stores);
        else if (size == 2)
            move_value(call, places, offset, values, 2, stores);
        else
            move_value(call, places, offset, values, 1, stores);
    }
}

void load(struct call *call, u32 head, const u32 *reach) {
    struct places places;
    if (find(call, reach, LENGTH(head) - REACH_COUNT, false, &places)) {
        order_if_asked(reach);
        move_values(call, &places, reach[REACH_SIZE], reach + REACH_COUNT, LENGTH(head) - REACH_COUNT, false);
        order_if_asked(reach);
    }
}

void store(struct call *call, u32 head, const u32 *reach) {
    struct places places;
    if (find(call, reach, LENGTH(head) - REACH_COUNT, true, &places)) {
        order_if_asked(reach);
        move_values(call, &places, reach[REACH_SIZE], reach + REACH_COUNT, LENGTH(head) - REACH_COUNT, true);
        order_if_asked(reach);
    }
}

/* An update that is a function of the old value and the operands. It runs for one lane. */
static u64 apply(const struct call *call, const u32 *prologue, const u64 *arguments, u32 dest) {
    _Alignas(64) char frame[prologue[PROLOGUE_FRAME_SIZE] + 1];
    const void *atomic = call->worker->instruction;
    vector result;
    struct call callee, receiver = *call;
    u32 into = dest & OPERAND_WIDE;
    receiver.bases[into] = (char *)&result - into;
    begin_call(&callee, call, frame, prologue);
    callee.active = 1;
    for (u32 i = 0; i < prologue[PROLOGUE_PARAMETERS]; i++)
        set_lane(&callee, prologue[PROLOGUE_COUNT + i], 0, arguments[i]);
    run_function(&callee, first_instruction(prologue), &receiver, &into);
    call->worker->instruction = atomic;
    return get_lane(&receiver, into, 0);
}

#define SWAP(T) __atomic_compare_exchange_n((T *)place, (T *)old, new, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
static bool swap_if_unchanged(void *place, word size, u64 *old, u64 new) {
    return size == 8 ? SWAP(u64) : size == 4 ? SWAP(u32) : size == 2 ? SWAP(uint16_t) : SWAP(uint8_t);
}

static void move_one(const struct places *places, unsigned lane, word size, u64 *value, bool stores) {
    for (word done = 0; done < size; done += LOCAL_WORD) {
        char *place = (char *)places->at[lane] + done / LOCAL_WORD * places->step, *own = (char *)value + done;
        if (size >= LOCAL_WORD)
            memcpy(stores ? place : own, stores ? own : place, LOCAL_WORD);
        else
            memcpy(stores ? place : own, stores ? own : place, size);
    }
}

/* In the order of the lanes. Only global memory is shared with other workers. */
void update_atomically(struct call *call, u32 head, const u32 *reach) {
    enum { RESULT = REACH_COUNT, FUNCTION, OPERANDS, MOST_ARGUMENTS = 4 };
    word size = reach[REACH_SIZE];
    struct places places;
    if (!find(call, reach, 1, true, &places))
        return;
    order_if_asked(reach);
    EACH_LANE (lane, places.mask) {
        u64 arguments[MOST_ARGUMENTS] = {0}, *old = arguments, new;
        for (u32 i = OPERANDS; i < LENGTH(head); i++)
            arguments[1 + i - OPERANDS] = get_lane(call, reach[i], lane);
        move_one(&places, lane, size, old, false);
        do {
            new = reach[FUNCTION] ? apply(call, call->program + reach[FUNCTION], arguments, reach[RESULT])
                                  : updated(DETAIL(head), size, *old, arguments[1], arguments[2]);
        } while (reach[REACH_MEMORY] == MEMORY_GLOBAL && !swap_if_unchanged((void *)places.at[lane], size, old, new));
        if (reach[REACH_MEMORY] != MEMORY_GLOBAL)
            move_one(&places, lane, size, &new, true);
        set_lane(call, reach[RESULT], lane, *old);
    }
    order_if_asked(reach);
}
