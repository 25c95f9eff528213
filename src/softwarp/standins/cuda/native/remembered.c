/* What Python has worked out once, so that it need not be asked again: how to launch a kernel, and
   where a symbol is. */
#include "driver.h"

#define BUCKET_BITS 14

static struct remembered {
    word key, variant;
    const struct domain *context;
    struct remembered *next;
    word data[];
} *buckets[1 << BUCKET_BITS];
static word remembered_count;

static struct remembered **link_to(word key, const struct domain *context, word variant) {
    word mixed = (key * 31 + variant + (word)context) * 0x9E3779B97F4A7C15;
    struct remembered **link = &buckets[mixed >> (64 - BUCKET_BITS)];
    while (*link && ((*link)->key != key || (*link)->context != context || (*link)->variant != variant))
        link = &(*link)->next;
    return link;
}

static void *recall(word key, const struct domain *context, word variant) {
    struct remembered *found = *link_to(key, context, variant);
    return found ? found->data : NULL;
}

/* If memory is short, Python is simply asked again. */
static void remember(word key, const struct domain *context, word variant, const void *data, word size) {
    struct remembered **link = link_to(key, context, variant), *old = *link, *new = malloc(sizeof *new + size);
    if (!new)
        return;
    *new = (struct remembered){key, variant, context, old ? old->next : NULL};
    memcpy(new->data, data, size);
    *link = new, remembered_count += !old;
    free(old);
}

/* When code is unloaded, or an attribute or a limit changes. */
EXPORT void softwarp_cuda_forget(void) {
    LOCKED;
    for (size_t i = 0; remembered_count; i++)
        for (struct remembered *old; (old = buckets[i]); free(old))
            buckets[i] = old->next, remembered_count--;
}
