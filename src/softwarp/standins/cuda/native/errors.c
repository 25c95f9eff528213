/* Each thread's last error, and the words for errors. */
#include "driver.h"

static const struct error_text {
    int code;
    const char *driver_name, *runtime_name, *description;
} error_texts[] = {ERROR_TEXTS};

static const struct error_text *text_of(int code) {
    static const struct error_text none;
    for (size_t i = 0; i < sizeof error_texts / sizeof *error_texts; i++)
        if (error_texts[i].code == code)
            return &error_texts[i];
    return &none;
}

ENTRY("cuGetErrorName", get_error_name, int code, const char **out) {
    TRY(PUT(out, text_of(code)->driver_name));
    return *out ? 0 : STATUS_INVALID_VALUE;
}

ENTRY("cuGetErrorString", get_error_description, int code, const char **out) {
    TRY(get_error_name(caller, code, out));
    return PUT(out, text_of(code)->description);
}

BARE_ENTRY("cudaGetErrorName", name_of_error, int code) {
    return (word)(text_of(code)->runtime_name ?: "unrecognized error code");
}

BARE_ENTRY("cudaGetErrorString", description_of_error, int code) {
    return text_of(code)->runtime_name ? (word)text_of(code)->description : name_of_error(caller, code);
}

/* A fault's error is never cleared. */
BARE_ENTRY("cudaPeekAtLastError", peek_at_last_error) {
    note_error_read(caller);
    return caller->last_error ?: caller->context ? ((struct domain *)caller->context)->error : 0;
}

BARE_ENTRY("cudaGetLastError", take_last_error) {
    word error = peek_at_last_error(caller);
    caller->last_error = 0;
    return error;
}
