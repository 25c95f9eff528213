/* Decides where a launch stops, and which warps wait meanwhile. */
#include "debugger.h"

#define POINTS_PER_LOOK 4096 /* for an interruption */
#define MOST_HELD_BLOCKS 64  /* so that the device has room for the block of the goal */
#define HOLDS_PER_BLOCK 2048 /* that come to pass while the scheduler gives every other warp a turn */

static struct warp_state *running_warp(const struct session *session) { return &session->running->warps[session->warp]; }

static void stop_thread(struct session *session, word reason, word thread, const word *details, word count) {
    running_warp(session)->pinned_in = session->generation;
    halt(session, reason, session->running->index, thread, details, count);
}

/* The bit of the goal's thread, if it is in the running warp. */
static word goal_lane(const struct session *session) {
    word thread = session->goal[GOAL_THREAD];
    bool is_here = thread != NOBODY && session->goal[GOAL_BLOCK] == session->running->index && thread / session->lanes == session->warp;
    return (word)is_here << thread % session->lanes;
}

static bool is_watched(const struct watchpoint *watchpoint, struct viewer writer, word address, word size) {
    word start = real_address(writer.session, watchpoint->address), first = real_address(writer.session, address);
    bool is_local = is_in(LOCAL_WINDOW, address), is_own = watchpoint->block == writer.block->index && (!is_local || watchpoint->thread == writer.thread);
    return first < start + watchpoint->size && start < first + size && (is_own || !(is_local || is_in(SHARED_WINDOW, address)));
}

/* A store has happened by the time that its warp is next heard of. */
static void finish_access(struct session *session) {
    struct access *access = &session->access;
    word watched = access->watched;
    EACH_LANE (lane, access->writes ? access->mask : 0)
        note_writer(running_lane(session, lane), access->addresses[lane], access->size);
    access->mask = access->watched = 0;
    EACH_LANE (i, watched) {
        word details[] = {i, access->old[i], 0}, marks = session->halts;
        struct viewer writer = {session, session->running, access->writers[i]};
        if (peek(writer, session->watchpoints[i].address, session->watchpoints[i].size, &details[2]) && details[1] != details[2])
            stop_thread(session, REASON_WATCHPOINT, writer.thread, details, 3);
        if (marks != session->halts) /* the watchpoints may be others now */
            return;
    }
}

static void begin_access(struct session *session, word mask, word (*rows)[MAX_LANES]) {
    struct access *access = &session->access;
    access->writes = rows[2][0];
    EACH_LANE (lane, mask)
        if (rows[1][lane])
            access->mask |= 1ull << lane, access->size = rows[1][lane], access->addresses[lane] = rows[0][lane];
    for (word i = 0; access->writes && i < session->watchpoint_count; i++) {
        const struct watchpoint *watchpoint = &session->watchpoints[i];
        EACH_LANE (lane, access->mask) {
            struct viewer writer = running_lane(session, lane);
            if (is_watched(watchpoint, writer, access->addresses[lane], access->size) && peek(writer, watchpoint->address, watchpoint->size, &access->old[i]))
                access->watched |= 1ull << i, access->writers[i] = writer.thread;
        }
    }
}

/* Reports what the last instruction has done, while its threads still stand at it. Gives the lanes that have threads. */
static word catch_up(struct session *session, struct worker *worker) {
    if (session->access.mask)
        finish_access(session);
    note_running(session, worker);
    if (worker->finder) {
        word thread = worker->finder - 1;
        worker->finder = 0;
        stop_thread(session, REASON_FINDING, thread, NULL, 0);
    }
    word left = session->threads - session->warp * session->lanes;
    return left < MAX_LANES ? (1ull << left) - 1 : ~0ull;
}

/* The first of the lanes whose condition holds or cannot be evaluated, or else NOBODY. */
static word breaking_thread(struct session *session, word mark, word mask) {
    EACH_LANE (lane, mark & MARK_BREAKS ? mask : 0) {
        struct viewer viewer = running_lane(session, lane);
        word holds = true, condition = mark >> 32;
        if ((condition && evaluate(viewer, viewer.block->threads[viewer.thread].depth, session->marks + condition, &holds)) || holds)
            return viewer.thread;
    }
    return NOBODY;
}

/* For a warp that is not the goal's. */
static bool must_wait(struct session *session, word mark, word mask) {
    struct warp_state *warp = running_warp(session);
    word parked = session->worker->launch->parked_count;
    if (!warp->pinned_in && parked < MOST_HELD_BLOCKS && (mark & MARK_HOLDS || breaking_thread(session, mark, mask) != NOBODY))
        warp->pinned_in = session->generation;
    if (warp->pinned_in != session->generation)
        return false;
    if (++session->vain_holds > HOLDS_PER_BLOCK * (parked + cluster_size(session->worker->launch->words))) {
        session->vain_holds = 0;
        if (session->goal[GOAL_IS_STEP])
            session->generation++;
        else
            halt(session, REASON_STUCK, session->goal[GOAL_BLOCK], session->goal[GOAL_THREAD], NULL, 0);
    }
    return true;
}

static bool stops_at(struct session *session, word mark, word mask) {
    word own = goal_lane(session), reason = REASON_BREAKPOINT;
    word thread = breaking_thread(session, mark, !own ? mask : session->goal[GOAL_IS_STEP] ? mask & own : 0);
    if (thread == NOBODY && mask & own) {
        word depth = session->running->threads[session->goal[GOAL_THREAD]].depth, wanted = session->goal[GOAL_DEPTH];
        if (mark & (depth < wanted ? MARK_GOAL_OUTSIDE : depth == wanted ? MARK_GOAL_LEVEL : MARK_GOAL_INSIDE))
            thread = session->goal[GOAL_THREAD], reason = REASON_ARRIVED;
    }
    if (thread == NOBODY)
        return false;
    running_warp(session)->reported |= mask;
    stop_thread(session, reason, thread, NULL, 0);
    return true;
}

