/* One kernel or function in the thread form: its frame and its control flow. */
#pragma once
#include "emulate/translate/program.h"

/* What a routine has been translated to, in either form. */
typedef struct {
    Routine *routine;
    GString *code;
    GPtrArray *includes; /* of strings: headers of runtime/emulator/ */
    /* The vector form defines `HIDDEN void C_NAME(EmuBlock *)`, and sets these. */
    bool runs_block;
    bool polls;
    guint scratch_per_thread;
} TranslatedRoutine;

/* Adds to the routine's traits, too. */
void translate_thread_form(const DeviceProgram *program, TranslatedRoutine *translated);
