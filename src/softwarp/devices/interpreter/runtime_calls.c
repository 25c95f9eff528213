/* Faults, the runtime's services, and the tools. */
#include "interpreter.h"

void check(struct call *call, u32 head, const u32 *words) {
    if (call->active & ~mask_of(place_of(call, words[0]), call->width))
        fail_with(call, DETAIL(head));
}

void check_below(struct call *call, u32 head, const u32 *words) {
    EACH_LANE (lane, call->active)
        if (get_lane(call, words[0], lane) >= get_lane(call, words[1], lane))
            fail_with(call, DETAIL(head));
}

void call_service(struct call *call, u32 head, const u32 *words) {
    word *context = call->worker->context, rows[ENGINE_WORDS][MAX_LANES] __attribute__((aligned(64)));
    word results = words[0], operands = LENGTH(head) - 1 - results;
    bool is_once = DETAIL(head) == SERVICE_CLOCK;
    call->worker->block->has_effects |= !is_once && !is_copy(DETAIL(head)) && !is_of_engine(DETAIL(head));
    for (const u32 *given = words + 1 + results, *operand = given; operand < given + operands; operand++)
        memcpy(rows[operand - given], place_of(call, *operand), call->width * (*operand & OPERAND_WIDE ? sizeof(word) : sizeof(u32)));
    ((__typeof__(&serve))context[CONTEXT_SERVICE])(context, DETAIL(head), is_once ? 1 : call->active, rows, operands, results);
    for (word i = 0; i < results; i++) {
        if (is_once)
            write_uniform(call, words[1 + i], rows[i][0]);
        else
            write_result(call, words[1 + i], rows[i]);
    }
}

/* The tools take the first value as a signed word, and each other one packed at its own size. */
static void pass_value(const struct call *call, word *row, u32 operand, unsigned size, bool is_first) {
    const vector *values = place_of(call, operand);
    size_t width = call->width;
    if (is_first && size < sizeof(word)) {
        ALL_LANES (lane, width)
            row[lane] = (int32_t)values->narrow[lane];
    } else if (size >= sizeof(u32)) {
        memcpy(row, values, width * size);
    } else {
        for (size_t lane = 0; lane < width; lane++)
            memcpy((char *)row + lane * size, &values->narrow[lane], size);
    }
}

void tell_tool(struct call *call, u32 head, const u32 *words) {
    enum { PROBE, FIRST_ANSWER, SECOND_ANSWER, GUARD, VALUES };
    typedef void event(word *context, word probe, word warp, word mask, word (*rows)[MAX_LANES]);
    word *context = call->worker->context, rows[SERVICE_WORDS][MAX_LANES];
    word mask = call->active & mask_of(place_of(call, words[GUARD]), call->width);
    rows[0][0] = rows[0][1] = 0;
    if (mask) {
        for (word i = 0; VALUES + 2 * i < LENGTH(head); i++)
            pass_value(call, rows[i], words[VALUES + 2 * i], words[VALUES + 2 * i + 1], !i);
        ((event **)context[CONTEXT_EVENTS])[DETAIL(head)](context, words[PROBE], context[CONTEXT_WARP], mask, rows);
    }
    for (int i = 0; i < 2 && words[FIRST_ANSWER] != NO_OPERAND; i++)
        write_predicate(call, words[FIRST_ANSWER + i], rows[0][i]);
}

void tally(struct call *call, u32 head, const u32 *words) {
    ((word *)call->worker->context[CONTEXT_TALLIES])[words[1]] += get_lane(call, words[0], __builtin_ctzll(call->active));
}