static bool holds(struct worker *worker, word point, word mask) {
    struct session *session = session_of(worker);
    mask &= catch_up(session, worker);
    struct warp_state *warp = running_warp(session);
    warp->taking_part = mask;
    reach_point(session, mask, point);
    if (mask && ++session->points_passed >= POINTS_PER_LOOK && (session->points_passed = 0, is_interrupted(session)))
        warp->reported |= mask, stop_thread(session, REASON_INTERRUPTED, running_lane(session, __builtin_ctzll(mask)).thread, NULL, 0);
    for (bool may_stop = true; may_stop;) {
        word mark = session->marks ? session->marks[point] : 0;
        bool is_bystander = session->goal[GOAL_THREAD] != NOBODY && !goal_lane(session);
        if (is_bystander && must_wait(session, mark, mask))
            return true;
        may_stop = mark && !is_bystander && stops_at(session, mark, mask & ~warp->reported);
    }
    warp->reported &= ~mask, warp->pinned_in = session->vain_holds = 0;
    return false;
}

static void serve_debugger(struct worker *worker, word service, word mask, word (*rows)[MAX_LANES]) {
    struct session *session = session_of(worker);
    mask &= catch_up(session, worker);
    if (service == SERVICE_KEEP_REGISTER) {
        keep_register(session, rows[2][0] ? mask & running_warp(session)->taking_part : mask, rows[0][0], rows[1]);
    } else if (service == SERVICE_NOTE_ACCESS) {
        begin_access(session, mask, rows);
    } else if (service == SERVICE_ENTER_FUNCTION) {
        enter_function(session, mask, rows[0][0], rows[1][0], rows[2][0]);
    } else if (service == SERVICE_LEAVE_FUNCTION) {
        leave_function(session, mask);
    } else {
        leave_kernel(session, mask);
        if (mask & goal_lane(session))
            stop_thread(session, REASON_EXITED, session->goal[GOAL_THREAD], NULL, 0);
    }
}

/* The first whose address is at fault, or else the first that was running, or else any that has not exited. */
static word culprit(struct session *session) {
    const struct access *access = &session->access;
    word value;
    EACH_LANE (lane, access->mask) {
        word address = access->addresses[lane];
        bool is_misaligned = address % (access->size & -access->size), is_wild = !session->worker->is_in_arena(real_address(session, address));
        if (session->worker->fault == FAULT_MISALIGNED_ADDRESS ? is_misaligned : !peek(running_lane(session, lane), address + access->size - 1, 1, &value))
            return running_lane(session, lane).thread;
        if (is_wild && session->worker->fault == FAULT_ILLEGAL_ADDRESS && !is_in(SHARED_WINDOW, address) && !is_in(LOCAL_WINDOW, address))
            return running_lane(session, lane).thread;
    }
    EACH_LANE (lane, access->mask ?: running_warp(session)->taking_part)
        if (session->running->threads[running_lane(session, lane).thread].depth)
            return running_lane(session, lane).thread;
    for (word thread = 0; thread < session->threads; thread++)
        if (session->running->threads[thread].depth)
            return thread;
    return NOBODY;
}

static void stop_at_fault(struct worker *worker) {
    struct session *session = session_of(worker);
    if (atomic_exchange(&session->has_failed, true))
        return;
    word details[1 + 128] = {worker->fault};
    strncpy((char *)&details[1], worker->fault == FAULT_ASSERTION ? worker->line.bytes : worker->reason, sizeof details - 2 * sizeof(word));
    session->worker = worker;
    bool is_followed = worker->launch->words[LAUNCH_PROGRAM] && worker->block && (session->running = find_block(session, worker->block->index));
    if (!is_followed)
        free_blocks(session->resident), session->resident = NULL;
    forget_pages();
    halt(session, REASON_FAULT, worker->block_index, is_followed ? culprit(session) : NOBODY, details, sizeof details / sizeof(word));
}

static void begin(struct worker *worker) {
    static word launches;
    struct session *session = session_of(worker);
    const word *launch = worker->launch->words;
    if (!launch[LAUNCH_PROGRAM]) {
        last_compiled_launch = session->number;
    } else if (session->worker = worker, worker->finder = 0, !atomic_exchange(&session->has_begun, true)) {
        session->number = ++launches, session->lanes = launch[LAUNCH_LANES];
        session->threads = launch[LAUNCH_BLOCK_SIZE_X] * launch[LAUNCH_BLOCK_SIZE_Y] * launch[LAUNCH_BLOCK_SIZE_Z];
        halt(session, REASON_STARTED, 0, NOBODY, &session->number, 1);
    }
}

EXPORT struct session *softwarp_open_session(word socket) {
    struct session *session = calloc(1, sizeof *session);
    if (session)
        session->hooks = (struct debugger){begin, stop_at_fault, holds, serve_debugger}, session->socket = socket, session->generation = 1;
    return session;
}

EXPORT word softwarp_halts(const struct session *session) { return session->halts; }

EXPORT void softwarp_close_session(struct session *session) {
    free_blocks(session->resident), free_blocks(session->spare);
    free(session->marks), free(session);
}
