/* Messages about a call of the program's: one that is not emulated, or one that is a mistake. */
#include "cudart/refusal.h"

#include "cudart/containers.h"
#include "device/fault.h"
#include "device/hooks.h"
#include "device/source_line.h"

#include <execinfo.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_FRAMES = 16 };

_Thread_local const void *launch_in_progress;

typedef struct {
    void *frames[MAX_FRAMES];
    int count;
} Callers;

static Callers current_callers(void)
{
    Callers callers = {{(void *)launch_in_progress}, 1};
    if (!launch_in_progress)
        callers.count = backtrace(callers.frames, MAX_FRAMES);
    return callers;
}

static bool find_line(const Callers *callers, char line[EMU_TEXT_SIZE])
{
    for (int i = 0; i < callers->count; i++)
        /* The toolkit's header wraps many calls in templates. */
        if (!emu_is_library_code(callers->frames[i]) && emu_source_line(callers->frames[i], line, EMU_TEXT_SIZE) &&
            !strstr(line, "cuda_runtime.h:"))
            return true;
    return false;
}

void cubuild_refuse_call(const char *what)
{
    Callers callers = current_callers();
    char line[EMU_TEXT_SIZE];
    if (find_line(&callers, line))
        emu_stop("%s: the emulator does not support %s", line, what);
    emu_stop("the emulator does not support %s", what);
}

/* A line is slow to find, and a mistake may be in a loop. */
static bool are_new(const Callers *callers)
{
    static Table seen;
    API_LOCK;
    uintptr_t digest = 0;
    for (int i = 0; i < callers->count; i++)
        digest = digest * 31 + (uintptr_t)callers->frames[i];
    bool is_new = !table_get(&seen, (void *)digest);
    table_set(&seen, (void *)digest, &seen);
    return is_new;
}

void report_mistake(cudaError_t error, const char *format, ...)
{
    if (!emu_hooks.call_failed)
        return;
    Callers callers = current_callers();
    if (!are_new(&callers))
        return;
    char line[EMU_TEXT_SIZE], reason[2 * EMU_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    emu_hooks.call_failed(find_line(&callers, line) ? line : "an unknown line", cudaGetErrorName(error), reason);
}

void report_bad_pointer(const char *use, const void *pointer)
{
    if (!emu_hooks.call_failed)
        return;
    char meaning[EMU_TEXT_SIZE];
    emu_describe_address((uint64_t)pointer, meaning, sizeof meaning);
    report_mistake(cudaErrorInvalidValue, "it %s at an address that is %s", use, meaning);
}
