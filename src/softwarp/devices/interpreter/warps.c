/* What a warp is told, and what its lanes read of each other. */
#include "interpreter.h"

static word all_lanes(const struct call *call) { return ~0ull >> (MAX_LANES - call->width); }

void read_context(struct call *call, u32 head, const u32 *words) {
    u64 value;
    memcpy(&value, (char *)call->worker->context + words[1], sizeof value);
    write_uniform(call, words[0], value & ~0ull >> (64 - 8 * words[2]));
}

void thread_index(struct call *call, u32 head, const u32 *words) {
    const word *context = call->worker->context, *sizes = &context[CONTEXT_BLOCK_SIZE_X];
    size_t width = call->width;
    u32 axis = words[1], first = context[CONTEXT_WARP] * width;
    /* Floats divide such small numbers exactly, and in vectors. */
    float step = axis == 0 ? 1 : axis == 1 ? sizes[0] : sizes[0] * sizes[1], size = sizes[axis];
    vector result;
    ALL_LANES (lane, width) {
        int rest = (int)(first + lane) / step;
        result.narrow[lane] = rest - (int)(rest / size) * (int)size;
    }
    write_result(call, words[0], &result);
}

void receive(struct call *call, u32 head, const u32 *words) {
    const u32(*rows)[MAX_LANES] = (void *)call->worker->context[CONTEXT_EXCHANGE];
    write_result(call, words[0], rows[1 + words[1]]);
}

static void gather(struct call *call, u32 dest, const void *values, const u32 *indices, u32 kept_bits, u32 last) {
    vector result;
    for (size_t lane = 0; lane < call->width; lane++) {
        u32 index = (indices[lane] & kept_bits) < last ? indices[lane] & kept_bits : last;
        if (dest & OPERAND_WIDE)
            result.wide[lane] = ((const u64 *)values)[index];
        else
            result.narrow[lane] = ((const u32 *)values)[index];
    }
    write_result(call, dest, &result);
}

void look_up(struct call *call, u32 head, const u32 *words) {
    gather(call, words[0], place_of(call, words[2]), place_of(call, words[1]), ~0u, words[3] - 1);
}

void shuffle(struct call *call, u32 head, const u32 *words) {
    gather(call, words[0], place_of(call, words[1]), place_of(call, words[2]), call->width - 1, call->width - 1);
}

void active_mask(struct call *call, u32 head, const u32 *words) { write_uniform(call, words[0], call->active); }

void ballot(struct call *call, u32 head, const u32 *words) {
    write_uniform(call, words[0], mask_of(place_of(call, words[1]), call->width));
}

void unballot(struct call *call, u32 head, const u32 *words) {
    write_predicate(call, words[0], get_lane(call, words[1], __builtin_ctzll(call->active)));
}

void match(struct call *call, u32 head, const u32 *words) {
    vector result;
    EACH_LANE (lane, all_lanes(call)) {
        word alike = 0;
        EACH_LANE (other, all_lanes(call))
            alike |= (word)(get_lane(call, words[1], other) == get_lane(call, words[1], lane)) << other;
        if (words[0] & OPERAND_WIDE)
            result.wide[lane] = alike;
        else
            result.narrow[lane] = alike;
    }
    write_result(call, words[0], &result);
}

static u64 identity_of(unsigned update, unsigned size) {
    u64 sign = 1ull << (8 * size - 1);
    if (update == UPDATE_MIN_S || update == UPDATE_MAX_S)
        return sign - (update == UPDATE_MIN_S);
    return update == UPDATE_AND || update == UPDATE_MIN_U ? sign | (sign - 1) : 0;
}

void reduce(struct call *call, u32 head, const u32 *words) {
    unsigned size = words[0] & OPERAND_WIDE ? 8 : 4;
    vector result;
    word members = 0;
    u64 total = identity_of(DETAIL(head), size);
    EACH_LANE (lane, all_lanes(call)) {
        if (members != get_lane(call, words[2], lane)) {
            members = get_lane(call, words[2], lane), total = identity_of(DETAIL(head), size);
            EACH_LANE (member, members & all_lanes(call))
                total = updated(DETAIL(head), size, total, get_lane(call, words[1], member), 0);
        }
        if (size == 8)
            result.wide[lane] = total;
        else
            result.narrow[lane] = total;
    }
    write_result(call, words[0], &result);
}
