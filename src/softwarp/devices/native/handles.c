/* Objects that clients know by number. No number is used twice, so a stale one is always seen. */
#include "core.h"

#include <stdlib.h>

/* A handle looks like a pointer: a high bit, a count of the slot's uses, and the slot. */
#define FIRST_HANDLE (1ull << 46)
#define SLOT_AT 4
#define USE_AT 28
#define MOST_SLOTS (1ull << (USE_AT - SLOT_AT))

static struct handle_slot {
    word handle;
    enum handled type; /* 0 while it is free */
    uint32_t next_free;
    void *object;
} *slots;
static size_t slot_count, slot_capacity, first_free_slot; /* that is one more than its index */

static size_t slot_of(word handle) { return (handle >> SLOT_AT) % MOST_SLOTS; }

/* 0 if memory is short. */
word new_handle(enum handled type, void *object) {
    if (!first_free_slot) {
        if (slot_count == slot_capacity) {
            size_t capacity = 2 * slot_count ?: 64;
            struct handle_slot *grown = capacity <= MOST_SLOTS ? realloc(slots, capacity * sizeof *slots) : NULL;
            if (!grown)
                return 0;
            slots = grown, slot_capacity = capacity;
        }
        slots[slot_count] = (struct handle_slot){FIRST_HANDLE | slot_count << SLOT_AT};
        first_free_slot = ++slot_count;
    }
    struct handle_slot *slot = &slots[first_free_slot - 1];
    first_free_slot = slot->next_free;
    slot->type = type, slot->object = object;
    return slot->handle;
}

void *object_of(enum handled type, word handle) {
    size_t i = slot_of(handle);
    return i < slot_count && slots[i].handle == handle && slots[i].type == type ? slots[i].object : NULL;
}

/* For going through all objects of a type, from position 0. */
void *next_object(enum handled type, size_t *position) {
    while (*position < slot_count)
        if (slots[(*position)++].type == type)
            return slots[*position - 1].object;
    return NULL;
}

void drop_handle(word handle) {
    struct handle_slot *slot = &slots[slot_of(handle)];
    *slot = (struct handle_slot){handle + (1ull << USE_AT), .next_free = first_free_slot};
    if (slot->handle < 2 * FIRST_HANDLE)
        first_free_slot = slot_of(handle) + 1;
}
