/* Matrices in shared memory, as tensor cores' descriptors lay them out. */
#include "engines.h"

static struct layout layout_in(word descriptor, u32 rank, u32 span) {
    return (struct layout){in_block(FIELD(descriptor, 0, 14) * CHUNK, rank), FIELD(descriptor, 16, 14) * CHUNK,
                           FIELD(descriptor, 32, 14) * CHUNK, span, FIELD(descriptor, 49, 3)};
}

struct layout warpgroup_layout(struct worker *worker, word descriptor) {
    static const u32 spans[] = {CHUNK, 128, 64, 32};
    return layout_in(descriptor, worker->block->rank, spans[descriptor >> 62]);
}

struct layout tensor_core_layout(struct worker *worker, word descriptor, u32 rank) {
    static const u32 spans[8] = {CHUNK, 128, 128, [4] = 64, [6] = 32};
    int mode = descriptor >> 61;
    REQUIRE(worker, spans[mode], "a matrix descriptor's swizzling mode is %d, which is no mode", mode);
    REQUIRE(worker, FIELD(descriptor, 46, 3) == 1, "a matrix descriptor's bits 46 to 48 are %d, and must be 1", (int)FIELD(descriptor, 46, 3));
    REQUIRE(worker, !FIELD(descriptor, 52, 1), "a matrix descriptor's leading dimension is an address, which needs sm_103");
    struct layout layout = layout_in(descriptor, rank, spans[mode]);
    layout.has_wide_atoms = mode == 1;
    return layout;
}

static u32 swizzled(const struct layout *layout, u32 offset) {
    u32 address = layout->start + offset, line = (address >> 7) - layout->base_offset;
    return address ^ (layout->has_wide_atoms ? (line & 3) << 5 : line << 4 & (layout->span - 1));
}

/* Each row has its depth side by side. */
static u32 chunk_of_row(const struct layout *layout, u32 row, u32 chunk) {
    return row / 8 * layout->stride + row % 8 * layout->span + chunk * (layout->span == CHUNK ? layout->leading : CHUNK);
}

/* Neighbouring rows are side by side. */
static u32 chunk_at_depth(const struct layout *layout, u32 depth, u32 chunk) {
    if (layout->span == CHUNK)
        return chunk * layout->stride + depth % 8 * CHUNK + depth / 8 * layout->leading;
    u32 lines = layout->has_wide_atoms ? 2 : 3, across = __builtin_ctz(layout->span / CHUNK);
    return (chunk >> across) * layout->leading + FIELD(chunk, 0, across) * CHUNK + (depth >> lines) * layout->stride + FIELD(depth, 0, lines) * layout->span;
}

/* The addresses come first, in a loop that is vectorised. */
static inline __attribute__((always_inline)) void fetch(struct worker *worker, word cause, struct layout layout, bool is_transposed,
                                                        u32 first_line, u32 lines, u32 first_chunk, u32 chunks, u8 *into) {
    u32 count = lines * chunks, addresses[count], last = 0, reciprocal = (1 << 20) / chunks + 1;
    for (u32 i = 0; i < count; i++) {
        u32 line = i * reciprocal >> 20, chunk = i - line * chunks;
        addresses[i] = swizzled(&layout, (is_transposed ? chunk_at_depth : chunk_of_row)(&layout, first_line + line, first_chunk + chunk));
        last = addresses[i] > last ? addresses[i] : last;
    }
    REQUIRE(worker, offset_in_block(last) + CHUNK <= shared_size(worker->launch),
            "a matrix descriptor's start address and offsets reach %d, beyond the block's shared memory", (int)offset_in_block(last));
    const u8 *window = (u8 *)worker->shared;
    for (u32 i = 0; i < count; i++)
        memcpy(into + i * CHUNK, window + addresses[i], CHUNK);
    for (u32 i = 0; cause && i < count; i++)
        tell_checks(worker, cause, USE_READS_SHARED, addresses[i], CHUNK);
}

void fetch_rows(struct worker *worker, word cause, const struct layout *layout, word first_row, word rows, word chunks, u8 *into) {
    REQUIRE(worker, !layout->has_wide_atoms, "a matrix descriptor's swizzling mode has atoms of 32 bytes, which softwarp takes only for a transposed matrix");
    fetch(worker, cause, *layout, false, first_row, rows, 0, chunks, into);
}

struct matrix fetch_matrix(struct worker *worker, word cause, const struct layout *layout, word type, bool is_transposed,
                           word first_row, word rows, word depth, float *room) {
    _Alignas(64) u8 chunks[MOST_COLUMNS * 4 * CHUNK];
    word each = per_chunk(type);
    REQUIRE(worker, !is_transposed || rows % each == 0, "a transposed matrix has %d rows, which do not fill 16 bytes", (int)rows);
    if (is_transposed)
        fetch(worker, cause, *layout, true, 0, depth, first_row / each, rows / each, chunks);
    else
        fetch_rows(worker, cause, layout, first_row, rows, depth / each, chunks);
    decode_chunks(room, chunks, rows * depth / each, type);
    return is_transposed ? (struct matrix){room, 1, rows} : (struct matrix){room, depth, 1};
}
