/* Lets a debugger print a function's variables by their names in the source. One that nvcc keeps in registers gets a C
 * variable, which is assigned whenever they take a new value of it. One in memory gets a pointer to its bytes. */
#pragma once
#include "emulate/translate/thread_form.h"

typedef struct DebugVariables DebugVariables;
/* Has none, unless the translation is for a debugger and the function is the user's. */
DebugVariables *debug_variables_new(Emitter *emitter);
void debug_variables_free(DebugVariables *variables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DebugVariables, debug_variables_free)

/* The source may have a `t` or an `r1` too. From here on, or no longer, macros rename those of the translated code.
 * This may append lines, so a #line must follow. */
void debug_variables_rename(const DebugVariables *variables, bool renames, GString *code);
/* Goes where nothing is renamed. */
void debug_variables_declare(const DebugVariables *variables, GString *code);
/* Appends what brings them up to date before an instruction, ahead of its line and its label. */
void debug_variables_update(const DebugVariables *variables, guint position, GString *code);
