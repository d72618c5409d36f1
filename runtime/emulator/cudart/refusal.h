/* Errors that come only from a mistake in the program. Many programs never look at them, so the checks report them. */
#pragma once
#include "cudart/api.h"

/* The text says what is wrong with the call. */
__attribute__((format(printf, 2, 3))) void report_mistake(cudaError_t error, const char *format, ...);
/* For cudaErrorInvalidValue. `use` is as in "frees memory". */
void report_bad_pointer(const char *use, const void *pointer);

/* REQUIRE(), with a report. */
#define EXPECT(condition, error, ...)                                                                                  \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            report_mistake(error, __VA_ARGS__);                                                                        \
            return failure(error);                                                                                     \
        }                                                                                                              \
    } while (0)

/* Where the <<< >>> of this thread's launch stands, as a return address. A backtrace would name the kernel's line. */
extern _Thread_local const void *launch_in_progress;
