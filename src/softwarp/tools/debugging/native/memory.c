/* Reads through a thread's generic addresses, however wild they are. */
#include "debugger.h"

#include <sys/uio.h>
#include <unistd.h>

#define PAGE 4096
#define KNOWN_PAGES 16

static word readable_pages[KNOWN_PAGES]; /* each with its lowest bit set */

void forget_pages(void) { memset(readable_pages, 0, sizeof readable_pages); }

/* The operating system tries the first byte, so that nothing faults. */
static bool is_readable(word address) {
    word page = address / PAGE * PAGE, *known = &readable_pages[page / PAGE % KNOWN_PAGES];
    char byte;
    if (*known != (page | 1) && process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1, &(struct iovec){(void *)page, 1}, 1, 0) != 1)
        return false;
    return *known = page | 1;
}

/* Memory that is closed to the host goes by other addresses. */
word real_address(const struct session *session, word address) {
    const word *context = session->worker->context;
    word distance = address - context[CONTEXT_WINDOW] - context[CONTEXT_CLOSED_OFFSET];
    return distance < context[CONTEXT_WINDOW_SIZE] ? context[CONTEXT_WINDOW] + distance : address;
}

static const char *shared_byte(struct viewer viewer, uint32_t address) {
    const struct worker *worker = viewer.session->worker;
    const struct block *leader = viewer.block->block->leader;
    word rank = address >> RANK_AT;
    if (offset_in_block(address) >= shared_size(worker->launch) || rank >= cluster_size(worker->launch->words))
        return NULL;
    if (worker->block && leader == worker->block->leader)
        return has_ended(worker, rank) ? NULL : worker->shared + address;
    return leader->mates[rank]->saved_shared + offset_in_block(address);
}

/* The lanes' stacks are interleaved word by word. */
static const char *local_byte(struct viewer viewer, uint32_t address) {
    word lanes = viewer.session->lanes, size = viewer.session->worker->launch->words[LAUNCH_STACK_SIZE];
    const char *of_warp = viewer.block->block->scratch + viewer.thread / lanes * lanes * size;
    return address < size ? of_warp + address / 4 * 4 * lanes + viewer.thread % lanes * 4 + address % 4 : NULL;
}

/* Up to a word. Without a block, it reaches only global memory. */
bool peek(struct viewer viewer, word address, word size, word *value) {
    bool is_shared = is_in(SHARED_WINDOW, address), is_local = is_in(LOCAL_WINDOW, address);
    *value = 0;
    if (!is_shared && !is_local) {
        word real = real_address(viewer.session, address);
        return is_readable(real) && is_readable(real + size - 1) && memcpy(value, (void *)real, size);
    }
    for (word i = 0; i < size; i++) {
        const char *byte = !viewer.block ? NULL : is_shared ? shared_byte(viewer, address + i) : local_byte(viewer, address + i);
        if (!byte)
            return false;
        ((char *)value)[i] = *byte;
    }
    return true;
}
