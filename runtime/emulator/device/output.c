#include "device/output.h"
#include "abi.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A GPU drops the oldest output when its buffer is full. This one is printed early instead. */
enum { BUFFER_BYTES = 1 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char buffer[BUFFER_BYTES];
static _Atomic size_t buffered;

static void flush_locked(void)
{
    fwrite(buffer, 1, buffered, stdout);
    fflush(stdout);
    buffered = 0;
}

void emu_flush_output(void)
{
    if (!buffered)
        return;
    pthread_mutex_lock(&lock);
    flush_locked();
    pthread_mutex_unlock(&lock);
}

static void hold(const char *text, size_t size)
{
    pthread_mutex_lock(&lock);
    if (buffered + size > BUFFER_BYTES)
        flush_locked();
    if (size > BUFFER_BYTES) {
        fwrite(text, 1, size, stdout);
    } else {
        memcpy(buffer + buffered, text, size);
        buffered += size;
    }
    pthread_mutex_unlock(&lock);
}

typedef struct {
    uint64_t next;
    int32_t count;
} Arguments;

/* Each is aligned to its size. */
static uint64_t take_argument(Arguments *arguments, size_t size)
{
    uint64_t value = 0, address = (arguments->next + size - 1) & -size;
    memcpy(&value, emu_bytes(address), size);
    arguments->next = address + size;
    arguments->count++;
    return value;
}

static int take_number(const char **format, Arguments *arguments)
{
    if (**format != '*')
        return strtol(*format, (char **)format, 10);
    ++*format;
    return take_argument(arguments, 4);
}

static void warn_of_conversion(const char *start, const char *end)
{
    static atomic_bool has_warned;
    if (!atomic_exchange(&has_warned, true))
        fprintf(
            stderr,
            "cubuild: warning: printf() in a kernel does not know %.*s, so a GPU prints wrong values from there on\n"
            "  Use only the sizes h, l and ll, and a fixed precision. For a size_t, use %%lu.\n",
            (int)(end - start), start);
}

/* The format is made below, to fit its one argument. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

/* Prints the conversion that starts at `percent`, and returns what follows it. */
static const char *convert(FILE *out, const char *percent, Arguments *arguments)
{
    const char *rest = percent + 1;
    int flag_count = strspn(rest, "#0- +'");
    rest += flag_count;
    int width = take_number(&rest, arguments), precision = -1;
    bool is_precision_given = !strncmp(rest, ".*", 2);
    if (*rest == '.') {
        rest++;
        precision = take_number(&rest, arguments);
    }
    const char *length = rest;
    rest += strspn(rest, "hlLjzt");
    bool is_long = rest > length && *length != 'h', is_integer = *rest && strchr("diouxX", *rest);

    if (strcspn(length, "Ljzt") < (size_t)(rest - length) || !strncmp(length, "hh", 2) || is_precision_given)
        warn_of_conversion(percent, rest + 1);

    char format[32];
    snprintf(format, sizeof format, "%%%.*s*.*%.*s%c", flag_count < 16 ? flag_count : 16, percent + 1,
             !is_integer         ? 0
             : is_long           ? 1
             : rest - length > 1 ? 2
                                 : (int)(rest - length),
             is_long ? "l" : length, *rest);
    if (is_integer && is_long) {
        fprintf(out, format, width, precision, take_argument(arguments, 8));
    } else if (is_integer || *rest == 'c') {
        fprintf(out, format, width, precision, (int)take_argument(arguments, 4));
    } else if (*rest && strchr("aAeEfFgG", *rest)) {
        union {
            uint64_t bits;
            double value;
        } number = {take_argument(arguments, 8)};
        fprintf(out, format, width, precision, number.value);
    } else if (*rest == 's') {
        uint64_t address = take_argument(arguments, 8);
        fprintf(out, format, width, precision, address ? emu_bytes(address) : "(null)");
    } else if (*rest == 'p') {
        fprintf(out, format, width, precision, (void *)take_argument(arguments, 8));
    } else if (*rest == '%') {
        fputc('%', out);
    } else {
        fwrite(percent, 1, rest - percent + (*rest != '\0'), out);
    }
    return *rest ? rest + 1 : rest;
}

/* Returns the number of arguments, as a GPU does. A bad pointer faults, so no lock is held while they are read. */
int32_t emu_vprintf(uint64_t format, uint64_t first_argument)
{
    if (!format)
        return -1;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return -2;
    Arguments arguments = {.next = first_argument};
    for (const char *rest = emu_bytes(format); *rest;) {
        size_t plain = strcspn(rest, "%");
        fwrite(rest, 1, plain, out);
        rest = rest[plain] ? convert(out, rest + plain, &arguments) : rest + plain;
    }
    fclose(out);
    hold(text, size);
    free(text);
    return arguments.count;
}
