/* Runs the routines of libraries. Their functions get only memory that the device may use. */
#include "core.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BRIEF_ROUTINE (32 * KIB) /* of operands, which take less time than waking a thread */
#define HUGE_PAGE (2 * MIB)

struct operand { OPERAND_FIELDS; };
struct routine {
    ROUTINE_FIELDS;
    struct operand operand[];
};
struct step {
    STEP_FIELDS;
    word argument[];
};

static unsigned computing_routines;
static bool is_exiting;

bool is_brief_routine(const struct work *work) {
    const struct routine *routine = (struct routine *)work->source;
    double bytes = 0;
    for (word i = 0; i < routine->operands; i++)
        bytes += (double)routine->operand[i].width * routine->operand[i].height;
    return !routine->may_wait && bytes * routine->batch <= BRIEF_ROUTINE;
}

static word require_range(struct node *node, word address, word size, word alignment, bool writes) {
    word fault = range_fault(node->domain, address, size, writes) ?: address % alignment ? FAULT_MISALIGNED_ADDRESS : 0;
    struct routine *routine = node->staged;
    if (fault)
        routine->bad_address = address, routine->bad_size = size, routine->was_write = writes;
    return fault;
}

static word locate_operand(struct node *node, const struct operand *operand, word item, word *area) {
    word address = operand->address + item * operand->stride;
    if (!operand->width || !operand->height)
        return *area = 0;
    if (operand->is_listed) {
        TRY(require_range(node, address, sizeof(word), sizeof(word), false));
        address = *(word *)opened(address);
    }
    unsigned __int128 span = (unsigned __int128)operand->pitch * (operand->height - 1) + operand->width;
    TRY(require_range(node, address, MIN(span, INT64_MAX), operand->alignment, operand->is_written));
    note_touch(node, address, operand->width, operand->pitch, operand->height, operand->is_written ? MANNER_WRITE : MANNER_READ);
    *area = address;
    return 0;
}

#define FIVE(a, i) a[i], a[i + 1], a[i + 2], a[i + 3], a[i + 4]
#define FIVE_WORDS word, word, word, word, word
#define CALL(result, step, a)                                                                      \
    ((result(*)(FIVE_WORDS, FIVE_WORDS, FIVE_WORDS, FIVE_WORDS))(step)->function)(FIVE(a, 0), FIVE(a, 5), FIVE(a, 10), FIVE(a, 15))

static word resolved(const word *argument, const word *areas, bool by_address) {
    word area = *argument >> AREA_AT;
    if (area && area < areas[0])
        return opened(areas[area]) + *argument % (1ull << AREA_AT);
    return by_address ? (word)argument : *argument;
}

static const char *take_step(const struct step *step, const word *areas) {
    word a[MOST_STEP_ARGUMENTS];
    for (word i = 0; i < MOST_STEP_ARGUMENTS; i++) /* Fortran expects the length of each letter last */
        a[i] = i < step->arguments ? resolved(&step->argument[i], areas, step->convention >= CONVENTION_FORTRAN) : 1;
    void *result = (void *)resolved(&step->result, areas, false);
    switch (step->convention) {
    case CONVENTION_GIVES_REASON:
        return CALL(const char *, step, a);
    case CONVENTION_GIVES_INT: case CONVENTION_FORTRAN_INT:
        return *(int *)result = CALL(int, step, a), NULL;
    case CONVENTION_FORTRAN_FLOAT:
        return *(float *)result = CALL(float, step, a), NULL;
    case CONVENTION_FORTRAN_DOUBLE:
        return *(double *)result = CALL(double, step, a), NULL;
    }
    return CALL(void, step, a), NULL;
}

static void tell_written(const struct routine *routine, const word *addresses, struct mirror observer) {
    for (word i = 0; observer.written && i < routine->operands; i++) {
        const struct operand *operand = &routine->operand[i];
        for (word row = 0; operand->is_written && operand->width && row < operand->height; row++)
            observer.written(addresses[i] + row * operand->pitch, operand->width, 0);
    }
}

static word run_item(struct node *node, word item, word *areas) {
    struct routine *routine = node->staged;
    for (word i = 0; i < routine->operands; i++)
        TRY(locate_operand(node, &routine->operand[i], item, &areas[FIRST_OPERAND + i]));
    struct mirror observer = mirror;
    computing_routines += !routine->may_wait;
    unlock_core();
    const struct step *step = (struct step *)&routine->operand[routine->operands];
    for (word i = 0; i < routine->steps && !routine->reason; i++, step = (struct step *)&step->argument[step->arguments])
        routine->reason = (word)take_step(step, areas);
    tell_written(routine, areas + FIRST_OPERAND, observer);
    lock_core();
    computing_routines -= !routine->may_wait;
    return routine->reason ? FAULT_TRAP : 0;
}

/* OpenBLAS frees its buffers when the program ends, which must not happen in the middle of a call. */
static void end_routines(void *unused) {
    LOCKED;
    for (is_exiting = true; computing_routines; lock_core())
        unlock_core(), usleep(1000);
}

static void forget_routines(void) { computing_routines = 0; }

static void *allocate_scratch(word size) {
    if (size < HUGE_PAGE)
        return malloc(size + 1);
    void *scratch = aligned_alloc(HUGE_PAGE, round_up(size, HUGE_PAGE));
    if (scratch)
        madvise(scratch, size, MADV_HUGEPAGE);
    return scratch;
}

/* This is done when a routine is submitted, since the program may be ending by the time that it runs. */
void end_routines_at_exit(void) {
    int __cxa_atexit(void (*)(void *), void *, void *);
    static bool is_registered;
    if (!is_registered)
        __cxa_atexit(end_routines, NULL, NULL), __register_atfork(NULL, NULL, forget_routines, NULL);
    is_registered = true;
}

void run_routine(struct node *node) {
    struct routine *routine = node->staged;
    word areas[FIRST_OPERAND + routine->operands];
    areas[0] = FIRST_OPERAND + routine->operands; /* their count */
    areas[CONSTANTS] = (word)routine + routine->constants_at;
    areas[SCRATCH] = (word)allocate_scratch(routine->scratch_size);
    word fault = areas[SCRATCH] ? 0 : FAULT_NO_RESOURCES;
    for (word item = 0; item < routine->batch && !fault && !node->domain->fault && !is_exiting; item++)
        fault = run_item(node, item, areas);
    free((void *)areas[SCRATCH]);
    if (routine->may_wait)
        follow_everything(node);
    if (fault && !node->domain->fault) {
        node->domain->outcome = (word)routine;
        fail_domain(node->domain, fault, node);
    }
}
