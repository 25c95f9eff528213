/* Which store last wrote each byte. It lasts from launch to launch, and mostly has one record for a word. */
#include "debugger.h"

#define SPAN 4096
#define BUCKETS 65536

struct record {
    word block;
    uint32_t launch, point, thread, value;
};

struct span {
    struct span *next;
    word key;
    struct record words[SPAN / 4], *bytes; /* a byte's own counts if it has one */
};

static struct span *buckets[BUCKETS];
_Atomic word last_compiled_launch;

/* A local address means something else to each thread. The neighbours' words lie together. */
static word key_of(struct viewer viewer, word address) {
    if (is_in(LOCAL_WINDOW, address))
        return LOCAL_WINDOW + ((word)(uint32_t)address / 4 * MOST_THREADS + viewer.thread) * 4 + address % 4;
    return real_address(viewer.session, address);
}

static bool is_of_block(word address) { return is_in(LOCAL_WINDOW, address) || is_in(SHARED_WINDOW, address); }

/* Blocks that are resident together need records of their own. Each `struct block` has a page to itself. */
static struct span *span_of(struct viewer viewer, word address, word key, bool adds) {
    word name = key / SPAN ^ (is_of_block(address) ? (word)viewer.block->block << 16 : 0);
    struct span **bucket = &buckets[name * 0x9E3779B97F4A7C15 >> 48], *span = *bucket;
    while (span && span->key != name)
        span = span->next;
    if (!span && adds && (span = calloc(1, sizeof *span)))
        span->key = name, span->next = *bucket, *bucket = span;
    return span;
}

void note_writer(struct viewer writer, word address, word size) {
    word point = writer.block->threads[writer.thread].call[CALL_POINT];
    for (word end = address + size, step; address < end; address += step) {
        word key = key_of(writer, address), value = 0;
        step = address % 4 || end - address < 4 ? 1 : 4;
        if (!is_in(LOCAL_WINDOW, address) && !peek(writer, address, step, &value))
            return; /* the checks have refused it */
        struct span *span = span_of(writer, address, key, true);
        if (!span || (step == 1 && !span->bytes && !(span->bytes = calloc(SPAN, sizeof *span->bytes))))
            fail_because(writer.session->worker, FAULT_NO_RESOURCES, " and its debugger");
        if (step == 4 && span->bytes)
            memset(&span->bytes[key % SPAN], 0, 4 * sizeof *span->bytes);
        *(step == 1 ? &span->bytes[key % SPAN] : &span->words[key % SPAN / 4]) =
            (struct record){writer.block->index, writer.session->number, point, writer.thread, value};
    }
}

/* The answer is a `Writer`. */
bool find_writer(struct viewer viewer, word address, word *answer) {
    if (is_of_block(address) && !viewer.block)
        return false;
    word key = key_of(viewer, address), value;
    const struct span *span = span_of(viewer, address, key, false);
    if (!span)
        return false;
    bool is_byte = span->bytes && span->bytes[key % SPAN].launch;
    const struct record *record = is_byte ? &span->bytes[key % SPAN] : &span->words[key % SPAN / 4];
    if (!record->launch || (is_of_block(address) && (record->launch != viewer.session->number || record->block != viewer.block->index)))
        return false;
    bool is_split = !is_byte && span->bytes; /* then only this byte is sure to be the word's */
    word size = is_byte || is_split ? 1 : 4, stored = is_split ? record->value >> key % 4 * 8 & 0xFF : record->value;
    answer[WRITER_LAUNCH] = record->launch, answer[WRITER_POINT] = record->point;
    answer[WRITER_BLOCK] = record->block, answer[WRITER_THREAD] = record->thread;
    answer[WRITER_IS_INTACT] = is_in(LOCAL_WINDOW, address) || (peek(viewer, address / size * size, size, &value) && value == stored);
    answer[WRITER_COMPILED_LAUNCH] = is_of_block(address) ? 0 : last_compiled_launch;
    return true;
}
