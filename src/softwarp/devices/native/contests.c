/* Measures a kernel's rival widths on its real blocks, a batch of each in turn, and keeps the fastest.
   Entrant 0 is the width that the compiler guessed. Workers race here, which can only blur a timing. */
#include "runtime.h"

#define BATCHES 8          /* that each entrant runs */
#define HOPELESS_RATIO 2.0 /* which ends an entrant's trial after three batches */
#define MARGIN 1.1         /* by which a rival must win */

struct contest {
    struct promotion rivals;
    _Atomic word winner; /* 0 until it is decided, and then 1 more than the entrant */
    struct { _Atomic word batches, total, slowest; } entrants[1 + MOST_RIVALS]; /* in time for each block */
};
_Static_assert(sizeof(struct contest) - offsetof(struct promotion, code) <= PROMOTION_ROOM, "Python leaves too little room");

bool is_decided(const struct contest *contest) { return contest->winner; }

/* Without its slowest batch, which may have met cold caches or lost its core for a while. */
static double cost_of(const struct contest *contest, word i) {
    return (contest->entrants[i].total - contest->entrants[i].slowest) * (i ? MARGIN : 1) / (contest->entrants[i].batches - 1);
}

static word leader_of(const struct contest *contest) {
    word best = 0;
    for (word i = 1; i <= MOST_RIVALS; i++)
        if (contest->entrants[i].batches > 1 && cost_of(contest, i) < cost_of(contest, best))
            best = i;
    return best;
}

/* The one that has had the fewest batches among those that need more, or else -1. */
static word least_tried(const struct contest *contest) {
    word chosen = -1, fewest = BATCHES;
    for (word i = 0; i <= MOST_RIVALS && (!i || contest->rivals.code[i - 1]); i++) {
        word batches = contest->entrants[i].batches;
        bool is_hopeless = batches > 2 && cost_of(contest, i) > HOPELESS_RATIO * cost_of(contest, leader_of(contest));
        if (batches < fewest && !is_hopeless)
            chosen = i, fewest = batches;
    }
    return chosen;
}

word next_entrant(const struct contest *contest) {
    if (contest->winner || !READ(contest->rivals.settled_at))
        return contest->winner ? contest->winner - 1 : 0;
    word next = least_tried(contest);
    return next <= MOST_RIVALS ? next : 0;
}

word entry_of(const struct launch *launch, word entrant) {
    return entrant ? ((struct contest *)launch->words[LAUNCH_CONTEST])->rivals.code[entrant - 1] : launch->words[LAUNCH_ENTRY];
}

/* The rivals are compiled once the kernel has run for as long as that will take. */
void note_batch(struct contest *contest, word entrant, word blocks, word time) {
    if (!READ(contest->rivals.settled_at)) {
        if (__atomic_add_fetch(&contest->rivals.spent, time, __ATOMIC_RELAXED) > contest->rivals.compile_time)
            want(&contest->rivals, now());
        return;
    }
    __auto_type record = &contest->entrants[entrant];
    record->total += time /= blocks, record->batches++;
    if (time > record->slowest)
        record->slowest = time;
    if (least_tried(contest) > MOST_RIVALS)
        contest->winner = 1 + leader_of(contest);
}
