/* What can be asked about a pointer. */
#include "driver.h"

#define NO_DEVICE (-2)
#define HOST_POINTER 4 /* of CUpointer_attribute */
enum memory_type { UNREGISTERED, ON_HOST, ON_DEVICE, MANAGED };

ENTRY("cuMemHostGetDevicePointer_v2 cudaHostGetDevicePointer", get_device_pointer, word *out, word address, unsigned flags) {
    TRY(require_driver());
    const struct region *region = region_holding(address);
    return region && is_host(region) && !flags ? PUT(out, address) : STATUS_INVALID_VALUE;
}

ENTRY("cuMemHostGetFlags cudaHostGetFlags", get_host_flags, unsigned *out, word address) {
    TRY(require_driver());
    const struct region *region = region_holding(address);
    return region && is_host(region) ? PUT(out, region->flags) : STATUS_INVALID_VALUE;
}

ENTRY("cuMemGetAddressRange_v2", get_range, word *start, word *size, word address) {
    struct domain *context;
    TRY(find_working(caller, &context));
    const struct region *region = region_holding(address);
    REQUIRE(region, NOT_FOUND);
    PUT_IF_WANTED(start, region->address), PUT_IF_WANTED(size, region->size);
    return 0;
}

/* By the numbers of CUpointer_attribute. */
static word pointer_attribute(int number, word address, const struct region *region) {
    switch (number) {
    case 1: return region->domain;
    case 2: return is_host(region) ? ON_HOST : ON_DEVICE;
    case 3: return address;
    case HOST_POINTER: return is_host(region) || is_managed(region) ? address : 0;
    case 7: return region->identity;
    case 8: return is_managed(region);
    case 9: return region->device;
    case 10: return region->kind == KIND_DEVICE && !region->pool; /* whether other processes can open it */
    case 11: case 19: return region->address;
    case 12: case 18: return region->size;
    case 13: return true;
    case 16: return region->writers ? 3 : region->readers != 0;
    case 17: return region->pool ? ((struct pool *)region->pool)->handle : 0;
    }
    return 0;
}

/* Unknown memory gives zeros. */
static word put_pointer_attribute(void *out, int number, word address) {
    /* In bytes, for each attribute. */
    static const char sizes[] = {0, 8, 4, 8, 8, 0, 4, 8, 4, 4, 4, 8, 8, 4, 8, 4, 4, 8, 8, 8, 0, 4};
    REQUIRE(out && (unsigned)number < sizeof sizes && sizes[number], INVALID_VALUE);
    const struct region *region = region_holding(address);
    word value = region ? pointer_attribute(number, address, region) : number == 9 ? NO_DEVICE : 0;
    memcpy(out, &value, sizes[number]);
    return 0;
}

ENTRY("cuPointerGetAttribute", get_pointer_attribute, void *out, int number, word address) {
    TRY(require_driver());
    const struct region *region = region_holding(address);
    REQUIRE(region && (number != HOST_POINTER || pointer_attribute(number, address, region)), INVALID_VALUE);
    return put_pointer_attribute(out, number, address);
}

ENTRY("cuPointerGetAttributes", get_pointer_attributes, unsigned count, const int *numbers, void **outs, word address) {
    TRY(require_driver());
    REQUIRE(!count || (numbers && outs), INVALID_VALUE);
    for (unsigned i = 0; i < count; i++)
        TRY(put_pointer_attribute(outs[i], numbers[i], address));
    return 0;
}

/* The only one asks that every blocking copy or fill of the memory really blocks. */
ENTRY("cuPointerSetAttribute", set_pointer_attribute, const int *value, int number, word address) {
    TRY(require_driver());
    struct region *region = region_holding(address);
    REQUIRE(region && value && number == 6, INVALID_VALUE);
    region->always_blocks = *value;
    return 0;
}

struct pointer_description {
    int type, device;
    word on_device, on_host;
};

ENTRY("cudaPointerGetAttributes", describe_pointer, struct pointer_description *out, word address) {
    const struct region *region = region_holding(address);
    int type = !region ? UNREGISTERED : is_host(region) ? ON_HOST : is_managed(region) ? MANAGED : ON_DEVICE;
    struct pointer_description found = {type, region ? region->device : NO_DEVICE, region ? address : 0,
                                        type == ON_DEVICE ? 0 : address};
    return PUT(out, found);
}
