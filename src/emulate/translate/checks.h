/* What --sanitize adds to the thread form. See runtime/emulator/checks/checks.h. */
#pragma once
#include "emulate/translate/thread_form.h"

/* The thread form, with each access checked. */
EmitterForm checked_form(void);
/* For ThreadContext.register_uses. To be freed. */
guint8 *find_register_uses(const IrFunction *function);

/* Follows the declarations of the function's variables. */
void checks_append_frame(Emitter *emitter, GString *code);
/* Adds to emitter->code, which holds an instruction without its guard. */
void checks_emit(Emitter *emitter);
/* Switches the check on when the module is loaded. */
void checks_append_start(const DeviceProgram *program, GString *code);
