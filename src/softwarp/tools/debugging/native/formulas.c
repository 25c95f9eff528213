/* Evaluates the debugger's expressions for one thread. Conditions run here too, since a round trip for each thread would be far too slow. */
#include "debugger.h"

static double real(word bits) { return __builtin_bit_cast(double, bits); }
static word bits_of(double value) { return __builtin_bit_cast(word, value); }

static word index_along(struct viewer viewer, word axis) {
    const word *context = viewer.session->worker->context, *sizes = &context[axis < 3 ? CONTEXT_BLOCK_SIZE_X : CONTEXT_GRID_X];
    word rest = axis < 3 ? viewer.thread : viewer.block->index;
    for (word i = 0; i < axis % 3; i++)
        rest /= sizes[i];
    return rest % sizes[axis % 3];
}

static word of_one(word term, word x) {
    switch (term) {
    case TERM_ROUND_TO_SINGLE: return bits_of((float)real(x));
    case TERM_FROM_SIGNED: return bits_of((int64_t)x);
    case TERM_FROM_UNSIGNED: return bits_of(x);
    default: return real(x) >= 0x1p64 ? ~0ull : real(x) >= 0 ? (word)real(x) : real(x) > -0x1p63 ? (int64_t)real(x) : 1ull << 63;
    }
}

static word of_two(word term, word x, word y) {
    switch (term) {
    case TERM_ADD: return x + y;
    case TERM_SUB: return x - y;
    case TERM_MUL: return x * y;
    case TERM_AND: return x & y;
    case TERM_OR: return x | y;
    case TERM_XOR: return x ^ y;
    case TERM_SHL: return y < 64 ? x << y : 0;
    case TERM_LSHR: return y < 64 ? x >> y : 0;
    case TERM_ASHR: return (int64_t)x >> (y < 64 ? y : 63);
    case TERM_DIV_S: return y == ~0ull ? -x : (word)((int64_t)x / (int64_t)y);
    case TERM_DIV_U: return x / y;
    case TERM_REM_S: return y == ~0ull ? 0 : (int64_t)x % (int64_t)y;
    case TERM_REM_U: return x % y;
    case TERM_EQUAL: return x == y;
    case TERM_LESS_S: return (int64_t)x < (int64_t)y;
    case TERM_LESS_U: return x < y;
    case TERM_FADD: return bits_of(real(x) + real(y));
    case TERM_FSUB: return bits_of(real(x) - real(y));
    case TERM_FMUL: return bits_of(real(x) * real(y));
    case TERM_FDIV: return bits_of(real(x) / real(y));
    case TERM_FEQUAL: return real(x) == real(y);
    default: return real(x) < real(y);
    }
}

static word load(struct viewer viewer, word size, word *top) {
    word address = *top, writer[WRITER_COUNT];
    if (!peek(viewer, address, size, top))
        return *top = address, PROBLEM_UNREADABLE;
    return is_in(LOCAL_WINDOW, address) && !find_writer(viewer, address, writer) ? PROBLEM_UNSET : PROBLEM_NONE;
}

/* How far to skip. If it has passed none of the points, that is nothing. */
static word after_latest(const word *call, const word *pairs, word count) {
    word latest = 0, distance = 0;
    for (const word *pair = pairs; call && pair < pairs + 2 * count; pair += 2)
        if (time_at(call, pair[0]) > latest)
            latest = time_at(call, pair[0]), distance = pair[1];
    return 2 * count + distance;
}

/* Returns the `Problem`. */
word evaluate(struct viewer viewer, word depth, const word *formula, word *value) {
    const struct worker *worker = viewer.session->worker;
    const word *call = viewer.block ? call_at_depth(&viewer.block->threads[viewer.thread], depth) : NULL;
    word stack[STACK_WORDS + 1] = {0}, *top = stack, problem = PROBLEM_NONE;
    for (word term; !problem && (term = *formula++) != TERM_END;) {
        word given = term <= TERM_SKIP_IF_ZERO ? *formula++ : 0;
        if (top == stack + STACK_WORDS)
            return PROBLEM_TOO_DEEP;
        if (!viewer.block && (term == TERM_REGISTER || term == TERM_INDEX))
            return PROBLEM_NO_SUCH_CALL;
        switch (term) {
        case TERM_NUMBER: *++top = given; break;
        case TERM_REGISTER: problem = !call ? PROBLEM_NO_SUCH_CALL : read_register(call, given, ++top) ? PROBLEM_NONE : PROBLEM_UNSET; break;
        case TERM_CONTEXT: *++top = worker->context[given]; break;
        case TERM_INDEX: *++top = index_along(viewer, given); break;
        case TERM_LOAD: problem = load(viewer, given, top); break;
        case TERM_EXTEND: *top = (int64_t)(*top << (64 - given)) >> (64 - given); break;
        case TERM_WIDEN: *top = given == 8 ? *top : bits_of(given == 4 ? __builtin_bit_cast(float, (uint32_t)*top) : (float)__builtin_bit_cast(_Float16, (uint16_t)*top)); break;
        case TERM_LATEST: formula += after_latest(call, formula, given); break;
        case TERM_FAIL: problem = given; break;
        case TERM_SKIP: formula += given; break;
        case TERM_SKIP_IF_ZERO: formula += *top-- ? 0 : given; break;
        case TERM_ARGUMENTS: *++top = (word)worker->arguments; break;
        case TERM_ROUND_TO_SINGLE ... TERM_TO_INTEGER: *top = of_one(term, *top); break;
        default:
            if (term >= TERM_DIV_S && term <= TERM_REM_U && !*top)
                return PROBLEM_BY_ZERO;
            top--, *top = of_two(term, top[0], top[1]);
        }
    }
    *value = *top;
    return problem;
}
