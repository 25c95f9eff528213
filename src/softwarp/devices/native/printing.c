/* printf and assert. The text waits until the host takes it. */
#include "runtime.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WIDEST_FIELD 65536
#define MOST_UNTAKEN (16 * MIB)

static bool append(struct text *text, const char *bytes, size_t size) {
    if (text->size + size + 1 > text->capacity) {
        size_t capacity = 2 * (text->size + size + 1);
        char *larger = realloc(text->bytes, capacity);
        if (!larger)
            return false;
        text->bytes = larger, text->capacity = capacity;
    }
    memcpy(text->bytes + text->size, bytes, size);
    text->bytes[text->size += size] = 0;
    return true;
}

/* The texts in the making belong to the worker, so that a fault meanwhile leaks nothing. */
static void put(struct worker *worker, struct text *text, const char *bytes, size_t size) {
    if (!append(text, bytes, size))
        fail(worker->context, FAULT_NO_RESOURCES);
}

static void put_formatted(struct worker *worker, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *piece;
    int size = vasprintf(&piece, format, values);
    va_end(values);
    if (size < 0)
        fail(worker->context, FAULT_NO_RESOURCES);
    put(worker, &worker->line, piece, size);
    free(piece);
}

/* Valid until the next call. */
static const char *read_string(const struct thread *thread, word address, word at_most) {
    struct text *string = &thread->worker->string;
    if (!address)
        return "(null)";
    string->size = 0;
    put(thread->worker, string, "", 0);
    for (char c; string->size < at_most && (c = read_generic(thread, address++));)
        put(thread->worker, string, &c, 1);
    return string->bytes;
}

struct printer {
    const struct thread *thread;
    word format, arguments, taken;
};

static char peek(const struct printer *printer) { return read_generic(printer->thread, printer->format); }

static bool accept(struct printer *printer, const char *any_of) {
    bool found = peek(printer) && strchr(any_of, peek(printer));
    printer->format += found;
    return found;
}

static word take_argument(struct printer *printer, unsigned size) {
    word value = 0;
    printer->arguments = (printer->arguments + size - 1) / size * size;
    for (unsigned i = 0; i < size; i++)
        value |= (word)(unsigned char)read_generic(printer->thread, printer->arguments++) << 8 * i;
    printer->taken++;
    return value;
}

static int take_number(struct printer *printer) {
    int number = 0;
    if (accept(printer, "*"))
        number = take_argument(printer, 4);
    else
        for (char digit; digit = peek(printer), accept(printer, "0123456789");)
            number = number > WIDEST_FIELD ? number : 10 * number + digit - '0';
    return number > WIDEST_FIELD ? WIDEST_FIELD : number < -WIDEST_FIELD ? -WIDEST_FIELD : number;
}

/* The host's printf sees only a specification that is built here, never the kernel's own. */
static bool convert(struct printer *printer) {
    struct worker *worker = printer->thread->worker;
    char flags[6] = "", specification[16];
    for (char flag; flag = peek(printer), accept(printer, "-+ #0");)
        if (!strchr(flags, flag))
            flags[strlen(flags)] = flag;
    int width = take_number(printer), precision = accept(printer, ".") ? take_number(printer) : -1;
    const char *length = "";
    if (accept(printer, "h"))
        length = accept(printer, "h") ? "hh" : "h";
    while (accept(printer, "ljzt"))
        length = "ll";
    char kind = peek(printer);
    if (!accept(printer, "diouxXcpsaAeEfFgG"))
        return false;
    bool integer = strchr("diouxX", kind);
    snprintf(specification, sizeof specification, "%%%s*.*%s%c", flags, integer ? length : "", kind);
    word value = take_argument(printer, kind == 'c' || (integer && *length != 'l') ? 4 : 8);
    if (kind == 's') {
        const char *string = read_string(printer->thread, value, precision < 0 ? ~0ull : (word)precision);
        put_formatted(worker, specification, width, precision, string);
    } else if (integer || kind == 'c' || kind == 'p') {
        put_formatted(worker, specification, width, precision, value);
    } else {
        double real;
        memcpy(&real, &value, sizeof real);
        put_formatted(worker, specification, width, precision, real);
    }
    return true;
}

/* A kernel that prints faster than the host can waits for it. */
static void hand_over(struct worker *worker) {
    struct output *output = worker->launch->output;
    while (output->untaken > MOST_UNTAKEN) {
        poll_stop(worker);
        usleep(1000);
    }
    pthread_mutex_lock(&output->lock);
    bool kept = !worker->line.size || append(&output->text, worker->line.bytes, worker->line.size);
    output->untaken = output->text.size;
    pthread_mutex_unlock(&output->lock);
    if (!kept)
        fail(worker->context, FAULT_NO_RESOURCES);
}

/* Returns the number of arguments, as CUDA's does. */
word print(const struct thread *thread, word format, word arguments) {
    struct worker *worker = thread->worker;
    struct printer printer = {thread, format, arguments, 0};
    if (!format)
        return -1;
    worker->line.size = 0;
    for (char c; (c = peek(&printer));) {
        word after = ++printer.format;
        if (c != '%' || accept(&printer, "%")) {
            put(worker, &worker->line, &c, 1);
        } else if (!convert(&printer)) { /* what is no conversion is printed as it stands */
            printer.format = after;
            put(worker, &worker->line, &c, 1);
        }
    }
    hand_over(worker);
    return printer.taken;
}

/* `details` are the condition, the file, the line and the function. */
void fail_assertion(const struct thread *thread, const word *details, const word *index) {
    struct worker *worker = thread->worker;
    worker->line.size = 0;
    put_formatted(worker, "%s:%u: ", read_string(thread, details[1], ~0ull), (unsigned)details[2]);
    put_formatted(worker, "%s: ", read_string(thread, details[3], ~0ull));
    put_formatted(worker, "`%s` is false in thread (%u, %u, %u)", read_string(thread, details[0], ~0ull),
                  (unsigned)index[0], (unsigned)index[1], (unsigned)index[2]);
    fail(worker->context, FAULT_ASSERTION);
}

/* Moves up to `room` bytes, and returns how many. */
word take_output(struct output *output, char *into, word room) {
    pthread_mutex_lock(&output->lock);
    struct text *text = &output->text;
    word size = text->size < room ? text->size : room;
    if (size) {
        memcpy(into, text->bytes, size);
        memmove(text->bytes, text->bytes + size, output->untaken = text->size -= size);
    }
    pthread_mutex_unlock(&output->lock);
    return size;
}
