/* What names mean in the thread form, where a C function runs one thread. `t` is its EmuThread, a register is the
 * variable rN, and a local variable, parameter or argument is the bytes at vN. */
#pragma once
#include "emulate/translate/emitter.h"
#include "emulate/translate/program.h"

/* The context of an Emitter with this form. Another form that calls these hooks starts its own context with one. */
typedef struct {
    const DeviceProgram *program;
    Routine *routine;
    /* For the checks. */
    guint8 *register_uses;
    guint access_count;
    bool logs_accesses; /* to shared memory, and its meetings: racecheck in the vector form */
} ThreadContext;

extern const EmitterForm thread_form;

/* Declares `shared` and `parameters`, which the hooks' code names besides `t`, and the rules' `operands`. */
void thread_form_declare_bases(GString *code);
/* Declares vN for a local variable or an argument; nothing for any other. */
void thread_form_declare_variable(const IrVariable *variable, GString *code);
