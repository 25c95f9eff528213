/* Joins the host's code of one CUDA source to its device code and to the runtime.

   The host's side is compiled as HIP, since only then does Clang support `__managed__`, and leave
   the device code to the linker so that both sides can be compiled at once. The build defines
   FATBIN, the symbol that Clang refers to, CONTENT, and LINKED. */
#define SHIM __attribute__((weak, visibility("hidden")))

__attribute__((visibility("hidden"), aligned(8), section(".nv_fatbin"))) const unsigned char FATBIN[] = {
#embed CONTENT
};

/* The units that are linked with each other when they are loaded. */
#if LINKED
__attribute__((used, retain, section("softwarp_units"))) static const void *unit = FATBIN;
#endif
extern const void *__start_softwarp_units[] SHIM, *__stop_softwarp_units[] SHIM;

typedef unsigned long size;
struct dim3 { unsigned x, y, z; };
struct wrapper { int magic, version; const void *fatbin, **units; };

void *calloc(size, size);
void *__cudaRegisterFatBinary(const struct wrapper *);
void __cudaUnregisterFatBinary(void *), __cudaInitModule(void *);
void __cudaRegisterFunction(void *, void *, char *, char *, int, void *, void *, void *, void *, void *);
void __cudaRegisterVar(void *, void *, char *, char *, int, size, int, int);
void __cudaRegisterManagedVar(void *, void *, char *, char *, int, size, int, int);
int __cudaPopCallConfiguration(void *, void *, void *, void *);
int cudaLaunchKernel(void *, struct dim3, struct dim3, void **, size, void *);
int cudaLaunchKernel_ptsz(void *, struct dim3, struct dim3, void **, size, void *);

static void *linked_module;

SHIM void *__hipRegisterFatBinary(const struct wrapper *given) {
    struct wrapper wrapper = {0x466243b1, 1, given->fatbin};
    size count = __stop_softwarp_units - __start_softwarp_units, found = 0;
    while (found < count && __start_softwarp_units[found] != given->fatbin)
        found++;
    if (found == count)
        return __cudaRegisterFatBinary(&wrapper);
    if (!linked_module) {
        wrapper.version = 2, wrapper.units = calloc(count + 1, sizeof(void *));
        for (size i = 0; i < count; i++)
            wrapper.units[i] = __start_softwarp_units[i];
        linked_module = __cudaRegisterFatBinary(&wrapper);
    }
    return linked_module;
}

SHIM void __hipUnregisterFatBinary(void *module) {
    if (module != linked_module)
        __cudaUnregisterFatBinary(module);
}

SHIM void __hipRegisterFunction(void *module, void *kernel, char *name) {
    __cudaRegisterFunction(module, kernel, name, name, -1, 0, 0, 0, 0, 0);
}

SHIM void __hipRegisterVar(void *module, void *twin, char *name, char *same, int is_extern, size bytes, int is_constant) {
    __cudaRegisterVar(module, twin, name, name, is_extern, bytes, is_constant, 0);
}

SHIM void __hipRegisterManagedVar(void *module, void *pointer, void *initial, char *name, size bytes) {
    __cudaRegisterManagedVar(module, pointer, name, name, 0, bytes, 0, 0);
    __cudaInitModule(module);
}

SHIM int __hipPopCallConfiguration(void *grid, void *block, void *shared, void *stream) {
    return __cudaPopCallConfiguration(grid, block, shared, stream);
}

SHIM int hipLaunchKernel(void *kernel, struct dim3 grid, struct dim3 block, void **arguments, size shared, void *stream) {
    return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

SHIM int hipLaunchKernel_spt(void *kernel, struct dim3 grid, struct dim3 block, void **arguments, size shared, void *stream) {
    return cudaLaunchKernel_ptsz(kernel, grid, block, arguments, shared, stream);
}
