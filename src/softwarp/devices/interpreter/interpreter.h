/* Runs bytecode, a warp at a time. To the scheduler it is a kernel like any other.
   The numbers come from abi/bytecode.py. */
#pragma once

#include "../native/runtime.h"

#include <string.h>

#define OPCODE(head) ((head) & 0xFF)
#define DETAIL(head) ((head) >> 8 & 0xFF)
#define LENGTH(head) ((head) >> 16)
#define OPERAND_FLAGS (OPERAND_CONSTANT | OPERAND_WIDE | OPERAND_LASTING)
#define NOT_INLINED __attribute__((noinline))

/* A loop over all lanes, active or not, in which no lane depends on another. */
#define ALL_LANES(lane, width)                                                                     \
    _Pragma("clang loop vectorize(assume_safety) vectorize_width(32) interleave(disable) unroll(disable)") \
    for (size_t lane = 0; lane < ((width) & ~(CHUNK_LANES - 1)); lane++)

typedef uint32_t u32;
typedef uint64_t u64;
typedef union { _Alignas(64) u32 narrow[MAX_LANES]; u64 wide[MAX_LANES]; } vector;

/* One call of a function, by some lanes of a warp. */
struct call {
    struct worker *worker;
    const u32 *program;
    size_t width;
    char *bases[OPERAND_FLAGS + 1]; /* for each set of flags, what makes an operand its address */
    word active;
    bool is_alone; /* no other lanes need the frame */
};

static inline void *place_of(const struct call *call, u32 operand) { return call->bases[operand & OPERAND_FLAGS] + operand; }

static inline u64 get_lane(const struct call *call, u32 operand, unsigned lane) {
    const vector *values = place_of(call, operand);
    return operand & OPERAND_WIDE ? values->wide[lane] : values->narrow[lane];
}

static inline void set_lane(const struct call *call, u32 operand, unsigned lane, u64 value) {
    vector *values = place_of(call, operand);
    if (operand & OPERAND_WIDE)
        values->wide[lane] = value;
    else
        values->narrow[lane] = value;
}

typedef u32 words_of_chunk __attribute__((ext_vector_type(CHUNK_LANES), aligned(4)));
typedef bool bits_of_chunk __attribute__((ext_vector_type(CHUNK_LANES)));

/* The lanes whose value is not zero. */
static inline word mask_of(const u32 *values, size_t width) {
    word mask = 0;
    for (size_t first = 0; first < width; first += CHUNK_LANES)
        mask |= (word)__builtin_bit_cast(u32, __builtin_convertvector(*(words_of_chunk *)(values + first) != 0, bits_of_chunk)) << first;
    return mask;
}

static inline _Noreturn void fail_with(const struct call *call, word fault) {
    word *context = call->worker->context;
    ((void (*)(word *, word))context[CONTEXT_FAIL])(context, fault);
    __builtin_unreachable();
}

/* vectors.c */
void copy_lanes(const struct call *call, u32 dest, const void *values, word mask);
void write_result(const struct call *call, u32 dest, const void *values);
void write_uniform(const struct call *call, u32 dest, u64 value);
void write_predicate(const struct call *call, u32 dest, word mask);

/* lanewise.c */
typedef void lanewise(void *result, const void *a, const void *b, const void *c, size_t width);
extern lanewise *const lanewise_functions[LANEWISE_COUNT * FORMS];
void run_lanewise_with_care(const struct call *call, const u32 *inst);
u64 updated(unsigned update, unsigned size, u64 old, u64 operand, u64 other);

/* warps.c, memory.c and runtime_calls.c have one of these for each opcode. */
typedef void operation(struct call *call, u32 head, const u32 *words);
operation read_context, thread_index, receive, look_up, active_mask, ballot, unballot, shuffle, match, reduce;
operation load, store, update_atomically, fence;
operation check, check_below, call_service, tell_tool, tally;

/* control.c */
void begin_call(struct call *callee, const struct call *caller, char *frame, const u32 *prologue);
void run_function(struct call *call, const u32 *inst, const struct call *caller, const u32 *results);
static inline const u32 *first_instruction(const u32 *prologue) { return prologue + PROLOGUE_COUNT + prologue[PROLOGUE_PARAMETERS]; }
