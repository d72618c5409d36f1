/* From PTX to C that defines an EmuModule of runtime/emulator/abi.h. */
#pragma once
#include "binary/cubin.h"

typedef enum { CHECK_NOTHING, CHECK_MEMORY, CHECK_RACES, CHECK_INITIALISATION, CHECK_SYNCHRONISATION } EmulatedCheck;

typedef struct {
    const char *name;   /* for messages */
    const char *prefix; /* names the EmuModule, and starts every other name that is not static */
    const Cubin *cubin; /* gives each kernel's registers and sizes; may be NULL */
    EmulatedCheck check;
    bool is_for_debugger;
    bool uses_only_thread_form;
} TranslationOptions;

/* `texts` are GBytes of PTX: one module, or all the relocatable ones of a device link. Returns a string list of C
 * files. Each starts with a comment that gives its optimisation flags, after "cflags: ". The same input gives the same
 * text. An instruction that is not supported is no error here: it stops the program that reaches it. */
GPtrArray *translate_ptx(const GPtrArray *texts, const TranslationOptions *options, GError **error);
