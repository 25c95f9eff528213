/* AddressSanitizer refuses to start behind a preloaded library, unless it gets this option. A program
   can replace this function or the variable of the same purpose, so softwarp sets both. */
#include "../bridge/native/bridge.h"

EXPORT const char *__asan_default_options(void) { return ASAN_OPTIONS; }
