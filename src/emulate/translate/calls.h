/* Calls. A function takes the thread, and then a pointer to the bytes of each of its results and parameters, so a call
 * through a pointer needs no prototype. */
#pragma once
#include "emulate/translate/thread_form.h"

/* A rule for `call`. The emitter's context must start with a ThreadContext. */
void emit_call(Emitter *emitter);
/* "void name(EmuThread*t,char*v1)", with its linkage. */
void append_signature(const DeviceProgram *program, const Routine *routine, GString *code);
