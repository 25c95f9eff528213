/* Which lanes run which instruction. As in compiled code, those that are earliest in the code go first. */
#include "interpreter.h"

#define POLLS_PER_LOOK 1024
#define SPARE_STACK (256 * KIB) /* for the runtime and the tools */

static operation call_function;
static operation *const operations[OPCODE_COUNT] = {
    [OPCODE_CALL] = call_function, [OPCODE_CHECK] = check, [OPCODE_CHECK_BELOW] = check_below,
    [OPCODE_LOAD] = load, [OPCODE_STORE] = store, [OPCODE_ATOMIC] = update_atomically, [OPCODE_FENCE] = fence,
    [OPCODE_SERVICE] = call_service, [OPCODE_TELL_TOOL] = tell_tool, [OPCODE_TALLY] = tally,
    [OPCODE_READ_CONTEXT] = read_context, [OPCODE_THREAD_INDEX] = thread_index, [OPCODE_RECEIVE] = receive,
    [OPCODE_TABLE] = look_up, [OPCODE_ACTIVE_MASK] = active_mask, [OPCODE_BALLOT] = ballot,
    [OPCODE_UNBALLOT] = unballot, [OPCODE_SHUFFLE] = shuffle, [OPCODE_MATCH] = match, [OPCODE_REDUCE] = reduce,
};

/* The lanes of a call that could run, but are later in the code. The earliest come last. */
struct pending {
    unsigned count;
    word lanes;
    struct { u32 position; word lanes; } groups[MAX_LANES];
};

static void put_aside(struct pending *pending, u32 position, word lanes) {
    if (!lanes || position == LEAVES)
        return;
    unsigned at = pending->count;
    while (at && pending->groups[at - 1].position < position)
        at--;
    if (!at || pending->groups[at - 1].position != position) {
        for (unsigned i = pending->count++; i > at; i--)
            pending->groups[i] = pending->groups[i - 1];
        pending->groups[at].position = position, pending->groups[at++].lanes = 0;
    }
    pending->groups[at - 1].lanes |= lanes;
    pending->lanes |= lanes;
}

static void poll(const struct call *call) {
    struct worker *worker = call->worker;
    if (__atomic_load_n(&worker->context[CONTEXT_STOP], __ATOMIC_RELAXED))
        fail_with(call, FAULT_STOPPED);
    if (++worker->polls % POLLS_PER_LOOK == 0)
        worker->reconsider_tier(worker);
}

static void place_frame(struct call *call, char *frame) {
    char *constants = (char *)call->program + call->program[HEADER_CONSTANTS];
    for (int flags = 0; flags <= OPERAND_FLAGS; flags++)
        call->bases[flags] = (flags & OPERAND_CONSTANT ? constants : frame) - flags;
}

void begin_call(struct call *callee, const struct call *caller, char *frame, const u32 *prologue) {
    *callee = (struct call){caller->worker, caller->program, caller->width, .active = caller->active, .is_alone = true};
    place_frame(callee, frame);
    memset(frame, 0, prologue[PROLOGUE_LASTING_SIZE]);
}

static void call_function(struct call *call, u32 head, const u32 *words) {
    const u32 *prologue = call->program + words[0], *arguments = words + 1;
    if ((char *)__builtin_frame_address(0) < call->worker->stack + SPARE_STACK + prologue[PROLOGUE_FRAME_SIZE])
        fail_with(call, FAULT_STACK_OVERFLOW);
    poll(call); /* recursion can take as long as a loop */
    _Alignas(64) char frame[prologue[PROLOGUE_FRAME_SIZE] + 1];
    struct call callee;
    begin_call(&callee, call, frame, prologue);
    for (u32 i = 0; i < prologue[PROLOGUE_PARAMETERS]; i++)
        copy_lanes(&callee, prologue[PROLOGUE_COUNT + i], place_of(call, arguments[i]), ~0ull);
    const void *outer = call->worker->calling_instruction;
    call->worker->calling_instruction = words;
    run_function(&callee, first_instruction(prologue), call, arguments + prologue[PROLOGUE_PARAMETERS]);
    call->worker->calling_instruction = outer;
}

/* Where the values that lanes bring to a wait lie, and how often they have come to a yield. */
struct waits {
    u32 brought[WAIT_WORDS][MAX_LANES];
    unsigned yields;
};

/* Returns whether the lanes go on at once. Otherwise the scheduler has them. */
static bool wait(struct call *call, const u32 *inst, word pending, struct waits *waits) {
    enum { TAG = 1, PATIENCE, OPERANDS };
    word *context = call->worker->context, count = 1 + LENGTH(*inst) - OPERANDS, members = 0;
    for (word i = 0; i < count; i++)
        memcpy(waits->brought[i], place_of(call, inst[OPERANDS + i]), call->width * sizeof(u32));
    switch (DETAIL(*inst)) {
    case WAIT_CONVERGE:
        EACH_LANE (lane, pending | context[CONTEXT_WAITING_LANES] ? call->active : 0)
            members |= waits->brought[0][lane];
        if (members & (pending | context[CONTEXT_WAITING_LANES]))
            break;
        context[CONTEXT_WAIT_RESULT] = call->active, context[CONTEXT_EXCHANGE] = (word)waits->brought;
        return true;
    case WAIT_REJOIN:
        if (!context[CONTEXT_WAITING_LANES])
            return true;
        break;
    case WAIT_YIELD:
        if (++waits->yields % inst[PATIENCE])
            return true;
    }
    word after = inst + 1 + LENGTH(*inst) - call->program;
    ((__typeof__(&park_lanes))context[CONTEXT_WAIT])(context, context[CONTEXT_WARP], DETAIL(*inst), inst[TAG], after, call->active, waits->brought, count);
    return false;
}

static void yield_at(const struct call *call, word position, word lanes) {
    word *context = call->worker->context;
    ((__typeof__(&park_lanes))context[CONTEXT_WAIT])(context, context[CONTEXT_WARP], WAIT_YIELD, 0, position, lanes, NULL, 0);
}

/* If the debugger holds the lanes at this point, the rest of their warp stays where it is too. */
static bool is_held(struct call *call, const u32 *inst, struct pending *pending) {
    enum { NUMBER = 3, TAKES_PART };
    word mask = 0;
    EACH_LANE (lane, call->active)
        mask |= get_lane(call, inst[TAKES_PART], lane) << lane;
    if (!debugger_of(call->worker->launch)->holds(call->worker, get_lane(call, inst[NUMBER], 0), mask))
        return false;
    call->worker->block->warps[call->worker->context[CONTEXT_WARP]].is_held = true;
    yield_at(call, inst - call->program, call->active);
    while (pending->count--)
        yield_at(call, pending->groups[pending->count].position, pending->groups[pending->count].lanes);
    return true;
}

/* So that they still meet where they would have, lanes that were held together go on together. */
static void take_back_held(struct call *call, struct pending *pending) {
    word *context = call->worker->context;
    struct warp *warp = &call->worker->block->warps[context[CONTEXT_WARP]];
    EACH_LANE (lane, warp->ready)
        put_aside(pending, warp->point[lane], 1ull << lane);
    context[CONTEXT_WAITING_LANES] &= ~warp->ready;
    warp->ready = warp->is_held = 0;
}

/* Until all of the call's lanes have returned, exited, or been handed to the scheduler. Only a kernel,
   which has no caller, can wait. */
void run_function(struct call *call, const u32 *inst, const struct call *caller, const u32 *results) {
    struct pending pending;
    struct waits waits;
    pending.count = pending.lanes = waits.yields = 0;
    if (!caller && debugger_of(call->worker->launch) && call->worker->block->warps[call->worker->context[CONTEXT_WARP]].is_held)
        take_back_held(call, &pending);
    for (;;) {
        u32 head = *inst;
        if (OPCODE(head) == OPCODE_LANEWISE) {
            if (DETAIL(head) || (!call->is_alone && inst[1] & OPERAND_LASTING))
                run_lanewise_with_care(call, inst);
            else
                lanewise_functions[LENGTH(head)](place_of(call, inst[1]), place_of(call, inst[2]), place_of(call, inst[3]),
                                                 place_of(call, inst[4]), call->width);
            inst += 5;
            continue;
        }
        call->worker->instruction = inst;
        if (operations[OPCODE(head)]) {
            operations[OPCODE(head)](call, head, inst + 1);
            inst += 1 + LENGTH(head);
            continue;
        }
        bool is_point = OPCODE(head) == OPCODE_WAIT && DETAIL(head) == WAIT_POINT;
        if (is_point && is_held(call, inst, &pending))
            return;
        if (is_point || (OPCODE(head) == OPCODE_WAIT && wait(call, inst, pending.lanes, &waits))) {
            inst += 1 + LENGTH(head);
            continue;
        }
        if (OPCODE(head) == OPCODE_JUMP) {
            put_aside(&pending, inst[1], call->active);
        } else if (OPCODE(head) == OPCODE_BRANCH) {
            word taken = mask_of(place_of(call, inst[1]), call->width);
            put_aside(&pending, inst[2], call->active & taken);
            put_aside(&pending, inst[3], call->active & ~taken);
        } else if (OPCODE(head) == OPCODE_RETURN) {
            for (u32 i = 0; i < LENGTH(head); i++)
                copy_lanes(caller, results[i], place_of(call, inst[1 + i]), call->active);
        }
        if (!pending.count--)
            return;
        const u32 *next = call->program + pending.groups[pending.count].position;
        pending.lanes ^= call->active = pending.groups[pending.count].lanes;
        call->is_alone = !pending.lanes && (caller || !call->worker->context[CONTEXT_WAITING_LANES]);
        if (next <= inst)
            poll(call);
        inst = next;
    }
}

static word lanes_with_threads(const word *context, word width) {
    const word *sizes = &context[CONTEXT_BLOCK_SIZE_X];
    word left = sizes[0] * sizes[1] * sizes[2] - context[CONTEXT_WARP] * width;
    return left < MAX_LANES ? (1ull << left) - 1 : ~0ull;
}

/* One turn of some lanes of a warp. */
EXPORT void softwarp_interpret(word *context) {
    struct worker *worker = (struct worker *)context;
    const u32 *program = (u32 *)worker->launch->words[LAUNCH_PROGRAM], *prologue = program + program[HEADER_KERNEL];
    const u32 *inst = program + context[CONTEXT_RESUME_POINT];
    char *frame = worker->block->frames + context[CONTEXT_WARP] * program[HEADER_WAITS] * prologue[PROLOGUE_FRAME_SIZE];
    struct call call = {worker, program, program[HEADER_WIDTH], .active = context[CONTEXT_RESUME_MASK],
                        .is_alone = !context[CONTEXT_WAITING_LANES]};
    place_frame(&call, frame);
    if (inst == program) {
        inst = first_instruction(prologue);
        memset(frame, 0, prologue[PROLOGUE_LASTING_SIZE]);
        if (program[HEADER_THREADS_ONLY])
            call.active &= lanes_with_threads(context, call.width);
    }
    poll(&call);
    /* The lanes that the scheduler resumes next need these as it has set them. */
    word result = context[CONTEXT_WAIT_RESULT], exchange = context[CONTEXT_EXCHANGE];
    run_function(&call, inst, NULL, NULL);
    context[CONTEXT_WAIT_RESULT] = result, context[CONTEXT_EXCHANGE] = exchange;
    worker->instruction = NULL;
}
